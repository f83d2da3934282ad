package model

import "github.com/hinge/hinge/model/internal/logistic"

// probability is that of the subject class, which has the given score. It is
// held to the side of the prediction, where a curve's intercept would cross it.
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
	if subject == predicted {
		return max(p, 1/float64(k)+edge)
	}
	return min(p, 0.5-edge)
}
