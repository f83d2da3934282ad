//go:build unix

package faults

import (
	"math"
	"slices"
	"testing"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

var taskSettings = map[solver.Task][]string{
	solver.Detect:  {"task=detect", "labels.wait=0s", "detect.adapt_after=300", "route={subject: 'alerts.1.{model_version}', only: [true]}"},
	solver.Regress: {"task=regress", "solver.tolerance=0.000001"}, // its objective is a small sum of large terms, whose fifth digit needs float64
}

// taskStorm has only the workers' faults, on one node, unless -faults asks for more.
func taskStorm(t *testing.T, task solver.Task) {
	var s *site
	if *faultCount > 0 {
		s = newSite(t, startCluster(t), slices.Concat(brisk, taskSettings[task], []string{"nats.duplicates=10s"})...)
	} else {
		s = smallSite(t, taskSettings[task]...)
	}
	s.weather("hinge")
	s.sendRows("train", s.suited(newSource(*seed, 3).rows(1))) // so that a last model follows, even in a burst
	e, calm := s.finish(), s.undisturbed()
	audit(e).compare(e, calm).expectNone(t)
	t.Logf("final objective %.6f, undisturbed %.6f", e.lastModel()[0].objective, calm.lastModel()[0].objective)
	if t.Log(e); task == solver.Detect && len(e.alerts) < 100 {
		t.Error("the bursts were not flagged")
	}
}

// suited gives a regression's rows a quantity for their label, and a detector's a short burst and a long one in each 3,000.
func (s *site) suited(rows []row) []row {
	for i := range rows {
		r := &rows[i]
		switch at := r.ID % (1 << 32) % 3000; s.config.Task {
		case solver.Regress:
			r.Label = int64(1000*math.Sin(r.X)+10*r.Y) + 200*r.Label
		case solver.Detect:
			if r.Label = 0; r.ID>>32 == 2 && (at/100 == 8 || at >= 2000) {
				r.X += 12
			}
		case solver.Classify:
		}
	}
	return rows
}

// scale turns a decision value into what a task publishes.
type scale struct {
	task                      solver.Task
	offset, factor, threshold float64
}

func scaleOf(m *model.Model) scale {
	s := m.Summary()
	bias := s.Pairs[0].Bias
	switch s.Task {
	case solver.Detect:
		return scale{s.Task, 0, 1 / bias, s.Threshold}
	case solver.Regress:
		const epsilon = 0.1 // the default, in the solver's units
		explained, _ := m.Explain(model.Rows{Len: 1, Columns: []model.Column{
			{Name: "x", Kind: model.Float, Floats: []float64{0}}, {Name: "y", Kind: model.Float, Floats: []float64{0}},
		}}, 0)
		return scale{task: s.Task, offset: explained[0].Bias - bias*s.Epsilon/epsilon, factor: s.Epsilon / epsilon}
	default:
		return scale{factor: 1}
	}
}

// gives returns the score or the number of a decision value, and whether a prediction agrees.
func (s scale) gives(decision float64, p prediction) (want float64, agrees bool) {
	switch want = s.offset + s.factor*decision; s.task {
	case solver.Detect:
		return want, math.Abs(p.Score-want) <= 1e-3 && (p.Prediction == 1) == (p.Score > s.threshold)
	case solver.Regress:
		return want, math.Abs(float64(p.Prediction)-want) <= 1e-3*s.factor
	default: // the score is that of the predicted class, and class 0 is the first
		want *= float64(1 - 2*p.Prediction)
		return want, p.Score >= 0 && math.Abs(p.Score-want) <= 1e-3
	}
}
