package stage_test

import (
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/testkit/natstest"
)

func TestAPinBringsBackTheModelFromBeforeThePoison(t *testing.T) {
	r := newRig(t, "window.size=40")
	w := r.trained()
	r.send("train", flipped(points(40, 40)))
	if r.awaitServing(2) {
		t.Fatal("flipped labels did no harm")
	}
	r.ok(r.client.Pin(t.Context(), 1))
	if !r.awaitServing(1) {
		t.Error("the pinned model is wrong")
	}

	w.stop()
	r.start()
	r.send("train", flipped(points(80, 40)))
	r.learned(120) // training goes on
	r.send("score", points(500, 10))
	if p := r.read("predictions", 1)[0]; !allRight(p.Rows) || p.version() != 1 {
		t.Errorf("after a restart, version %d scores", p.version())
	}
	must(r.client.Unpin(t.Context()))
	r.awaitServing(3)
	if err := r.client.Pin(t.Context(), 99); err == nil || !strings.Contains(err.Error(), "no model version 99") {
		t.Errorf("pin of an unknown version: %v", err)
	}
}

func TestAnUploadedModelTakesTheNextVersion(t *testing.T) {
	r := newRig(t, "window.size=40")
	r.trained()
	good := must(r.client.Get(t.Context(), 1))
	r.send("train", flipped(points(40, 40)))
	r.learned(80)
	if version := must(r.client.Put(t.Context(), good, false)); version != 3 || !r.awaitServing(3) {
		t.Errorf("the upload is version %d", version)
	}
	r.send("train", flipped(points(80, 10)))
	if version := r.learned(90).version(); version != 4 || r.awaitServing(4) {
		t.Errorf("the trainer went on with version %d", version)
	}

	elsewhere := rigOn(t, r.config.NATS.URL, "name=serving", "roles=[score]")
	must(elsewhere.client.Put(t.Context(), good, true))
	elsewhere.start()
	if !elsewhere.awaitServing(1) {
		t.Error("a stage with no trainer predicts wrongly")
	}
}

func TestTheHistoryShrinksToTheNewestPinnedAndUploaded(t *testing.T) {
	r := newRig(t, "models.max_bytes=1KiB")
	w := r.start()
	r.send("train", drifting(0, 400)) // each model is over the limit
	r.learned(400)
	r.ok(r.client.Pin(t.Context(), 1))
	roomy := must(client.Dial(load(t, "nats.url="+string(r.config.NATS.URL))))
	defer roomy.Close()
	first := must(r.client.Get(t.Context(), 1))
	if _, err := r.client.Put(t.Context(), first, false); err == nil || !strings.Contains(err.Error(), "models.max_bytes") {
		t.Errorf("an upload over the limit: %v", err)
	}
	must(roomy.Put(t.Context(), first, false))
	for rows := 410; rows <= 460; rows += 10 {
		r.send("train", points(rows-10, 10))
		r.learned(rows)
	}
	natstest.Await(t, "three models and a checkpoint", func() bool {
		return must(r.conn.Info(t.Context(), "OBJ_hinge_models")).State.NumSubjects <= 2*4
	})
	w.stop()
	history := must(r.client.List(t.Context()))
	if len(history) != 3 || !history[0].Pinned || !history[0].Serving || !history[1].Uploaded || history[2].Version != 8 {
		t.Errorf("history: %+v", history)
	}
	for _, entry := range history {
		if m := must(r.client.Get(t.Context(), entry.Version)); m.Version() != entry.Version {
			t.Errorf("version %d calls itself %d", entry.Version, m.Version())
		}
	}
}
