package release

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/hinge/hinge/model"
)

// plan is how a learner carries on from a checkpoint.
type plan struct {
	Sets  []string // its config
	Steps []step
	Probe span // rows that its models predict
}

// step is one call of a Learner.
type step struct {
	Call   string // learn, await, label, expire or update
	Rows   span   `json:",omitzero"`
	Second int    // when, counted from epoch
}

var epoch = time.Date(2024, 5, 31, 12, 0, 0, 0, time.UTC)

func (s step) apply(t *testing.T, r release, l *model.Learner) (report model.Report) {
	t.Helper()
	at := epoch.Add(time.Duration(s.Second) * time.Second)
	switch s.Call {
	case "learn":
		report = l.Learn(r.table(t, s.Rows).Rows(), at)
	case "await":
		report = l.Await(r.table(t, s.Rows).Rows(), at)
	case "label":
		report = l.Label(r.table(t, s.Rows).Rows(), at)
	case "expire":
		report = l.Expire(at)
	case "update":
		_, err := l.Update(t.Context())
		must(t, err)
	default:
		t.Fatalf("a learner has no call %q", s.Call)
	}
	return report
}

func TestCheckpointsOpenWholeAndCarryOn(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		for _, name := range r.folders(t, "checkpoints") {
			t.Run(name, func(t *testing.T) {
				folder := "checkpoints/" + name + "/"
				p := fromJSON[plan](t, r.read(t, folder+"plan.json"))
				carriedOn := solved
				carriedOn.unheld = name == "per-class" // its probabilities were wrong, and are corrected
				check := func(t *testing.T, checkpoint []byte) (savedAgain []byte) {
					l, err := model.RestoreLearner(specOf(t, p.Sets), checkpoint)
					must(t, err)
					r.expect(t, folder+"restored.json", restored(t, l), exact)
					savedAgain, err = l.Checkpoint()
					must(t, err)
					r.expect(t, folder+"carried-on.json", p.carryOn(t, r, l), carriedOn)
					return savedAgain
				}
				checkpoint := check(t, r.read(t, folder+"checkpoint"))
				t.Run("saved again", func(t *testing.T) { check(t, checkpoint) })
			})
		}
	})
}

func restored(t *testing.T, l *model.Learner) json.RawMessage {
	t.Helper()
	var summary *model.Summary
	if m := l.Model(); m != nil {
		summary = new(m.Summary())
	}
	return toJSON(t, struct {
		State model.State
		Due   bool
		Model *model.Summary
	}{l.State(), l.Due(), summary})
}

// outcome is a learner after one step.
type outcome struct {
	Accepted int
	Refused  []model.Refusal
	State    model.State
	Due      bool

	// After an update only.
	Model       *model.Summary    `json:",omitempty"`
	Features    []model.Feature   `json:",omitempty"`
	Predictions []json.RawMessage `json:",omitempty"`
}

func (p plan) carryOn(t *testing.T, r release, l *model.Learner) json.RawMessage {
	t.Helper()
	var outcomes []outcome
	for _, s := range p.Steps {
		report := s.apply(t, r, l)
		o := outcome{Accepted: report.Accepted, Refused: report.Refused, State: l.State(), Due: l.Due()}
		if m := l.Model(); s.Call == "update" {
			o.Model, o.Features, o.Predictions = new(m.Summary()), m.Features(), predictions(t, m, r.table(t, p.Probe))
		}
		outcomes = append(outcomes, o)
	}
	return toJSON(t, outcomes)
}
