package arrowio

import (
	"cmp"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/model"
)

// Summaries returns the table of the summaries subject: a row for each class pair.
func Summaries(s model.Summary) *Table {
	type pair = model.PairSummary
	b := listBuilder[pair]{items: s.Pairs}
	b.counts("model_version", func(p *pair) int { return int(p.Version) })
	b.add(field{name: "trained_at"}, numberColumn(microsecondsForm,
		each(s.Pairs, func(p *pair) int64 { return p.TrainedAt.UnixMicro() }),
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
	b.add(field{name: "converged"}, boolColumn(len(s.Pairs), func(i int) bool { return s.Pairs[i].Converged }, nil))
	b.counts("iterations", func(p *pair) int { return p.Iterations })
	b.floats("fit_seconds", func(p *pair) float64 { return p.FitSeconds })
	b.floats("accuracy", func(p *pair) float64 { return p.Accuracy })
	b.floats("kappa", func(p *pair) float64 { return p.Kappa })
	b.floats("majority_accuracy", func(p *pair) float64 { return p.MajorityAccuracy })
	b.floats("repeat_accuracy", func(p *pair) float64 { return p.RepeatAccuracy })
	return b.table(len(s.Pairs))
}

// Vectors returns the table of the vectors subject: a row for each of v.List.
func Vectors(v model.Vectors) *Table {
	type vector = model.Vector
	n := len(v.List)
	b := listBuilder[vector]{items: v.List}
	b.counts("model_version", func(*vector) int { return int(v.Version) })
	b.add(field{name: cmp.Or(v.IDs.Name, "id"), spare: true}, columnOf(&v.IDs, n))
	b.labels("label", v.LabelKind, func(v *vector) string { return v.Label })
	b.labels("class_a", v.LabelKind, func(v *vector) string { return v.ClassA })
	b.labels("class_b", v.LabelKind, func(v *vector) string { return v.ClassB })
	b.floats("alpha", func(v *vector) float64 { return v.Alpha })
	b.floats("slack", func(v *vector) float64 { return v.Slack })
	b.floats("distance", func(v *vector) float64 { return v.Distance })
	b.texts("region", func(v *vector) string { return v.Region.String() })
	b.add(field{name: "features", spare: true}, structColumn(FromRows(v.Features), n))
	return b.table(n)
}

func structColumn(t *Table, n int) column {
	if len(t.fields) == 0 { // not every reader takes a struct of nothing
		return column{form: nullForm, n: n}
	}
	fields := each(t.fields, func(f *field) arrow.Field { return arrow.Field{Name: f.name, Type: f.dt} })
	return column{form: formOf(arrow.StructOf(fields...), nil).plain, n: n, cells: t.columns}
}

// Reject is input that could not be used, or that was lost before it was read.
// A field left empty is null in the output.
type Reject struct {
	Subject  string
	Stream   string
	Sequence uint64
	Rows     []int // positions in the message, from 0; none if it is rejected whole
	Code     string
	Reason   string
	Payload  []byte // the message as it came
}

// maxRejectText bounds each text of a reject, so that the reject itself always fits.
const maxRejectText = 1000

// Rejected returns the table of the rejected subject: a row for each reject.
func Rejected(rejects ...Reject) *Table {
	b := listBuilder[Reject]{items: rejects}
	b.texts("subject", func(r *Reject) string { return clip(r.Subject, maxRejectText) })
	b.texts("stream", func(r *Reject) string { return clip(r.Stream, maxRejectText) })
	b.counts("sequence", func(r *Reject) int { return cmp.Or(int(r.Sequence), -1) })

	rows, payloads := emptyColumn(positionsForm), emptyColumn(binaryForm)
	var positions []int64
	for _, r := range rejects {
		positions = append(positions, each(r.Rows, func(row *int) int64 { return int64(*row) })...)
		rows.endCell(len(positions))
		rows.added(1, len(r.Rows) > 0)
		payloads.data = append(payloads.data, r.Payload...)
		payloads.endCell(len(payloads.data))
		payloads.added(1, r.Payload != nil)
	}
	rows.cells[0] = numberColumn(intForm, positions, nil)

	b.add(field{name: "rows", spare: true}, rows)
	b.texts("code", func(r *Reject) string { return clip(r.Code, maxRejectText) })
	b.texts("reason", func(r *Reject) string { return clip(r.Reason, maxRejectText) })
	b.add(field{name: "payload", spare: true}, payloads)
	return b.table(len(rejects))
}

// listBuilder makes a Table with a row for each item.
type listBuilder[T any] struct {
	tableBuilder
	items []T
}

// counts adds an int64 column, where a negative number is null.
func (b *listBuilder[T]) counts(name string, get func(*T) int) {
	values := each(b.items, func(item *T) int64 { return int64(get(item)) })
	b.add(field{name: name}, numberColumn(intForm, values, func(i int) bool { return values[i] < 0 }))
}

func (b *listBuilder[T]) floats(name string, get func(*T) float64) {
	b.add(field{name: name}, floatColumn(each(b.items, get)))
}

// texts adds a utf8 column, where an empty text is null.
func (b *listBuilder[T]) texts(name string, get func(*T) string) {
	values := each(b.items, get)
	b.add(field{name: name}, textColumn(values, func(i int) bool { return values[i] == "" }))
}

func (b *listBuilder[T]) labels(name string, kind model.Kind, get func(*T) string) {
	picks := make([]int, len(b.items))
	for i := range picks {
		picks[i] = i
	}
	b.add(field{name: name}, labelColumn(kind, each(b.items, get), picks))
}

func each[T, V any](items []T, get func(*T) V) []V {
	values := make([]V, len(items))
	for i := range items {
		values[i] = get(&items[i])
	}
	return values
}
