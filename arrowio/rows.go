package arrowio

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/hinge/hinge/model"
)

const uuidBytes = 16

// Rows returns the table's values for a model. Columns of int64 and float64 are
// shared, not copied. The texts of a column share one allocation, so clone any
// that is kept for long.
func (t *Table) Rows() model.Rows {
	columns, types := make([]model.Column, len(t.fields)), t.types()
	for i := range t.fields {
		f, out := &t.fields[i], &columns[i]
		out.Name, out.Type, out.Index = f.name, types[i], f.index
		out.Sparse, out.FromZero = f.sparse != "", f.sparse == "0"
		t.columns[i].read(out, t.first, t.first+t.rows)
	}
	return model.Rows{Len: t.rows, Columns: columns}
}

// read fills in the kind and values of out from the cells lo up to hi.
func (c *column) read(out *model.Column, lo, hi int) {
	out.Null = c.nullsIn(lo, hi)
	switch id := c.dt.ID(); {
	case id == arrow.NULL:
		out.Kind = model.Empty
	case c.text:
		out.Kind, out.Texts = model.Text, c.texts(lo, hi)
	case id == arrow.FIXED_SIZE_BINARY && c.width == uuidBytes:
		out.Kind, out.Texts = model.Text, c.uuids(lo, hi)
	case id == arrow.BOOL:
		out.Kind, out.Ints = model.Bool, c.ints(lo, hi)
	case c.isNumber():
		c.readNumbers(out, lo, hi)
	case c.nanosecondsPerTick() > 0:
		out.Kind, out.Ints = model.Timestamp, c.nanoseconds(lo, hi)
	case c.isEmbedding():
		c.readLists(out, lo, hi)
	default:
		out.Kind = model.Other
	}
}

func (c *column) nullsIn(lo, hi int) []bool {
	if lo == hi || c.shape != nulls && (c.validity == nil || bitutil.CountSetBits(c.validity, lo, hi-lo) == hi-lo) {
		return nil
	}
	null := make([]bool, hi-lo)
	for i := range null {
		null[i] = c.isNull(lo + i)
	}
	return null
}

func (c *column) texts(lo, hi int) []string {
	from, to := c.span(lo, hi)
	all, texts := string(c.data[from:to]), make([]string, hi-lo)
	for i := range texts {
		texts[i] = all[c.offset(lo+i)-from : c.offset(lo+i+1)-from]
	}
	return texts
}

func (c *column) uuids(lo, hi int) []string {
	digits, texts := hex.EncodeToString(c.data[lo*uuidBytes:hi*uuidBytes]), make([]string, hi-lo)
	for i := range texts {
		d := digits[2*uuidBytes*i:]
		texts[i] = d[:8] + "-" + d[8:12] + "-" + d[12:16] + "-" + d[16:20] + "-" + d[20:32]
	}
	return texts
}

// nanosecondsPerTick returns 0 unless the form is a date, a time or a duration.
func (f *form) nanosecondsPerTick() int64 {
	switch dt := f.dt.(type) {
	case arrow.TemporalWithUnit:
		return int64(dt.TimeUnit().Multiplier())
	case *arrow.Date32Type:
		return 24 * 3600e9
	case *arrow.Date64Type:
		return 1e6
	}
	return 0
}

// nanoseconds holds times beyond the years 1677 to 2262 at those ends.
func (c *column) nanoseconds(lo, hi int) []int64 {
	tick := c.nanosecondsPerTick()
	most := math.MaxInt64 / tick
	times := slices.Clone(c.ints(lo, hi))
	for i, ticks := range times {
		times[i] = min(max(ticks, -most), most) * tick
	}
	return times
}

// isEmbedding reports whether the form is a list, or a list of lists, of numbers or booleans.
func (f *form) isEmbedding() bool {
	if f.shape != list && f.shape != fixedList {
		return false
	}
	item := f.children[0]
	return item.isNumber() || item.shape == bits || item.shape == nulls || item.isEmbedding()
}

// items returns the innermost column of an embedding, and where the cells from lo up to hi lie in it.
func (c *column) items(lo, hi int) (items *column, from, to int) {
	for len(c.cells) > 0 {
		lo, hi = c.span(lo, hi)
		c = &c.cells[0]
	}
	return c, lo, hi
}

// usualLength returns the length that most of the lists have, if one does, and
// how many have another. It is Boyer and Moore's majority vote.
func (c *column) usualLength(lo, hi int) (length, others int) {
	if length, even := c.evenLength(lo, hi); even {
		return length, 0
	}
	each := func(visit func(n int)) {
		for i := lo; i < hi; i++ {
			if _, from, to := c.items(i, i+1); !c.isNull(i) {
				visit(to - from)
			}
		}
	}
	lead := 0
	each(func(n int) {
		switch {
		case n == length:
			lead++
		case n == 0: // an empty list is never the right one
		case lead == 0 || length == 0:
			length, lead = n, 1
		default:
			lead--
		}
	})
	each(func(n int) {
		if n != length {
			others++
		}
	})
	return length, others
}

// evenLength is a short cut for the commonest lists: of one level, with no nulls, and all as long.
func (c *column) evenLength(lo, hi int) (length int, even bool) {
	if lo == hi || c.validity != nil || len(c.cells[0].cells) > 0 {
		return 0, false
	}
	from, to := c.span(lo, lo+1)
	for i := lo + 1; c.shape == list && i < hi; i++ {
		if c.offset(i+1)-c.offset(i) != to-from {
			return 0, false
		}
	}
	return to - from, true
}

func (c *column) readLists(out *model.Column, lo, hi int) {
	width, others := c.usualLength(lo, hi)
	if width == 0 {
		out.Kind, out.Null = model.Empty, slices.Repeat([]bool{true}, hi-lo)
		return
	}
	out.Kind, out.Width = model.List, width
	items, start, end := c.items(lo, hi)
	values := items.floats(start, end)
	if others == 0 && out.Null == nil {
		out.Floats = values
		return
	}
	out.Floats = slices.Repeat([]float64{math.NaN()}, (hi-lo)*width)
	if others > 0 {
		out.Faults = make(map[int]string, others)
	}
	fault := fmt.Sprintf("the list's length is not %d, as in the rows around it", width)
	for i := range hi - lo {
		switch _, from, to := c.items(lo+i, lo+i+1); {
		case c.isNull(lo + i):
		case to-from == width:
			copy(out.Floats[i*width:], values[from-start:to-start])
		default:
			out.Faults[i] = fault
		}
	}
}

// payForLists charges for what readLists will add to t: one long list among
// many nulls or short ones makes every row that long.
func (b *budget) payForLists(t *Table) {
	const faultBytes = 48
	for i := range t.columns {
		if c := &t.columns[i]; c.isEmbedding() {
			if width, others := c.usualLength(0, c.n); others > 0 || c.validity != nil {
				b.spend(c.n, width*cellBytes)
				b.spend(others, faultBytes)
			}
		}
	}
}
