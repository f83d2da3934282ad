package model

import (
	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/model/internal/logistic"
)

// probability is that of the subject class, which has the given score. Unless the Model has
// a rule, it is held to the side of the prediction, where a curve's intercept would cross it.
func (m *Model) probability(subject, predicted int, score float64, decisions []float64) float64 {
	const edge = 1e-6 // keeps it off the boundary, where it would favour neither side
	k := len(m.summary.Classes)
	var p float64
	switch {
	case m.pairCurves != nil:
		p = logistic.Couple(k, m.pairCurves, decisions)[subject]
	case k == 2 && m.positive == "" && subject == 1:
		p = 1 - m.curve.At(-score)
	default:
		p = m.curve.At(score)
	}
	switch {
	case m.rule != nil:
		return p
	case subject == predicted:
		return max(p, 1/float64(k)+edge)
	}
	return min(p, 0.5-edge)
}

// classProbabilities writes each class's probability, given their scores. It needs two classes, or a curve for each.
func (m *Model) classProbabilities(dst, scores []float64) {
	if len(scores) == 2 {
		subject := m.subjectOf(0)
		dst[subject] = m.probability(subject, subject, scores[subject], scores[:1]) // the first score is the pair's decision
		dst[1-subject] = 1 - dst[subject]
		return
	}
	const least = 1e-300 // so that there is a sum to divide by
	for c, curve := range m.rule.curves {
		dst[c] = max(curve.At(scores[c]), least)
	}
	floats.Scale(1/floats.Sum(dst), dst)
}
