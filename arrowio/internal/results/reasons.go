package results

import (
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

// Longer names and values are cut, so that a row's reasons have a largest size.
const maxFeatureBytes, maxValueBytes = 96, 64

var reasonsForm = columnar.FormOf(arrow.ListOf(arrow.StructOf(
	arrow.Field{Name: "feature", Type: arrow.BinaryTypes.String, Nullable: true},
	arrow.Field{Name: "value", Type: arrow.BinaryTypes.String, Nullable: true},
	arrow.Field{Name: "effect", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
)), nil).Plain

// reasonsField is for up to so many in a row.
func reasonsField(most int) columnar.Field {
	const listBytes, itemBytes = 5, 2*4 + 8 + 1 // offsets, the effect and null bits
	return columnar.Field{Name: "reasons", Form: reasonsForm, MaxCellBytes: listBytes + most*(itemBytes+maxFeatureBytes+maxValueBytes)}
}

func reasonsColumn(rows [][]model.Effect) columnar.Column {
	list := columnar.Column{Form: reasonsForm}
	var features, values []string
	var sizes []float64
	for _, effects := range rows {
		for _, e := range effects {
			features = append(features, columnar.ClipText(e.Feature, maxFeatureBytes))
			values, sizes = append(values, columnar.ClipText(e.Value, maxValueBytes)), append(sizes, e.Size)
		}
		list.EndCell(len(sizes))
		list.CountCells(1, effects != nil)
	}
	list.Children = []columnar.Column{{
		Form: reasonsForm.ChildForms[0], Len: len(sizes),
		Children: []columnar.Column{columnar.TextColumn(features, nil), columnar.TextColumn(values, nil), columnar.FloatColumn(sizes)},
	}}
	return list
}
