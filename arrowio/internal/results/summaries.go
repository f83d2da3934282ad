package results

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

var microsecondsForm = columnar.FormOf(arrow.FixedWidthTypes.Timestamp_us, nil)

// Summaries returns the table of the summaries subject: a row for each class pair.
func Summaries(s model.Summary) columnar.Table {
	type pair = model.PairSummary
	b := listBuilder[pair]{items: s.Pairs}
	b.counts("model_version", func(p *pair) int { return int(p.Version) })
	b.Add(columnar.Field{Name: "trained_at"}, columnar.NumberColumn(microsecondsForm,
		mapSlice(s.Pairs, func(p *pair) int64 { return p.TrainedAt.UnixMicro() }),
		func(i int) bool { return s.Pairs[i].TrainedAt.IsZero() }))
	b.counts("rows_seen", func(p *pair) int { return int(p.RowsSeen) })
	b.counts("rows", func(p *pair) int { return p.Rows })
	b.labels("class_a", s.LabelKind, func(p *pair) string { return p.ClassA })
	b.labels("class_b", s.LabelKind, func(p *pair) string { return p.ClassB })
	b.counts("support_vectors", func(p *pair) int { return p.SupportVectors })
	b.counts("on_margin", func(p *pair) int { return p.OnMargin })
	b.counts("inside_margin", func(p *pair) int { return p.InsideMargin })
	b.counts("on_boundary", func(p *pair) int { return p.OnBoundary })
	b.counts("misclassified", func(p *pair) int { return p.Misclassified })
	b.counts("at_bound", func(p *pair) int { return p.AtBound })
	b.counts("vectors_added", func(p *pair) int { return p.VectorsAdded })
	b.counts("vectors_removed", func(p *pair) int { return p.VectorsRemoved })
	b.floats("margin", func(p *pair) float64 { return p.Margin })
	b.floats("bias", func(p *pair) float64 { return p.Bias })
	b.floats("objective", func(p *pair) float64 { return p.Objective })
	b.floats("kkt_gap", func(p *pair) float64 { return p.KKTGap })
	b.floats("duality_gap", func(p *pair) float64 { return p.DualityGap })
	b.Add(columnar.Field{Name: "converged"}, columnar.BoolColumn(len(s.Pairs), func(i int) bool { return s.Pairs[i].Converged }, nil))
	b.counts("iterations", func(p *pair) int { return p.Iterations })
	b.floats("fit_seconds", func(p *pair) float64 { return p.FitSeconds })
	b.floats("accuracy", func(p *pair) float64 { return p.Accuracy })
	b.floats("kappa", func(p *pair) float64 { return p.Kappa })
	b.floats("majority_accuracy", func(p *pair) float64 { return p.MajorityAccuracy })
	b.floats("repeat_accuracy", func(p *pair) float64 { return p.RepeatAccuracy })
	if len(s.Members) > 0 {
		b.texts("member", func(p *pair) string { return p.Member })
		b.floats("weight", func(p *pair) float64 { return p.Weight })
	}
	return b.Table(len(s.Pairs))
}
