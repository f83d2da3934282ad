package columnar

import (
	"math"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/hinge/hinge/model"
)

// NumberColumn wraps values without copying them. null may be nil.
func NumberColumn[T int32 | int64 | float64](f *Form, values []T, null func(int) bool) Column {
	return Column{Form: f, Len: len(values), Data: arrow.GetBytes(values), Validity: validityOf(len(values), null)}
}

// BoolColumn holds n booleans. null may be nil.
func BoolColumn(n int, value, null func(int) bool) Column {
	c := Column{Form: BoolForm, Len: n, Data: make([]byte, BitmapBytes(n)), Validity: validityOf(n, null)}
	for i := range n {
		bitutil.SetBitTo(c.Data, i, value(i))
	}
	return c
}

// TextColumn holds texts, which must be valid UTF-8.
func TextColumn(texts []string, null func(int) bool) Column {
	c := Column{Form: TextForm, Len: len(texts), Offsets: make([]byte, 4, 4*(len(texts)+1)), Validity: validityOf(len(texts), null)}
	for _, text := range texts {
		c.Data = append(c.Data, text...)
		c.Offsets = le.AppendUint32(c.Offsets, uint32(len(c.Data)))
	}
	return c
}

// IndexedTextColumn holds the text that each of indices points to; a negative one is null.
func IndexedTextColumn[P int | model.RowStatus](texts []string, indices []P) Column {
	c, size := Column{Form: TextForm, Len: len(indices)}, 0
	for i, index := range indices {
		if index >= 0 {
			size += len(texts[index])
		} else {
			c.setNull(i)
		}
	}
	both := make([]byte, 4*(c.Len+1)+size)
	offsets, data, end := both[:4*(c.Len+1)], both[4*(c.Len+1):], 0
	for i, index := range indices {
		if index >= 0 {
			end += copy(data[end:], texts[index])
		}
		le.PutUint32(offsets[4*(i+1):], uint32(end))
	}
	c.Offsets, c.Data = offsets, data
	return c
}

// FloatColumn wraps values without copying them, and makes each NaN a null.
func FloatColumn(values []float64) Column {
	c := NumberColumn(FloatForm, values, nil)
	for i, v := range values {
		if math.IsNaN(v) {
			c.setNull(i)
		}
	}
	return c
}

func (c *Column) setNull(i int) {
	if c.Validity == nil {
		c.Validity = appendBits(nil, 0, c.Len, true)
	}
	c.Validity[i/8] &^= 1 << (i % 8)
}

func validityOf(n int, null func(int) bool) []byte {
	c := Column{Len: n}
	for i := 0; null != nil && i < n; i++ {
		if null(i) {
			c.setNull(i)
		}
	}
	return c.Validity
}

// NullColumn holds n nulls of a plain form.
func NullColumn(f *Form, n int) Column {
	c := EmptyColumn(f)
	unlimited().appendNulls(&c, n)
	return c
}

// Builder makes a Table column by column.
type Builder struct {
	fields  []Field
	columns []Column
}

// Add appends a column, which gives the field its form.
func (b *Builder) Add(f Field, c Column) {
	f.Name, f.Form = strings.ToValidUTF8(f.Name, "\uFFFD"), c.Form
	b.fields, b.columns = append(b.fields, f), append(b.columns, c)
}

// Table returns the columns added so far, which have so many rows.
func (b *Builder) Table(rows int) Table {
	return Table{Header: NewHeader(b.fields), Columns: b.columns, Len: rows}
}
