package model

import (
	"math"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// referee is the part of a judge that goes by the task.
type referee interface {
	// observe takes a row's label, and its guess, which is nil if it had none.
	observe(j *judge, g *guess, label string, at int64)
	// annotate completes the guess for a row that has a prediction.
	annotate(g *guess, said *Predictions, row int)
	// metrics judges the Learner's own Models, or the one that serves in their place.
	metrics(j *judge, served bool, labelKind Kind) Metrics
	// finish gives a Model, which nobody else has yet, what rests on the outcomes.
	finish(j *judge, m *Model)
	// findings says what is wrong with the predictions that are served, and whether there are enough to tell.
	findings(j *judge, served Metrics) (found []Finding, tested bool)
	// hits says whether a prediction, and the baseline that is always alike, were good enough.
	hits(g *guess, label string) (right, baseline bool)
	// forgetLabels drops any single label that it holds.
	forgetLabels()
	code(c *codec.Coder)
}

// newReferee returns one that looks back on so many outcomes.
func newReferee(t solver.Task, d Decision, outcomes int) referee {
	switch t {
	case solver.Detect:
		return alertReferee{rate: d.AlertRate}
	case solver.Regress:
		return &errorReferee{own: errorRecord{size: outcomes}, last: math.NaN()}
	}
	return classReferee{}
}

// stateless is part of a referee whose record is the judge's own.
type stateless struct{}

func (stateless) annotate(*guess, *Predictions, int) {}
func (stateless) forgetLabels()                      {}
func (stateless) code(*codec.Coder)                  {}

// unknownMetrics are those of no predictions.
func unknownMetrics(t solver.Task) Metrics {
	j := newJudge(t, Decision{}, 0)
	return j.metrics(Int)
}

// withoutAccuracy returns Metrics of Detect or Regress, which have yet to get their figures.
func withoutAccuracy(t solver.Task, rows int) Metrics {
	nan := math.NaN()
	return Metrics{Task: t, Rows: rows, Accuracy: nan, Kappa: nan, MajorityAccuracy: nan, RepeatAccuracy: nan}
}
