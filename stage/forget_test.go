package stage_test

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/model"
)

const secret = "only-here"

// sites is points with a text column, in which the rows with the planted ids have a value of their own.
func sites(first, n int, planted ...int) model.Rows {
	rows, site := points(first, n), model.Column{Name: "site", Kind: model.Text}
	for id := first; id < first+n; id++ {
		site.Texts = append(site.Texts, []string{"north", "south"}[id/2%2])
		if slices.Contains(planted, id) {
			site.Texts[id-first] = secret
			rows.Column("x").Floats[id-first] /= 100 // so near the boundary that it is a support vector
		}
	}
	rows.Columns = append(rows.Columns, site)
	return rows
}

// teach sends each batch to train, and waits for its model.
func (r *rig) teach(seen int, batches ...model.Rows) {
	r.Helper()
	for _, rows := range batches {
		seen += rows.Len
		r.send("train", rows)
		r.learned(seen)
	}
}

func (r *rig) forget(ids ...int) client.Forgotten {
	r.Helper()
	return must(r.client.AwaitForget(r.Context(), r.requestForget(ids...)))
}

func (r *rig) requestForget(ids ...int) client.Ticket {
	var texts []string
	for _, id := range ids {
		texts = append(texts, strconv.Itoa(id))
	}
	return must(r.client.RequestForget(r.Context(), texts))
}

// traces returns the subject of each message that has the secret, in the streams that a forget must clear.
func (r *rig) traces() (subjects []string) {
	for _, stream := range []string{"OBJ_hinge_models", "hinge_reports", "hinge_control"} {
		for msg := must(r.conn.After(r.Context(), stream, ">", 0)); msg != nil; msg = must(r.conn.After(r.Context(), stream, ">", msg.Seq)) {
			if bytes.Contains(msg.Data, []byte(secret)) {
				subjects = append(subjects, msg.Subject)
			}
		}
	}
	return subjects
}

func (r *rig) wantNoTraces() {
	r.Helper()
	if subjects := r.traces(); len(subjects) > 0 {
		r.Errorf("the secret is still on %v", subjects)
	}
}

func (r *rig) wantVersions(want ...uint64) {
	r.Helper()
	var got []uint64
	for _, entry := range must(r.client.List(r.Context())) {
		got = append(got, entry.Version)
	}
	if !slices.Equal(got, want) {
		r.Errorf("the history has %v, want %v", got, want)
	}
}

func (r *rig) head() ledger.Head { return must(ledger.New(r.conn, "hinge").Head(r.Context())) }

func TestAForgottenRowIsInNoModelCheckpointOrVectors(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string][]string{
		"one SVM": {"window.size=100"},
		"a pool":  {"window.size=100", "pool=[{name: a}, {name: b, scaler: robust, relevance: true}, {name: c, shadow: true, window: {size: 50}}]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, append(settings, "labels.wait=1h", "failover.checkpoint=100ms")...)
			r.start()
			r.teach(0, sites(0, 40), sites(40, 20, 45), sites(60, 10))
			r.send("score", sites(500, 5, 502))
			must(r.conn.JS.Publish(t.Context(), "$O.hinge_models.C.killed", []byte(secret))) // as a killed worker leaves one
			natstest.Await(t, "the secret on vectors", func() bool { return slices.Contains(r.traces(), "hinge.vectors") })

			done := r.forget(45, 502, 9999)
			r.wantNoTraces()
			r.wantVersions(1, 4)
			if a, e := done.Applied, done.Erased; a.Learned != 1 || a.Waiting != 1 || e.Models != 2 || e.Vectors != 2 || e.InUse.Count > 0 ||
				!slices.Equal(e.Inputs.First, []uint64{2, 4}) || !slices.Equal(e.Unknown.First, []uint64{2}) {
				t.Errorf("applied %+v, erased %+v", a, e)
			}
			if rows := must(r.client.Get(t.Context(), 0)).Summary().Rows; rows != 69 {
				t.Errorf("the model has %d rows", rows)
			}
		})
	}
}

func TestAForgetAppliesAtItsPlaceInEveryReplay(t *testing.T) {
	r := newRig(t, "window.size=100")
	w := r.start()
	r.teach(0, sites(0, 40, 7))
	r.forget(8) // a replay must not publish here, where it still has the secret
	w.stop()
	r.send("train", sites(40, 10, 41))
	number := r.requestForget(7, 41)
	r.send("train", sites(7, 1), sites(50, 10)) // a new row with an old id
	w = r.start()
	if done := must(r.client.AwaitForget(t.Context(), number)); done.Applied.Learned != 2 {
		t.Errorf("applied %+v", done.Applied)
	}
	want := r.learned(61)
	r.wantNoTraces()

	w.stop()
	objects := must(r.conn.JS.Stream(t.Context(), "OBJ_hinge_models"))
	r.ok(objects.Purge(t.Context())) // so the next trainer starts from the first message
	w = r.start()
	got := r.readUntil("summaries", func(o output) bool { return o.version() > want.version() && o.int("rows_seen") == 61 })
	w.stop()
	r.wantNoTraces()
	if last := got[len(got)-1]; want.int("rows") != 58 || last.int("rows") != 58 {
		t.Errorf("the window had %d rows, and after the replay %d; want 58", want.int("rows"), last.int("rows"))
	} else {
		wantSameOptimum(t, last.Column("objective").Floats[0], want.Column("objective").Floats[0])
	}
}

func TestARowThatHasLeftTheWindowAndTheInputIsForgottenToo(t *testing.T) {
	r := newRig(t, "window.size=40", "publish.vectors=0")
	r.start()
	r.teach(0, sites(0, 40), sites(40, 40, 45), sites(80, 40))
	r.ok(must(r.conn.JS.Stream(t.Context(), "hinge_inputs")).Purge(t.Context(), jetstream.WithPurgeSequence(3)))
	if len(r.traces()) == 0 {
		t.Fatal("nothing holds the secret")
	}
	if done := r.forget(85); done.Erased.LostInput { // the stream shows when this one came
		t.Errorf("erased %+v", done.Erased)
	}
	r.wantVersions(1, 2, 4)
	if done := r.forget(45); done.Applied.Learned != 0 || !done.Erased.LostInput {
		t.Errorf("applied %+v, erased %+v", done.Applied, done.Erased)
	}
	r.wantVersions(5)
	r.wantNoTraces()
}

func TestAModelThatMustStayGoesOnceItIsReplaced(t *testing.T) {
	r := newRig(t)
	w := r.start()
	r.teach(0, sites(0, 2, 1))
	uploaded := must(r.client.Put(t.Context(), must(r.client.Get(t.Context(), 1)), true))
	if e := r.forget(1).Erased; !slices.Equal(e.InUse.First, []uint64{1, uploaded}) || e.Vectors != 1 { // one class is left
		t.Errorf("erased %+v", e)
	}
	w.stop()
	r.start()
	r.teach(2, sites(2, 10))
	if slices.Contains(r.traces(), "hinge.vectors") {
		t.Error("the next trainer reported the old model again")
	}
	must(r.client.Unpin(t.Context()))
	if err := r.client.Pin(t.Context(), uploaded); err == nil {
		t.Error("a model that holds the row was pinned anew")
	}
	natstest.Await(t, "the models to go", func() bool { return len(r.traces()) == 0 })
	r.wantVersions(3)
}

func TestAMessageThatCannotBeDeletedIsNamed(t *testing.T) {
	r := newRig(t, "publish.format=json")
	r.createStream(jetstream.StreamConfig{Name: "audit", Subjects: []string{"hinge.vectors"}, DenyDelete: true})
	w := r.start()
	r.send("train", sites(0, 20, 3))
	natstest.Await(t, "vectors", func() bool { return r.stored("hinge.vectors") == 1 })
	e := r.forget(3).Erased
	if e.ReportStream != "audit" || !slices.Equal(e.Undeleted.First, []uint64{1}) || !strings.Contains(e.Cause, "not permitted") || e.Models != 1 {
		t.Errorf("erased %+v", e)
	}
	if !strings.Contains(w.log.String(), "forgotten rows are still in stream audit") {
		t.Error("the log does not tell")
	}
}

func TestDeleteRemovesOneModel(t *testing.T) {
	r := newRig(t)
	r.start()
	r.teach(0, points(0, 10), points(10, 10), points(20, 10), points(30, 10))
	r.ok(r.client.Pin(t.Context(), 1))
	for version, want := range map[uint64]string{1: "is pinned", 4: "is the newest", 9: "no model version 9"} {
		if err := r.client.Delete(t.Context(), version); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("deleting %d: %v", version, err)
		}
	}
	l := ledger.New(r.conn, "hinge")
	second, third := must(l.Find(t.Context(), 2)), must(l.Find(t.Context(), 3))
	r.ok(r.client.Delete(t.Context(), 2))
	r.wantVersions(1, 3, 4)
	if _, err := l.Fetch(t.Context(), second.Object); !errors.Is(err, ledger.ErrGone) {
		t.Errorf("its object: %v", err)
	}

	r.ok(must(r.conn.JS.Stream(t.Context(), "OBJ_hinge_models")).Purge(t.Context(), jetstream.WithPurgeSubject("$O.hinge_models.C."+third.Object.ID)))
	if err := r.client.Pin(t.Context(), 3); !errors.Is(err, ledger.ErrGone) || r.head().Pinned.Version != 1 {
		t.Errorf("pinning a model whose object is gone: %v", err)
	}
}

func TestARevisedLabelIsLearnedAndReplayed(t *testing.T) {
	r := newRig(t, "labels.revise=true", "failover={lease: 1s, checkpoint: 1h}")
	kill := r.startDoomed()
	r.teach(0, flipped(points(0, 40)))
	r.send("labels", only(points(0, 40), "id", "label"))
	if !r.awaitServing(2) {
		t.Error("the corrected labels give a wrong model")
	}
	kill()
	r.start()
	r.teach(40, points(40, 2))
	if !r.awaitServing(3) {
		t.Error("the replay lost the corrections")
	}
}

func TestAnIDIsFoundInAnySpellingThatLooksTheSame(t *testing.T) {
	r := newRig(t)
	r.start()
	r.teach(0, points(0, 10))
	r.sendBytes("train", []byte(`{"id": "2026-05-31T14:30:00Z", "x": 1, "label": 1}`), []byte(`{"id": "Zo\u00eb", "x": 1, "label": 1}`))
	number := must(r.client.RequestForget(t.Context(), []string{"2026-05-31T16:30:00+02:00", "Zoe\u0308", "Zo\u00eb"}))
	if done := must(r.client.AwaitForget(t.Context(), number)); done.Applied.Learned != 2 || done.Erased.Unknown.Count > 0 {
		t.Errorf("applied %+v, erased %+v", done.Applied, done.Erased)
	}
}
