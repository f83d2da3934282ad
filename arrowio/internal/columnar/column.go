package columnar

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/hinge/hinge/arrowio/internal/refusal"
)

var le = binary.LittleEndian

// Column is an Arrow array: Len cells in the buffers that its shape calls for.
// One that points into a message is unchecked. One in a Table is valid.
type Column struct {
	*Form
	Len      int
	Validity []byte // one bit for each cell; nil when none is null
	Offsets  []byte
	Data     []byte
	Heaps    [][]byte
	Children []Column
	Source   *Source // nil unless the column came as JSON, and its type leaves something out; a copy of the cells does not have it
}

// EmptyColumn returns a column of a plain form, to add cells to.
func EmptyColumn(f *Form) Column {
	c := Column{Form: f}
	for _, child := range f.ChildForms {
		c.Children = append(c.Children, EmptyColumn(child))
	}
	return c
}

func (c *Column) isNull(i int) bool {
	return c.Shape == Nulls || c.Validity != nil && bitutil.BitIsNotSet(c.Validity, i)
}

// Null reports whether cell i is null.
func (c *Column) Null(i int) bool { return c.isNull(i) }

// intAt returns the i-th number of a buffer whose numbers have the form's width.
func (f *Form) intAt(buffer []byte, i int) int {
	var v int64
	switch f.Width {
	case 8:
		return int(le.Uint64(buffer[8*i:]))
	case 4:
		v = int64(int32(le.Uint32(buffer[4*i:])))
	case 2:
		v = int64(int16(le.Uint16(buffer[2*i:])))
	default:
		v = int64(int8(buffer[i]))
	}
	if f.unsigned {
		v &= 1<<(8*f.Width) - 1
	}
	return int(v)
}

// offset returns where cell i of a plain Variable or List column starts.
func (c *Column) offset(i int) int { return int(le.Uint32(c.Offsets[4*i:])) }

// Span returns where the cells from lo up to hi lie in the data of a Variable
// column, or else in the children.
func (c *Column) Span(lo, hi int) (from, to int) {
	switch {
	case lo == hi:
		return 0, 0
	case c.Shape == Variable || c.Shape == List:
		return c.intAt(c.Offsets, lo), c.intAt(c.Offsets, hi)
	case c.Shape == ListViews: // one cell at a time
		from = c.intAt(c.Offsets, lo)
		return from, from + c.intAt(c.Data, lo)
	case c.Shape == FixedList:
		return lo * c.Width, hi * c.Width
	}
	return lo, hi
}

// A view is a length, then either the value itself, or a prefix, a heap and an offset into it.
const (
	viewBytes      = 16
	maxInlineBytes = 12
)

// bytesAt returns a cell of a Variable or Views column.
func (c *Column) bytesAt(i int) []byte {
	if c.Shape == Variable {
		from, to := c.Span(i, i+1)
		return c.Data[from:to]
	}
	view := c.Offsets[viewBytes*i : viewBytes*(i+1)]
	size := int(le.Uint32(view))
	if size <= maxInlineBytes {
		return view[4 : 4+size]
	}
	return c.Heaps[le.Uint32(view[8:])][le.Uint32(view[12:]):][:size]
}

// CountCells counts cells whose values are already in place.
func (c *Column) CountCells(count int, valid bool) {
	if c.Validity == nil && !valid {
		c.Validity = appendBits([]byte{}, 0, c.Len, true)
	}
	if c.Validity != nil {
		c.Validity = appendBits(c.Validity, c.Len, count, valid)
	}
	c.Len += count
}

// EndCell records where a cell of a Variable or List column ends.
func (c *Column) EndCell(end int) {
	if end > math.MaxInt32 {
		refusal.Raise(refusal.TooLarge, "a column decodes to more than 2 GiB; send smaller batches")
	}
	if len(c.Offsets) == 0 {
		c.Offsets = append(c.Offsets, 0, 0, 0, 0)
	}
	c.Offsets = le.AppendUint32(c.Offsets, uint32(end))
}

// appendBits adds count bits to a bitmap that holds n.
func appendBits(bitmap []byte, n, count int, on bool) []byte {
	bitmap = append(bitmap, make([]byte, BitmapBytes(n+count)-len(bitmap))...)
	if on {
		bitutil.SetBitsTo(bitmap, int64(n), int64(count), true)
	}
	return bitmap
}

// BitmapBytes returns the size of a bitmap of n bits.
func BitmapBytes(n int) int { return (n + 7) / 8 }
