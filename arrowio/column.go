package arrowio

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow/bitutil"
)

// column is an Arrow array: n cells in the buffers that its shape calls for.
// One that was just loaded from a message may lie about anything. One of a
// plain form, in a Table, is sound.
type column struct {
	*form
	n        int
	validity []byte // a bit a cell; nil when none is null
	offsets  []byte
	data     []byte
	heaps    [][]byte
	cells    []column // the children
}

// emptyColumn returns a column of a plain form, to add cells to.
func emptyColumn(f *form) column {
	c := column{form: f}
	for _, child := range f.children {
		c.cells = append(c.cells, emptyColumn(child))
	}
	return c
}

func (c *column) isNull(i int) bool {
	return c.shape == nulls || c.validity != nil && bitutil.BitIsNotSet(c.validity, i)
}

// intAt returns the i-th number of a buffer whose numbers have the form's width.
func (f *form) intAt(buffer []byte, i int) int {
	var v int64
	switch f.width {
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
		v &= 1<<(8*f.width) - 1
	}
	return int(v)
}

// offset returns where cell i of a plain varying or list column starts.
func (c *column) offset(i int) int { return int(le.Uint32(c.offsets[4*i:])) }

// span returns where the cells from lo up to hi lie in the data of a varying
// column, or else in the children.
func (c *column) span(lo, hi int) (from, to int) {
	switch {
	case lo == hi:
		return 0, 0
	case c.shape == varying || c.shape == list:
		return c.intAt(c.offsets, lo), c.intAt(c.offsets, hi)
	case c.shape == listViews: // one cell at a time
		from = c.intAt(c.offsets, lo)
		return from, from + c.intAt(c.data, lo)
	case c.shape == fixedList:
		return lo * c.width, hi * c.width
	}
	return lo, hi
}

// bytesAt returns a cell of a varying or views column.
func (c *column) bytesAt(i int) []byte {
	if c.shape == varying {
		from, to := c.span(i, i+1)
		return c.data[from:to]
	}
	view := c.offsets[16*i : 16*i+16]
	size := int(le.Uint32(view))
	if size <= 12 {
		return view[4 : 4+size]
	}
	return c.heaps[le.Uint32(view[8:])][le.Uint32(view[12:]):][:size]
}

// added counts cells whose values are already in place.
func (c *column) added(count int, valid bool) {
	if c.validity == nil && !valid {
		c.validity = appendBits([]byte{}, 0, c.n, true)
	}
	if c.validity != nil {
		c.validity = appendBits(c.validity, c.n, count, valid)
	}
	c.n += count
}

// endCell records where a cell of a varying or list column ends.
func (c *column) endCell(end int) {
	if end > math.MaxInt32 {
		refuse(codeTooLarge, "a column decodes to more than 2 GiB; send smaller batches")
	}
	if len(c.offsets) == 0 {
		c.offsets = append(c.offsets, 0, 0, 0, 0)
	}
	c.offsets = le.AppendUint32(c.offsets, uint32(end))
}

// appendBits adds count bits to a bitmap that holds n.
func appendBits(bitmap []byte, n, count int, on bool) []byte {
	bitmap = append(bitmap, make([]byte, bitmapBytes(n+count)-len(bitmap))...)
	if on {
		bitutil.SetBitsTo(bitmap, int64(n), int64(count), true)
	}
	return bitmap
}

func bitmapBytes(n int) int { return (n + 7) / 8 }
