package present

import (
	"math"

	"github.com/dustin/go-humanize"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Amount writes a value in the label's own units.
func Amount(value float64) string {
	if size := math.Abs(value); size >= 1000 && size < 1e15 {
		return humanize.Comma(int64(math.Round(value)))
	}
	return Number(value, 4)
}

// Share writes a fraction that may be small, as 0.35%.
func Share(fraction float64) string {
	if fraction > 0 && fraction < 0.1 {
		return Number(100*fraction, 2) + "%"
	}
	return Percent(fraction)
}

// Figure returns the name of a task's main figure, those of its baselines, and how to write it.
func Figure(t solver.Task) (titles []string, write func(float64) string) {
	switch t {
	case solver.Detect:
		return []string{"flagged"}, Share
	case solver.Regress:
		return []string{"mean error", "of the mean", "of repeating"}, Amount
	default:
		return []string{"accuracy", "commonest", "repeat"}, Percent
	}
}

// Errors adds a regression's mean absolute error beside that of the two baselines.
func (p *Page) Errors(mae, mean, repeat float64) {
	widest := max(mae, mean)
	if repeat > widest { // which may be NaN
		widest = repeat
	}
	p.Row("hinge", Amount(mae), bar(mae/widest))
	p.Row("the mean label", Amount(mean), bar(mean/widest))
	p.Row("repeat last label", Amount(repeat), bar(repeat/widest))
}

// valueMetrics adds those of a detector or a regression. Which says of what rows, as in "on the last".
func (p *Page) valueMetrics(which string, m model.Metrics) {
	if m.Task == solver.Detect {
		p.Heading("Alerts %s %s: %s", which, Of(m.Rows, "row"), Share(m.AlertRate))
		return
	}
	p.Heading("Mean absolute error %s %s", which, Of(m.Rows, "row"))
	p.Errors(m.MAE, m.MeanMAE, m.RepeatMAE)
	if !math.IsNaN(m.Coverage) {
		p.Line("  %s of the labels lay from low to high.", Percent(m.Coverage))
	}
}

// kindOf ends the title of a model's summary.
func kindOf(s model.Summary) string {
	return [...]string{solver.Classify: Of(len(s.Classes), "class"), solver.Detect: "a detector", solver.Regress: "a regression"}[s.Task]
}

// answers adds what a model's predictions are.
func (p *Page) answers(s model.Summary) {
	switch {
	case s.Task == solver.Classify:
		p.Row("classes", List(s.Classes, mostRows))
	case s.Task == solver.Detect && math.IsInf(s.Threshold, 1):
		p.Row("flags", "nothing, since it has too few rows")
	case s.Task == solver.Detect && math.IsNaN(s.AlertRate):
		p.Row("flags", "scores above "+Number(s.Threshold, 3))
	case s.Task == solver.Detect:
		p.Row("flags", "scores above "+Number(s.Threshold, 3)+", the strangest "+Share(s.AlertRate))
	case math.IsNaN(s.Low):
		p.Row("90% interval", Unknown)
	default:
		p.Row("90% interval", "from "+Amount(-s.Low)+" below the prediction to "+Amount(s.High)+" above")
	}
}

// valueVectors is Vectors for a detector or a regression.
func (p *Page) valueVectors(s model.Summary) {
	p.Heading("Support vectors: %s", Count(s.SupportVectors))
	if outside := s.Pairs[0].AtBound; outside >= 0 {
		edge := "the boundary"
		if s.Task == solver.Regress {
			edge = "the tube of ±" + Amount(s.Epsilon)
		}
		p.Row("on "+edge, Count(s.SupportVectors-outside))
		p.Row("outside it", Count(outside))
	}
}
