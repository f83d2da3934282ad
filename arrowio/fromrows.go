package arrowio

import (
	"math"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/model"
)

// FromRows returns rows as a Table, sharing their numbers. NaN, a faulty cell
// and a column of kind Other become null.
func FromRows(rows model.Rows) *Table {
	var b tableBuilder
	for i := range rows.Columns {
		c := &rows.Columns[i]
		f := field{name: c.Name, index: c.Index}
		if c.Sparse {
			f.sparse = "1"
			if c.FromZero {
				f.sparse = "0"
			}
		}
		b.add(f, columnOf(c, rows.Len))
	}
	return b.table(rows.Len)
}

func columnOf(c *model.Column, n int) column {
	null := func(i int) bool { return c.Null != nil && c.Null[i] || c.Faults[i] != "" }
	switch c.Kind {
	case model.Int:
		return numberColumn(intForm, c.Ints[:n], null)
	case model.Timestamp:
		return numberColumn(timestampForm, c.Ints[:n], null)
	case model.Float:
		return numberColumn(floatForm, c.Floats[:n], func(i int) bool { return null(i) || math.IsNaN(c.Floats[i]) })
	case model.Bool:
		return boolColumn(n, func(i int) bool { return c.Ints[i] != 0 }, null)
	case model.Text:
		return textColumn(each(c.Texts[:n], func(text *string) string { return strings.ToValidUTF8(*text, "\uFFFD") }), null)
	case model.List:
		width, values := c.Width, c.Floats[:n*c.Width]
		if width == 0 { // Arrow has no such type, and a sparse row goes on with zeros anyway
			width, values = 1, make([]float64, n)
		}
		f := formOf(arrow.FixedSizeListOf(int32(width), floatForm.dt), nil).plain
		return column{form: f, n: n, validity: validityOf(n, null), cells: []column{floatColumn(values)}}
	}
	return column{form: nullForm, n: n}
}

// tableBuilder makes a Table column by column.
type tableBuilder struct {
	fields  []field
	columns []column
}

// add appends a column, which gives the field its form.
func (b *tableBuilder) add(f field, c column) {
	f.name, f.form = strings.ToValidUTF8(f.name, "\uFFFD"), c.form
	b.fields, b.columns = append(b.fields, f), append(b.columns, c)
}

func (b *tableBuilder) table(rows int) *Table {
	return &Table{header: newHeader(b.fields), columns: b.columns, rows: rows}
}
