package verdict

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/model"
)

var noon = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// healthy is a stage of one worker, whose model is tested.
func healthy() Facts {
	trainer := &roster.Trainer{Learner: model.State{RowsSeen: 500, Serving: model.Serving{Tested: true, Metrics: model.Metrics{Rows: 400, Accuracy: 0.9}}}}
	return Facts{
		Head:    ledger.Head{Trained: &ledger.Manifest{Version: 9, At: noon}},
		Workers: []roster.Worker{{ID: "a", Trainer: trainer, Scorer: new(roster.Scorer), Evidence: &roster.Evidence{Model: 9, SawScorer: true}}},
		Now:     noon,
	}
}

func codesOf(v Verdict) string {
	codes := []string{string(v.Level)}
	for _, found := range v.Findings {
		codes = append(codes, found.Code)
	}
	return strings.Join(codes, " ")
}

func TestEachStateHasItsFinding(t *testing.T) {
	for _, c := range []struct {
		want   string
		change func(*Facts, *roster.Worker)
	}{
		{"ok", func(*Facts, *roster.Worker) {}},
		{"ok", func(_ *Facts, w *roster.Worker) { w.NotReady = roster.Stopping }},
		{"ok", func(_ *Facts, w *roster.Worker) {
			w.Evidence.LastReject = guard.Warning{At: noon.Add(-2 * time.Minute)}
		}},
		{"unknown no_model", func(f *Facts, _ *roster.Worker) { f.Head.Trained = nil }},
		{"unknown untested", func(_ *Facts, w *roster.Worker) { w.Trainer.Learner.Serving.Tested = false }},
		{"unknown untested", func(f *Facts, _ *roster.Worker) { f.Head.Pinned = f.Head.Trained }},
		{"unknown untested", func(f *Facts, w *roster.Worker) {
			w.Trainer, f.Head = nil, ledger.Head{Uploaded: &ledger.Manifest{Version: 1, Uploaded: true}}
		}},
		{"warning pin_not_loaded untested", func(f *Facts, _ *roster.Worker) { f.Head.Pinned = &ledger.Manifest{Version: 3} }},
		{"warning no_trainer", func(_ *Facts, w *roster.Worker) { w.Trainer = nil }},
		{"warning not_updated", func(_ *Facts, w *roster.Worker) { w.Trainer.Learner.Problem = "one class" }},
		{"warning not_converged", func(_ *Facts, w *roster.Worker) { w.Evidence.Unconverged = "lower C" }},
		{"warning member", func(_ *Facts, w *roster.Worker) { w.Evidence.MemberTroubles = []string{"the member a fails"} }},
		{"warning backlog", func(_ *Facts, w *roster.Worker) { w.Scorer.Lag = longBacklog }},
		{"warning rejected", func(_ *Facts, w *roster.Worker) { w.Evidence.LastReject = guard.Warning{At: noon} }},
		{"failing no_scorer", func(_ *Facts, w *roster.Worker) { w.Scorer = nil }},
		{"failing not_ready backlog", func(_ *Facts, w *roster.Worker) { w.NotReady, w.Trainer.Lag = "training: it is stalled", longBacklog }},
	} {
		f := healthy()
		c.change(&f, &f.Workers[0])
		if got := codesOf(Judge(f)); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAFindingIsDatedByTheWorkerThatFirstSawIt(t *testing.T) {
	f := healthy()
	f.Workers[0].Scorer.Lag, f.Workers[0].Evidence.FirstSeen = longBacklog, map[string]time.Time{"backlog": noon.Add(-13 * time.Hour)}
	if text := Judge(f).Findings[0].Text; !strings.Contains(text, "since 2026-02-28 23:00:00 UTC") {
		t.Error(text)
	}
}

func TestAnIncidentStaysForADayOrUntilItIsAcknowledged(t *testing.T) {
	f := healthy()
	serving := &f.Workers[0].Trainer.Learner.Serving
	step := func(pause time.Duration, want string) {
		t.Helper()
		f.Now = f.Now.Add(pause)
		v := Judge(f)
		if f.Head.Incidents = v.Incidents; codesOf(v) != want || !slices.Equal(f.Incidents(), v.Incidents) {
			t.Fatalf("got %+v, want %s", v, want)
		}
	}
	fall := func() {
		serving.Findings = append(serving.Findings, model.Finding{Code: "accuracy_fell", Failing: true, Since: f.Now, Noticed: f.Now})
	}
	fall()
	step(25*time.Second, "failing accuracy_fell")
	step(48*time.Hour, "failing accuracy_fell")
	serving.Findings[0].Until = f.Now
	step(23*time.Hour, "warning accuracy_fell")
	step(2*time.Hour, "ok")

	fall()
	step(time.Second, "failing accuracy_fell")
	f.Head.Acknowledged = serving.Findings[1].Noticed
	step(time.Second, "failing accuracy_fell")
	serving.Findings = nil // as after a reset
	step(time.Second, "ok")
}

func TestOnlyAPinFromBeforeAFallEndsIt(t *testing.T) {
	for trained, want := range map[time.Duration]string{-time.Minute: "warning accuracy_fell untested", time.Minute: "failing accuracy_fell untested"} {
		f := healthy()
		f.Workers[0].Trainer.Learner.Serving.Findings = []model.Finding{{Code: "accuracy_fell", Failing: true, Since: noon, Noticed: noon}}
		f.Head.Incidents, f.Head.Pinned = f.Incidents(), &ledger.Manifest{Version: 9}
		f.Head.Pinned.Position.Time = noon.Add(trained).UnixNano()
		if got := codesOf(Judge(f)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestManyIncidentsKeepTheFirstSteepOnesVersion(t *testing.T) {
	f := healthy()
	for i := range 3 * maxIncidents {
		at := noon.Add(time.Duration(i) * time.Minute)
		fall := model.Finding{Code: "accuracy_fell", Failing: i >= 2, Since: at, Noticed: at, Until: at.Add(time.Second)}
		f.Head.Incidents = append(f.Head.Incidents, ledger.Incident{Finding: fall, Blames: true, LastGood: uint64(100 + i)})
		f.Head.Incidents = f.Incidents()
	}
	if v := Judge(f); fmt.Sprint(v.LastGoodVersion, len(v.Findings)) != fmt.Sprint(102, maxIncidents) {
		t.Errorf("got %+v", v)
	}
}
