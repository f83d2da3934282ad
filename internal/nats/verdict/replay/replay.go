// Package replay puts rows through the parts of a stage that the verdict rests on, with no broker.
package replay

import (
	"context"
	"time"

	"github.com/hinge/hinge/internal/drift"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/verdict"
	"github.com/hinge/hinge/model"
)

// Stage is a trainer and a scorer, on a clock that moves a second with each row.
type Stage struct {
	Learner *model.Learner
	Head    ledger.Head
	Now     time.Time
	scored  verdict.Scored
}

// New returns a Stage with no rows.
func New(spec model.Spec) (*Stage, error) {
	learner, err := model.NewLearner(spec)
	return &Stage{Learner: learner, Now: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)}, err
}

// Score predicts rows, if there is a model.
func (s *Stage) Score(rows model.Rows) {
	if m := s.Learner.Model(); m != nil {
		s.scored.Add(m, rows, m.Predict(rows), func() time.Time { return s.Now })
	}
}

// Learn takes labelled rows, and updates the model if it can.
func (s *Stage) Learn(ctx context.Context, rows model.Rows) {
	s.Now = s.Now.Add(time.Duration(rows.Len) * time.Second)
	s.Learner.Learn(rows, s.Now)
	if _, err := s.Learner.Update(ctx); err == nil {
		newest, _ := s.Head.Versions()
		s.Head.Trained = &ledger.Manifest{Version: newest + 1, At: s.Now}
	}
}

// Judge returns the verdict, and keeps its incidents.
func (s *Stage) Judge() verdict.Verdict {
	evidence := &roster.Evidence{Window: drift.Profile(s.Learner.Sample(drift.ProfileRows)())}
	s.scored.Report(evidence)
	worker := roster.Worker{Trainer: &roster.Trainer{Learner: s.Learner.State()}, Scorer: new(roster.Scorer), Evidence: evidence}
	v := verdict.Judge(verdict.Facts{Head: s.Head, Workers: []roster.Worker{worker}, Now: s.Now})
	s.Head.Incidents = v.Incidents
	return v
}
