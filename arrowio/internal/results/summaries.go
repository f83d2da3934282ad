package results

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

var microsecondsForm = columnar.FormOf(arrow.FixedWidthTypes.Timestamp_us, nil)

// Summaries returns the table of the summaries subject: a row for each class pair, or for each SVM of another task.
func Summaries(s model.Summary) columnar.Table {
	type pair = model.PairSummary
	b, classifies := listBuilder[pair]{items: s.Pairs}, s.Task == solver.Classify
	b.counts("model_version", func(p *pair) int { return int(p.Version) })
	b.Add(columnar.Field{Name: "trained_at"}, columnar.NumberColumn(microsecondsForm,
		mapSlice(s.Pairs, func(p *pair) int64 { return p.TrainedAt.UnixMicro() }),
		func(i int) bool { return s.Pairs[i].TrainedAt.IsZero() }))
	b.counts("rows_seen", func(p *pair) int { return int(p.RowsSeen) })
	b.counts("rows", func(p *pair) int { return p.Rows })
	if classifies {
		b.labels("class_a", s.LabelKind, func(p *pair) string { return p.ClassA })
		b.labels("class_b", s.LabelKind, func(p *pair) string { return p.ClassB })
	}
	b.counts("support_vectors", func(p *pair) int { return p.SupportVectors })
	if classifies {
		b.counts("on_margin", func(p *pair) int { return p.OnMargin })
		b.counts("inside_margin", func(p *pair) int { return p.InsideMargin })
		b.counts("on_boundary", func(p *pair) int { return p.OnBoundary })
		b.counts("misclassified", func(p *pair) int { return p.Misclassified })
	}
	b.counts("at_bound", func(p *pair) int { return p.AtBound })
	b.counts("vectors_added", func(p *pair) int { return p.VectorsAdded })
	b.counts("vectors_removed", func(p *pair) int { return p.VectorsRemoved })
	if classifies {
		b.floats("margin", func(p *pair) float64 { return p.Margin })
	}
	b.floats("bias", func(p *pair) float64 { return p.Bias })
	b.floats("objective", func(p *pair) float64 { return p.Objective })
	b.floats("kkt_gap", func(p *pair) float64 { return p.KKTGap })
	b.floats("duality_gap", func(p *pair) float64 { return p.DualityGap })
	b.Add(columnar.Field{Name: "converged"}, columnar.BoolColumn(len(s.Pairs), func(i int) bool { return s.Pairs[i].Converged }, nil))
	b.counts("iterations", func(p *pair) int { return p.Iterations })
	b.floats("fit_seconds", func(p *pair) float64 { return p.FitSeconds })
	addFigures(&b, s.Task)
	if len(s.Members) > 0 {
		b.texts("member", func(p *pair) string { return p.Member })
		b.floats("weight", func(p *pair) float64 { return p.Weight })
	}
	return b.Table(len(s.Pairs))
}

// addFigures adds how the whole model has done.
func addFigures(b *listBuilder[model.PairSummary], t solver.Task) {
	type pair = model.PairSummary
	switch t {
	case solver.Classify:
		b.floats("accuracy", func(p *pair) float64 { return p.Accuracy })
		b.floats("kappa", func(p *pair) float64 { return p.Kappa })
		b.floats("majority_accuracy", func(p *pair) float64 { return p.MajorityAccuracy })
		b.floats("repeat_accuracy", func(p *pair) float64 { return p.RepeatAccuracy })
	case solver.Detect:
		b.floats("threshold", func(p *pair) float64 {
			if math.IsInf(p.Whole.Threshold, 1) {
				return math.NaN()
			}
			return p.Whole.Threshold
		})
		b.floats("alert_rate", func(p *pair) float64 { return p.Whole.Metrics.AlertRate })
	case solver.Regress:
		b.floats("low", func(p *pair) float64 { return p.Whole.Low })
		b.floats("high", func(p *pair) float64 { return p.Whole.High })
		b.floats("mae", func(p *pair) float64 { return p.Whole.Metrics.MAE })
		b.floats("rmse", func(p *pair) float64 { return p.Whole.Metrics.RMSE })
		b.floats("coverage", func(p *pair) float64 { return p.Whole.Metrics.Coverage })
		b.floats("mean_mae", func(p *pair) float64 { return p.Whole.Metrics.MeanMAE })
		b.floats("repeat_mae", func(p *pair) float64 { return p.Whole.Metrics.RepeatMAE })
	}
}
