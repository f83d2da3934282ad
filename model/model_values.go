package model

import (
	"math"
	"slices"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// A Model of Detect or Regress has one decision function. Its value, in the Model's units, is the score or the prediction.

// units turn a decision value into a score, or into the label's own units.
type units struct{ offset, factor float64 }

func (u units) of(decision float64) float64 { return u.offset + u.factor*decision }

// taskClasses are what Predictions.Class points into.
var taskClasses = [...][]string{solver.Detect: {"false", "true"}, solver.Regress: {"number"}}

// blankSummary is that of an SVM of Detect or Regress, which has yet to be described.
func blankSummary(t solver.Task) Summary {
	s := Summary{Task: t, LabelKind: Bool}
	if t == solver.Regress {
		s.LabelKind, s.Low, s.High = Float, math.NaN(), math.NaN()
	}
	return s
}

func (m *Model) classifies() bool { return m.summary.Task == solver.Classify }

// answers returns the classes of its Predictions.
func (m *Model) answers() []string {
	if m.classifies() {
		return m.summary.Classes
	}
	return taskClasses[m.summary.Task]
}

// groups returns the window's classes by which its vectors are ordered.
func (m *Model) groups() []string {
	if m.classifies() {
		return m.summary.Classes
	}
	return []string{noClass}
}

// predict fills in a row's prediction from its value.
func (m *Model) predict(p *Predictions, row int, value float64) {
	s := &m.summary
	if s.Task == solver.Detect {
		p.Score[row], p.Class[row] = value, m.classOfValue(value)
		return
	}
	p.Value[row], p.Low[row], p.High[row] = value, value+s.Low, value+s.High
}

func (m *Model) classOfValue(value float64) int {
	return oneIf(m.summary.Task == solver.Detect && value > m.summary.Threshold)
}

// value returns what predict was given for a row, or NaN.
func (p *Predictions) value(row int) float64 {
	if p.Value != nil {
		return p.Value[row]
	}
	return p.Score[row]
}

// readValues is count for these tasks.
func (job *scoring) readValues(decisions []float64, lo, hi int) {
	for i := lo; i < hi; i++ {
		switch value := job.units.of(decisions[i-lo]); {
		case job.out.Status[i] == BadRow:
		case !finite(value):
			job.mark(i, BadRow, overflowReason)
		default:
			job.predict(&job.out.Predictions, i, value)
		}
	}
}

// blendValues is a pool's score for these tasks: the mean of its members' values, by weight.
func (b *blending) blendValues(space *workspace, lo, hi int) {
	space.totals = scratch.Zeroed(space.totals, hi-lo)
	for m, job := range b.jobs {
		if job.err == nil {
			job.score(space, lo, hi)
		}
		for i := lo; i < hi && b.members[m].weight > 0; i++ {
			space.totals[i-lo] += b.members[m].weight * job.out.value(i)
		}
	}
	for i, total := range space.totals {
		if math.IsNaN(total) {
			b.out.Class[lo+i] = -1
		} else {
			b.predict(&b.out.Predictions, lo+i, total)
		}
	}
}

// explainValues is Explain for these tasks. The bias and all the contributions sum to the score or the prediction.
func (m *Model) explainValues(rows Rows, top int) []Explanation {
	said, members := m.Predict(rows), slices.DeleteFunc(slices.Clone(m.each()), func(p pooled) bool { return p.weight == 0 })
	explanations, b := make([]Explanation, rows.Len), m.newBlending(members, rows, 0)
	defer b.release()
	cores.Chunks(rows.Len, explainRowsPerTask, func(lo, hi int) {
		var space workspace
		for i := lo; i < hi; i++ {
			if said.Class[i] < 0 {
				continue
			}
			e, sums := &explanations[i], map[uint64]term{}
			for at, job := range b.jobs {
				job.encode(&space, i, i+1)
				weight := members[at].weight
				vectors, terms, bias := job.termsOf(job.functions[0], space.points[0], job.units.factor*job.fadeOf(i), job.units.factor)
				e.Bias += weight * (bias + job.units.offset)
				job.addContributions(sums, vectors, terms, weight)
			}
			e.Class, e.Vectors = said.Text(i), largestTerms(sums, top, rows, i)
		}
	})
	return explanations
}

// codeUnits covers what an SVM of these tasks has beside a classifier's parts.
func (m *Model) codeUnits(c *codec.Coder) {
	codeFloats(c, &m.units.offset, &m.units.factor)
	c.Floats(&m.labels)
	c.Check(finite(m.units.offset) && finite(m.units.factor) && m.units.factor != 0 && allFinite(m.labels) &&
		(len(m.labels) == 0 || len(m.labels) == len(m.vectors)), "scale of predictions")
}
