package columnar

import (
	"fmt"
	"math"
	"slices"

	"github.com/hinge/hinge/model"
)

// isEmbedding reports whether the form is a list, or a list of lists, of numbers or booleans.
func (f *Form) isEmbedding() bool {
	if f.Shape != List && f.Shape != FixedList {
		return false
	}
	item := f.ChildForms[0]
	return item.isNumber() || item.Shape == Bits || item.Shape == Nulls || item.isEmbedding()
}

// items returns the innermost column of an embedding, and where the cells from lo up to hi lie in it.
func (c *Column) items(lo, hi int) (items *Column, from, to int) {
	for len(c.Children) > 0 {
		lo, hi = c.Span(lo, hi)
		c = &c.Children[0]
	}
	return c, lo, hi
}

// majorityLength returns the length that most of the lists have, if one does, and
// how many have another. It is Boyer and Moore's majority vote.
func (c *Column) majorityLength(lo, hi int) (length, others int) {
	if length, even := c.uniformLength(lo, hi); even {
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

// uniformLength is a fast path for the most common lists: of one level, with no nulls, and all as long.
func (c *Column) uniformLength(lo, hi int) (length int, even bool) {
	if lo == hi || c.Validity != nil || len(c.Children[0].Children) > 0 {
		return 0, false
	}
	from, to := c.Span(lo, lo+1)
	for i := lo + 1; c.Shape == List && i < hi; i++ {
		if c.offset(i+1)-c.offset(i) != to-from {
			return 0, false
		}
	}
	return to - from, true
}

func (c *Column) readLists(out *model.Column, lo, hi int) {
	width, others := c.majorityLength(lo, hi)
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
	fault := fmt.Sprintf("the list's length is not %d, as in the rows around it; if it varies, add the column to columns.ignore", width)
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
