package stage_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/nats/verdict"
	"github.com/hinge/hinge/internal/testkit/natstest"
	"github.com/hinge/hinge/model"
)

// awaitVerdict waits until status gives a level, with all the words in its findings.
func (r *rig) awaitVerdict(level verdict.Level, words ...string) (v client.Verdict) {
	r.Helper()
	defer func() {
		if r.Failed() {
			r.Logf("the verdict is %+v", v)
		}
	}()
	natstest.Await(r, fmt.Sprint("the verdict ", level, words), func() bool {
		status, _ := r.client.Status(r.Context())
		v = status.Verdict
		return v.Level == level && hasWords(fmt.Sprint(v.Findings), words)
	})
	return v
}

func hasWords(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// awaitText waits until a worker's log, or what it serves at a path, has all the words.
func (r *rig) awaitText(w *worker, path string, words ...string) {
	r.Helper()
	natstest.Await(r, fmt.Sprint(path, words), func() bool {
		text := w.log.String()
		if path != "log" {
			_, text = w.get(path)
		}
		return hasWords(text, words)
	})
}

// teachInStep sends rows in batches, and waits for the model of each, so that none is tested on an older one.
func (r *rig) teachInStep(first, rows, batch int, change func(model.Rows) model.Rows) (version uint64) {
	r.Helper()
	for at := first; at < first+rows; at += batch {
		r.send("train", change(points(at, batch)))
		version = r.learned(at + batch).version()
	}
	return version
}

func unchanged(rows model.Rows) model.Rows { return rows }

func TestFlippedLabelsLeaveAnIncidentWithALastGoodVersion(t *testing.T) {
	r := newRig(t, "window.size=200", "models.max_bytes=1KiB", "failover.lease=1s")
	kill := r.startDoomed()
	other := r.with(func(c *configs.Config) { c.Roles = []string{"score"} }).start()
	r.awaitVerdict(verdict.Unknown, "No model yet")
	good := r.teachInStep(0, 600, 100, unchanged)
	r.awaitVerdict(verdict.OK)

	r.teachInStep(600, 50, 50, flipped)
	v := r.awaitVerdict(verdict.Failing, "accuracy_fell", "a stretch of 50 labelled rows", fmt.Sprintf("`hinge model pin %d`", good))
	if v.LastGoodVersion != good {
		t.Errorf("the last good version is %d, want %d", v.LastGoodVersion, good)
	}
	r.awaitText(other, "/metrics", `hinge_verdict{level="failing"} 1`, `hinge_finding{code="accuracy_fell",level="failing"} 1`, fmt.Sprint("hinge_last_good_version ", good))
	r.awaitText(other, "/state.json", `"level":"bad","headline":"Accuracy has fallen"`)
	r.awaitText(other, "log", "level=ERROR", "finding=accuracy_fell")

	// The model learns the flipped labels, and the history is cut to nothing but what is protected.
	newest := r.teachInStep(650, 1500, 100, flipped)
	r.awaitVerdict(verdict.Warning, "fell for a while", "hinge acknowledge")
	natstest.Await(t, "the history to be thinned", func() bool { return len(must(r.client.List(r.Context()))) == 2 })
	kill()
	r.start()
	r.awaitTrainer("another trainer", func(s model.State) bool { return s.RowsSeen == 2150 })
	if v := r.awaitVerdict(verdict.Warning, "fell for a while"); len(v.Incidents) != 1 || v.LastGoodVersion != good {
		t.Errorf("after a crash and version %d: %+v", newest, v)
	}

	r.ok(r.client.Pin(r.Context(), good))
	if !r.awaitServing(good) {
		t.Error("the last good version is wrong")
	}
	must(r.client.Unpin(r.Context()))
	r.ok(r.client.Delete(r.Context(), good))
	if _, err := r.client.PinLastGood(r.Context()); err == nil {
		t.Error("a deleted version is still the last good one")
	}
	must(r.client.Acknowledge(r.Context()))
	r.teachInStep(2150, 100, 100, flipped)
	if v := r.awaitVerdict(verdict.OK); v.LastGoodVersion != 0 {
		t.Errorf("once acknowledged: %+v", v)
	}
}

func TestAPinnedModelIsJudgedItself(t *testing.T) {
	r := newRig(t, "labels.wait=1h")
	r.start()
	r.teachInStep(0, 400, 100, unchanged)
	r.awaitVerdict(verdict.OK)
	put := func(rows model.Rows) {
		m, _, err := model.Fit(t.Context(), model.DefaultSpec(), func(yield func(model.Rows, error) bool) { yield(rows, nil) }, model.FitOptions{})
		r.ok(err)
		version := must(r.client.Put(r.Context(), m, true))
		natstest.Await(t, "the pinned model", func() bool { _, serving := r.predicts(); return serving == version })
	}

	put(flipped(points(0, 100)))
	r.awaitVerdict(verdict.Unknown, "not yet tested")
	r.send("score", only(points(400, 200), "id", "x", "y"))
	r.send("labels", only(points(400, 200), "id", "label"))
	r.awaitVerdict(verdict.Failing, "below_baseline", "right on 0.0% of the last 200", "hinge model unpin")

	other := points(0, 100)
	other.Column("x").Name = "pressure"
	put(other)
	r.teachInStep(600, 100, 100, unchanged)
	r.awaitVerdict(verdict.Failing, "model_cannot_score", `"pressure"`)

	must(r.client.Unpin(r.Context()))
	r.awaitServing(r.teachInStep(700, 100, 100, unchanged))
	r.teachInStep(800, 200, 100, unchanged)
	if v := r.awaitVerdict(verdict.Warning, "which a user had pinned or put"); v.LastGoodVersion != 0 {
		t.Errorf("the trainer's models are blamed: %+v", v)
	}
}

func TestManyRevisedLabelsAreAnIncident(t *testing.T) {
	r := newRig(t, "labels.revise=true")
	r.start()
	older := r.teachInStep(0, 300, 100, unchanged)
	good := r.teachInStep(300, 100, 100, unchanged)
	r.send("labels", only(flipped(points(0, 400)), "id", "label"))
	r.awaitVerdict(verdict.Warning, "labels_revised", fmt.Sprintf("`hinge model pin %d`", good))
	r.awaitServing(good + 1)
	r.ok(r.client.Delete(r.Context(), good))
	r.awaitVerdict(verdict.Warning, fmt.Sprintf("`hinge model pin %d`", older))
}

func TestScoredRowsAreJudgedBeforeAnyLabelComes(t *testing.T) {
	r := newRig(t)
	trainer := r.with(func(c *configs.Config) { c.Roles = []string{"train"} }).start()
	scorer := r.with(func(c *configs.Config) { c.Roles = []string{"score"} }).start()
	r.teachInStep(0, 600, 200, unchanged)
	r.send("score", points(1000, 200))
	r.read("predictions", 1)
	r.awaitVerdict(verdict.OK)

	large := points(1200, 200)
	for i := range large.Len {
		large.Column("y").Floats[i] *= 60
	}
	r.send("score", large)
	if v := r.awaitVerdict(verdict.Warning, "drift", `column "y" is mostly`); strings.Contains(v.Findings[0].Text, `"x"`) {
		t.Error(v.Findings[0].Text)
	}
	r.send("score", points(1400, 200))
	r.awaitVerdict(verdict.OK)

	r.send("score", only(points(1600, 50), "id", "y"))
	r.awaitVerdict(verdict.Failing, "bad_rows", `no column "x"`)
	r.send("score", points(1700, 500))
	r.awaitVerdict(verdict.Warning, "Rows got no prediction for a while")

	r.awaitText(trainer, "log", "finding=bad_rows") // so it has heard of the scorer
	scorer.stop()
	r.awaitVerdict(verdict.Failing, "no_scorer")
}

func TestPredictionsHaveReasonsAndFollowTheConfigsThreshold(t *testing.T) {
	r := newRig(t, "columns.positive=1", "decision={threshold: 0.999999, reasons: 1}", "route={subject: 'alerts.{prediction}'}")
	r.start()
	r.awaitServing(r.teachInStep(0, 20, 20, unchanged))
	r.awaitVerdict(verdict.Warning, "vote_decides")
	r.awaitServing(r.teachInStep(20, 200, 200, unchanged))
	r.awaitVerdict(verdict.OK)

	rows := points(1001, 3)
	rows.Column("y").Floats[2] = math.Inf(1)
	r.send("score", rows)
	for i, alert := range r.read("routed", 2) {
		table := must(arrowio.Decode(alert.payload, model.DefaultSpec().Limits))
		want := fmt.Sprintf(`[{"feature":"x","value":"%v","effect":%s`, rows.Column("x").Floats[i], []string{"", "-"}[i])
		if got := must(table.Texts("reasons"))[0][0]; !strings.HasPrefix(got, want) || alert.subject != "alerts.0" {
			t.Errorf("on %s: %s, want %s", alert.subject, got, want)
		}
	}
}
