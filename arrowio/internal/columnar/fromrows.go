package columnar

import (
	"math"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/model"
)

// FromRows returns rows as a Table, sharing their numbers. NaN, a faulty cell
// and a column of kind Other become null.
func FromRows(rows model.Rows) Table {
	var b Builder
	for i := range rows.Columns {
		c := &rows.Columns[i]
		f := Field{Name: c.Name, Index: c.Index, member: c.Member}
		if c.Sparse && (c.Kind != model.SparseList || !c.FromZero) {
			f.Sparse = "1"
			if c.FromZero {
				f.Sparse = "0"
			}
		}
		b.Add(f, FromColumn(c, rows.Len))
	}
	return b.Table(rows.Len)
}

// FromColumn returns the first n cells of a model's column.
func FromColumn(c *model.Column, n int) Column {
	null := func(i int) bool { return c.Null != nil && c.Null[i] || c.Faults[i] != "" }
	switch c.Kind {
	case model.Int:
		return NumberColumn(IntForm, c.Ints[:n], null)
	case model.Timestamp:
		return NumberColumn(timestampForm, c.Ints[:n], null)
	case model.Float:
		return NumberColumn(FloatForm, c.Floats[:n], func(i int) bool { return null(i) || math.IsNaN(c.Floats[i]) })
	case model.Bool:
		return BoolColumn(n, func(i int) bool { return c.Ints[i] != 0 }, null)
	case model.Text:
		texts := make([]string, n)
		for i := range texts {
			texts[i] = strings.ToValidUTF8(c.Texts[i], "\uFFFD")
		}
		return TextColumn(texts, null)
	case model.List:
		width, values := c.Width, c.Floats[:n*c.Width]
		if width == 0 { // Arrow has no such type, and a sparse row goes on with zeros anyway
			width, values = 1, make([]float64, n)
		}
		f := FormOf(arrow.FixedSizeListOf(int32(width), FloatForm.Type), nil).Plain
		return Column{Form: f, Len: n, Validity: validityOf(n, null), Children: []Column{FloatColumn(values)}}
	case model.SparseList:
		return vectorColumn(c, n, null)
	}
	return Column{Form: NullForm, Len: n}
}
