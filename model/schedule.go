package model

import (
	"context"
	"errors"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// schedule says when a Learner's next update is due, and how the last one ended.
type schedule struct {
	retrain Retrain

	fresh   int    // rows since the last update
	overdue bool   // an update is due, however few rows are fresh
	problem string // why the last update gave no Model
}

func newSchedule(spec *Spec) *schedule {
	if spec.Task != solver.Classify {
		return &schedule{retrain: spec.Retrain, problem: errEmptyWindow.Error()}
	}
	return &schedule{retrain: spec.Retrain, problem: errNoRows.Error()}
}

func (s *schedule) due() bool { return s.overdue || s.fresh >= s.retrain.Rows }

// count takes note of new rows in the window.
func (s *schedule) count(rows int) { s.fresh += rows }

// makeDue asks for an update, however few rows are fresh.
func (s *schedule) makeDue() { s.overdue = true }

// ended takes note of an update, which has dealt with the fresh rows unless it was cancelled.
func (s *schedule) ended(err error) {
	switch {
	case errors.Is(err, context.Canceled):
		s.overdue = true
	case err != nil:
		s.fresh, s.overdue, s.problem = 0, false, err.Error()
	default:
		s.fresh, s.overdue, s.problem = 0, false, ""
	}
}

// describeProblem says why a window of that many rows has no new Model, or returns "".
func (s *schedule) describeProblem(windowRows int) string {
	if (s.problem == errNoRows.Error() || s.problem == errEmptyWindow.Error()) && windowRows > 0 {
		return "the first update has not run yet"
	}
	return s.problem
}

func (s *schedule) code(c *codec.Coder) {
	codec.Int(c, &s.fresh)
	c.Bool(&s.overdue)
	codec.String(c, &s.problem)
}
