package results

import (
	"cmp"
	"math"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Vectors returns the table of the vectors subject: a row for each of v.List.
func Vectors(v model.Vectors) columnar.Table {
	type vector = model.Vector
	n := len(v.List)
	b := listBuilder[vector]{items: v.List}
	b.counts("model_version", func(*vector) int { return int(v.Version) })
	b.Add(columnar.Field{Name: cmp.Or(v.IDs.Name, "id"), Optional: true}, columnar.FromColumn(&v.IDs, n))
	switch v.Task {
	case solver.Classify:
		b.labels("label", v.LabelKind, func(v *vector) string { return v.Label })
		b.labels("class_a", v.LabelKind, func(v *vector) string { return v.ClassA })
		b.labels("class_b", v.LabelKind, func(v *vector) string { return v.ClassB })
		b.floats("alpha", func(v *vector) float64 { return v.Alpha })
		b.floats("slack", func(v *vector) float64 { return v.Slack })
		b.floats("distance", func(v *vector) float64 { return v.Distance })
	case solver.Detect:
		b.floats("alpha", func(v *vector) float64 { return v.Alpha })
		b.floats("score", func(v *vector) float64 { return v.Slack })
	case solver.Regress:
		b.floats("label", func(v *vector) float64 { return numberOrNaN(v.Label) })
		b.floats("alpha", func(v *vector) float64 { return v.Alpha })
		b.floats("slack", func(v *vector) float64 { return v.Slack })
	}
	b.texts("region", func(v *vector) string { return v.Region.String() })
	b.Add(columnar.Field{Name: "features", Optional: true}, structColumn(columnar.FromRows(v.Features), n))
	if v.Pooled {
		b.texts("member", func(v *vector) string { return v.Member })
	}
	return b.Table(n)
}

func numberOrNaN(label string) float64 {
	if number, err := strconv.ParseFloat(label, 64); err == nil {
		return number
	}
	return math.NaN()
}

func structColumn(t columnar.Table, n int) columnar.Column {
	if len(t.Fields) == 0 { // not every reader takes a struct of nothing
		return columnar.Column{Form: columnar.NullForm, Len: n}
	}
	fields := mapSlice(t.Fields, func(f *columnar.Field) arrow.Field { return arrow.Field{Name: f.Name, Type: f.Type} })
	return columnar.Column{Form: columnar.FormOf(arrow.StructOf(fields...), nil).Plain, Len: n, Children: t.Columns}
}
