package columnar

import (
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/model"
)

// vector is a struct of indices and values, perhaps with the type and size that Spark adds.
type vector struct {
	*Column
	kind, size, indices, values *Column
}

// sparkDense is the type of a vector whose values are all written out.
const sparkDense = 1

func (f *Form) isVector() bool {
	fields, ok := f.Type.(*arrow.StructType)
	if !ok || len(f.ChildForms) > 4 {
		return false
	}
	isWhole := func(f *Form) bool { return f.Shape == Nulls || arrow.IsInteger(f.Type.ID()) }
	isList := func(f *Form) bool { return f.isEmbedding() && len(f.ChildForms[0].ChildForms) == 0 }
	var indices, values bool
	for i, child := range f.ChildForms {
		switch name := fields.Field(i).Name; {
		case name == "indices" && (child.Shape == Nulls || isList(child) && isWhole(child.ChildForms[0])):
			indices = true
		case name == "values" && isList(child):
			values = true
		case name != "type" && name != "size" || !isWhole(child):
			return false
		}
	}
	return indices && values
}

func (c *Column) vector() vector {
	member := func(name string) *Column {
		if i, found := c.Type.(*arrow.StructType).FieldIdx(name); found {
			return &c.Children[i]
		}
		return nil
	}
	return vector{c, member("type"), member("size"), member("indices"), member("values")}
}

func (c *Column) wholeAt(i int) int {
	if c.isNull(i) {
		return -1
	}
	return c.intAt(c.Data, i)
}

func (v vector) isDense(row int) bool {
	return v.indices.isNull(row) || v.kind != nil && v.kind.wholeAt(row) == sparkDense
}

// measure returns how long a row is as a list, or else what is wrong with it.
func (v vector) measure(row, maxWidth int) (width int, flaw string) {
	const tooWide = "wider than limits.features"
	from, to := v.values.Span(row, row+1)
	if v.isDense(row) {
		if to-from > maxWidth {
			return 0, tooWide
		}
		return to - from, ""
	}
	first, end := v.indices.Span(row, row+1)
	if end-first != to-from {
		return 0, "whose indices and values differ in number"
	}
	for i := first; i < end; i++ {
		index := v.indices.Children[0].wholeAt(i)
		if index < 0 {
			return 0, "with a negative or null index"
		}
		width = max(width, min(index, maxWidth)+1)
	}
	if v.size != nil {
		if v.size.wholeAt(row) < width {
			return 0, "whose size is null or below an index"
		}
		width = v.size.wholeAt(row)
	}
	if width > maxWidth {
		return 0, tooWide
	}
	return width, ""
}

// readVectors spreads vectors out into lists. Those with no size go on with zeros, as the rows of
// a LIBSVM file do. The column may be unused, so one that does not fit is of kind Other, and no error.
func (c *Column) readVectors(out *model.Column, lo, hi int, spare *Spare) {
	v, rows := c.vector(), hi-lo
	widths, votes := make([]int, rows), map[int]int{}
	width, faults, lastFlaw := 0, 0, ""
	for i := range rows {
		if c.isNull(lo + i) {
			continue
		}
		n, flaw := v.measure(lo+i, spare.features)
		if flaw != "" {
			widths[i], faults, lastFlaw = -1, faults+1, flaw
			continue
		}
		widths[i] = n
		votes[n]++
		if n > 0 && (width == 0 || v.size == nil && n > width || v.size != nil && votes[n] > votes[width]) {
			width = n
		}
	}
	switch {
	case len(votes) == 0 && faults > 0:
		out.Kind, out.Type = model.Other, "vector "+lastFlaw
		return
	case len(votes) == 0 || width == 0 && v.size != nil:
		out.Kind, out.Null = model.Empty, slices.Repeat([]bool{true}, rows)
		return
	}
	width = max(width, 1)
	if !spare.take(rows*width*CellBytes + faults*faultBytes) {
		out.Kind, out.Type = model.Other, "vector too large for limits.decoded_bytes"
		return
	}
	out.Kind, out.Width, out.Floats = model.List, width, make([]float64, rows*width)
	out.Sparse, out.FromZero = v.size == nil, v.size == nil
	items, start, end := v.values.items(lo, hi)
	values := items.floats(start, end)
	for i := range rows {
		row, list, flaw := lo+i, out.Floats[i*width:][:width], ""
		from, to := v.values.Span(row, row+1)
		switch {
		case c.isNull(row):
		case widths[i] < 0:
			_, flaw = v.measure(row, spare.features)
		case v.size != nil && widths[i] != width:
			flaw = "of another size than in the rows around it"
		case v.isDense(row):
			copy(list, values[from-start:to-start])
			continue
		default:
			first, _ := v.indices.Span(row, row+1)
			for j, value := range values[from-start : to-start] {
				list[v.indices.Children[0].wholeAt(first+j)] += value // a repeated index adds up, as in SciPy
			}
			continue
		}
		for j := range list {
			list[j] = math.NaN()
		}
		if flaw != "" {
			addFault(out, i, "it is a vector "+flaw)
		}
	}
}
