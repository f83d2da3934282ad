package stage_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/compute/simd"
	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/model"
)

func wantAll(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func TestMainFlowOnTheEmbeddedBroker(t *testing.T) {
	t.Parallel()
	config := load(t, "nats.listen=127.0.0.1:0", "nats.store="+t.TempDir())
	w := must(launch(t, config))
	r := rigOn(t, configs.URL(w.NATS))

	if _, err := r.client.Predict(t.Context(), encode(points(0, 1))); err == nil || !strings.Contains(err.Error(), "no model yet") {
		t.Errorf("predict before the first model: %v", err)
	}
	r.send("score", points(500, 20)) // waits in its stream
	r.send("train", points(0, 100))
	predictions := r.read("predictions", 1)[0]
	if predictions.Len != 20 || !allRight(predictions.Rows) || predictions.int("model_version") != 1 {
		t.Errorf("predictions: %+v", predictions.Rows)
	}
	for key, want := range map[string]string{"Hinge-Source": "hinge_inputs:1", "Hinge-Part": "1/1", "Hinge-Model": "1"} {
		if got := predictions.header.Get(key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	if summary, vectors := r.learned(100), r.read("vectors", 1)[0]; int64(vectors.Len) != summary.int("support_vectors") {
		t.Errorf("%d vectors listed, of %d", vectors.Len, summary.int("support_vectors"))
	}
	wantAll(t, "the log", w.log.String(), "simd="+simd.Path(), "name=x use=number", "name=label use=label")

	w.stop()
	r = rigOn(t, configs.URL(must(launch(t, config)).NATS))
	if right, version := r.predicts(); !right || version != 1 {
		t.Errorf("straight after a restart: right %v, by version %d", right, version)
	}
	r.send("train", points(100, 10))
	if version := r.learned(110).version(); version != 2 {
		t.Errorf("the next model is version %d, want 2", version)
	}
	r.wantStored("hinge.predictions", 1)
	r.wantStored("hinge.rejected", 0)
}

func TestChangedColumnsRefuseToStartUntilReset(t *testing.T) {
	t.Parallel()
	config := load(t, "nats.listen=127.0.0.1:0", "nats.store="+t.TempDir())
	w := must(launch(t, config))
	r := rigOn(t, configs.URL(w.NATS))
	r.send("train", points(0, 50))
	r.learned(50)
	w.stop()

	config.Columns.Label = "class"
	if _, err := launch(t, config); err == nil || !strings.Contains(err.Error(), "hinge reset") {
		t.Fatalf("start with another label: %v", err)
	}
	offline := must(client.Open(config)) // no broker runs
	r.ok(offline.Reset(t.Context()))
	offline.Close()

	r = rigOn(t, configs.URL(must(launch(t, config)).NATS))
	relabelled := only(points(100, 20), "x", "label")
	relabelled.Columns[1].Name = "class"
	r.send("train", relabelled)
	if second := r.read("summaries", 2)[1]; second.version() != 2 || second.int("rows_seen") != 20 {
		t.Errorf("after the reset: version %d of %d rows", second.version(), second.int("rows_seen"))
	}
}

func TestRefusalsAtStart(t *testing.T) {
	inputs := []string{"hinge.train", "hinge.score", "hinge.labels"}
	outputs := []string{"hinge.predictions"}
	for name, c := range map[string]struct {
		theirs      jetstream.StreamConfig
		setting     string
		key, advice string
	}{
		"inputs in two streams":  {theirs: jetstream.StreamConfig{Subjects: inputs[:1]}, key: "subjects.score", advice: "share one stream"},
		"labels apart":           {jetstream.StreamConfig{Subjects: inputs[:2]}, "labels.wait=1m", "subjects.labels", "share one stream"},
		"a work queue":           {theirs: jetstream.StreamConfig{Subjects: inputs, Retention: jetstream.WorkQueuePolicy}, key: "subjects.train", advice: "limits retention"},
		"a limit per subject":    {theirs: jetstream.StreamConfig{Subjects: inputs, MaxMsgsPerSubject: 5}, key: "subjects.train", advice: "per subject"},
		"predict in a stream":    {theirs: jetstream.StreamConfig{Subjects: []string{"hinge.>"}}, key: "subjects.predict", advice: "THEIRS"},
		"half of a wildcard":     {jetstream.StreamConfig{Subjects: []string{"in.a"}}, "subjects.train=in.*", "subjects.train", "only part"},
		"outputs without acks":   {theirs: jetstream.StreamConfig{Subjects: outputs, NoAck: true}, key: "subjects.predictions", advice: "no_ack"},
		"tiny outputs":           {theirs: jetstream.StreamConfig{Subjects: outputs, MaxMsgSize: 500}, key: "subjects.predictions", advice: "max_msg_size"},
		"our stream's name":      {theirs: jetstream.StreamConfig{Name: "hinge_inputs", Subjects: []string{"other"}}, key: "name", advice: "another name"},
		"replicas on one server": {jetstream.StreamConfig{Subjects: []string{"other"}}, "nats.replicas=3", "nats.replicas", "not a cluster"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, strings.Fields(c.setting)...)
			if c.theirs.Name == "" {
				c.theirs.Name = "THEIRS"
			}
			r.createStream(c.theirs)
			_, err := launch(t, r.config)
			var refusal *setting.Error
			if !errors.As(err, &refusal) || refusal.Key != c.key || !strings.Contains(refusal.Problem, c.advice) {
				t.Errorf("got %v, want a refusal of %s that says %q", err, c.key, c.advice)
			}
			if streams := must(r.conn.JS.AccountInfo(t.Context())).Streams; streams != 1 {
				t.Errorf("the refusal left %d streams behind", streams-1)
			}
		})
	}
}

func TestAnOutputThatAnInputMatchesIsRefused(t *testing.T) {
	r := newRig(t)
	r.config.Subjects.Score, r.config.Subjects.Predictions = "data.>", "data.out"
	if _, err := launch(t, r.config); err == nil || !strings.Contains(err.Error(), "its own output") {
		t.Errorf("got %v", err)
	}
}

func TestUsersStreamsAndWildcardsAreUsedUnchanged(t *testing.T) {
	r := newRig(t, "subjects={train: plant.*.train, score: plant.*.score, predictions: out.predictions, rejected: out.rejected}")
	theirs := r.createStream(jetstream.StreamConfig{Name: "PLANT", Subjects: []string{"plant.>"}, MaxMsgs: 1000})
	r.createStream(jetstream.StreamConfig{Name: "OUT", Subjects: []string{"out.*"}})
	r.start()
	for i, subject := range []string{"plant.a.train", "plant.a.other", "plant.b.train", "plant.c.score"} {
		must(r.conn.JS.Publish(t.Context(), subject, encode(points(20*i, 20))))
	}
	r.learned(40)
	if p := r.read("predictions", 1)[0]; !allRight(p.Rows) || p.header.Get("Hinge-Source") != "PLANT:4" {
		t.Errorf("predictions from %s: %+v", p.header.Get("Hinge-Source"), p.Rows)
	}
	if now := must(theirs.Info(t.Context())).Config; now.MaxMsgs != 1000 || now.MaxBytes != -1 || len(now.Subjects) != 1 {
		t.Errorf("their stream was changed: %+v", now)
	}
	for _, name := range []string{"hinge_inputs", "hinge_outputs"} {
		if _, err := r.conn.JS.Stream(t.Context(), name); !errors.Is(err, jetstream.ErrStreamNotFound) {
			t.Errorf("%s was created with no need: %v", name, err)
		}
	}
}

func TestStagesShareABroker(t *testing.T) {
	first := newRig(t)
	second := rigOn(t, first.config.NATS.URL, "name=contrary")
	first.start()
	second.start()
	first.send("train", points(0, 40))
	second.send("train", flipped(points(0, 40)))
	if !first.awaitServing(1) || second.awaitServing(1) {
		t.Error("the stages do not each serve their own model")
	}
}

func TestWorkersThatStartTogetherChooseOneTrainer(t *testing.T) {
	r := newRig(t)
	var starting errgroup.Group
	for range 4 {
		starting.Go(func() error { _, err := launch(t, r.config); return err })
	}
	r.ok(starting.Wait())
	r.send("train", points(0, 40))
	r.learned(40)
	for i := range 30 {
		r.send("score", points(i, 1))
	}
	ids := map[int64]bool{}
	for _, p := range r.read("predictions", 30) {
		ids[p.int("id")] = true
	}
	if len(ids) != 30 {
		t.Errorf("%d distinct rows predicted, want 30", len(ids))
	}
	natstest.Await(t, "one trainer and three standbys", func() bool {
		workers := must(r.client.Status(t.Context())).Workers
		return len(workers) == 4 && workers[0].Activity == "training and scoring" && workers[1].Activity == "standing by and scoring"
	})
}

func TestHealthMetricsAndPageOnAWorkerThatOnlyScores(t *testing.T) {
	r := newRig(t)
	r.with(func(c *configs.Config) { c.Roles = []string{"train"} }).start()
	link := natstest.NewLink(t, r.config.NATS.URL)
	w := r.with(func(c *configs.Config) { c.Roles, c.NATS.URL = []string{"score"}, link.URL }).start()

	r.send("train", only(points(0, 40), "x", "y"))
	r.send("train", points(0, 40))
	r.send("score", points(0, 7))
	r.sendBytes("score", []byte("{"))
	r.read("predictions", 1)
	r.read("rejected", 2)
	r.awaitTrainer("40 rows", func(s model.State) bool { return s.WindowRows == 40 })
	_, metrics := w.get("/metrics")
	wantAll(t, "/metrics", metrics, `hinge_rows_scored_total{status="ok"} 7`, "hinge_model_version 1", "hinge_trainer_active 0",
		"hinge_support_vectors", "hinge_kkt_gap", "hinge_model_age_seconds", "hinge_score_lag_messages", "hinge_rejects_total")
	_, page := w.get("/state.json")
	wantAll(t, "the page's state", page, "bad_columns", "hinge.score", `"x"`)
	ping := must(r.conn.NATS.Request("$SRV.PING.hinge", nil, natstest.Patience))
	wantAll(t, "the service's ping", string(ping.Data), `"name":"hinge"`)

	natstest.Await(t, "readiness", func() bool { status, _ := w.get("/readyz"); return status == http.StatusOK })
	link.Cut()
	natstest.Await(t, "unreadiness", func() bool {
		status, reason := w.get("/readyz")
		return status == http.StatusServiceUnavailable && strings.Contains(reason, "not connected")
	})
	if status, _ := w.get("/healthz"); status != http.StatusOK {
		t.Errorf("/healthz without a broker: %d", status)
	}
}

func TestMaxAgeReachesTheStreamsOfInputsAndOutputsAlone(t *testing.T) {
	r := newRig(t)
	r.start().stop()
	r.with(func(c *configs.Config) { c.Streams.MaxAge = time.Minute }).start() // under nats.duplicates
	for stream, want := range map[string]time.Duration{"hinge_inputs": time.Minute, "hinge_outputs": time.Minute, "hinge_reports": time.Minute, "hinge_control": 0, "OBJ_hinge_models": 0} {
		if got := must(r.conn.Info(t.Context(), stream)).Config.MaxAge; got != want {
			t.Errorf("%s keeps messages for %v, want %v", stream, got, want)
		}
	}
}

func TestStatusWarnsOfRejectsAndOfRowsWithNoPrediction(t *testing.T) {
	r := newRig(t)
	w := r.trained()
	r.sendBytes("train", []byte("junk"))
	r.send("score", only(points(0, 3), "id", "x"))
	r.read("predictions", 1)
	r.read("rejected", 1)
	wantAll(t, "the warnings", fmt.Sprint(must(r.client.Status(t.Context())).Workers[0].Warnings), "rejected as not_arrow", `bad_row, and no prediction: there is no column "y"`)
	wantAll(t, "the log", w.log.String(), "bad_row")
}

func TestADeletedStreamIsMadeAgainWithAWarning(t *testing.T) {
	r := newRig(t)
	w := r.trained()
	for _, stream := range []string{"hinge_outputs", "hinge_reports", "OBJ_hinge_models"} {
		r.ok(r.conn.JS.DeleteStream(t.Context(), stream))
	}
	for _, stream := range []string{"hinge_outputs", "hinge_reports", "OBJ_hinge_models"} {
		warning := "stream " + stream + " was deleted"
		natstest.Await(t, "status warns that "+warning, func() bool {
			return strings.Contains(fmt.Sprint(must(r.client.Status(t.Context())).Workers[0].Warnings), warning)
		})
		wantAll(t, "the log", w.log.String(), warning)
	}
}
