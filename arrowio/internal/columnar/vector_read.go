package columnar

import (
	"cmp"
	"slices"

	"github.com/hinge/hinge/model"
)

// readVectors reads vectors as a SparseList, or as a List if they are one already. Those with no size go on with
// zeros, as the rows of a LIBSVM file do. It charges nothing: an entry is smaller than the index and value that were charged.
func (c *Column) readVectors(out *model.Column, lo, hi, maxListWidth int) {
	v, rows := c.vectors(lo, hi), hi-lo
	null, widths := make([]bool, rows), make([]int, rows)
	for row := range rows {
		var fault string
		if null[row] = v.isNull(row); !null[row] {
			widths[row], fault = v.measure(row)
		}
		if fault != "" {
			addFault(out, row, fault)
		}
	}
	width, goesOn := v.commonWidth(widths, out.Faults)
	if !slices.Contains(null, false) || width == 0 {
		out.Kind, out.Null = model.Empty, slices.Repeat([]bool{true}, rows)
		return
	}
	out.Width, out.Sparse, out.FromZero = width, goesOn, goesOn
	if slices.Contains(null, true) {
		out.Null = null
	}
	if width <= maxListWidth && v.areDense(widths, width) {
		out.Kind, out.Floats = model.List, v.values.items
		return
	}
	entries := newEntryWriter(rows, len(v.values.items))
	for row := range rows {
		switch {
		case null[row] || out.Faults[row] != "":
		case v.isOpen(row) && widths[row] > width:
			addFault(out, row, pastOthers)
		case !goesOn && !v.isOpen(row) && widths[row] != width:
			addFault(out, row, otherSize)
		case v.isDense(row):
			entries.addDense(v.values.at(row))
		default:
			entries.add(v.indices.at(row), v.values.at(row))
		}
		entries.endRow()
	}
	out.Kind, out.Entries = model.SparseList, &entries.Entries
}

// countFromOne makes index 1 the first place of vectors that go on with zeros, unless one has the index 0.
func countFromOne(c *model.Column) {
	if !c.Sparse || slices.Contains(c.Entries.Places, 0) {
		return
	}
	for k := range c.Entries.Places {
		c.Entries.Places[k]--
	}
	c.Width, c.FromZero = max(c.Width-1, 1), false
}

// commonWidth returns the column's width, given those of its sound rows, and whether it goes on with zeros.
func (v *vectors) commonWidth(widths []int, faults map[int]string) (width int, goesOn bool) {
	if v.sizes == nil {
		return longest(widths), true
	}
	var stated, plain []int // the lengths of rows that have a size or a type, and of bare lists
	open := 0
	for row, n := range widths {
		switch {
		case v.isNull(row) || faults[row] != "":
		case v.isOpen(row):
			open++
		case v.hasSize(row) || v.types != nil && v.types[row] == sparkDense:
			stated = append(stated, n)
		default:
			plain = append(plain, n)
		}
	}
	width = commonestLength(stated)
	if open > len(stated) || width == 0 && open > 0 {
		return longest(widths), true
	}
	if width == 0 {
		width = commonestLength(plain)
	}
	if width > 0 || len(faults) == 0 {
		return width, false
	}
	// No row is sound. The column must still suit the model, or it would report a change of type instead of the faults.
	for row := range widths {
		if size, _ := v.size(row); size > 0 {
			return size, false
		}
	}
	return 1, true
}

func longest(widths []int) int {
	width := 1
	for _, n := range widths {
		width = max(width, n)
	}
	return width
}

// commonestLength passes over empty lists, which are never the right ones.
func commonestLength(lengths []int) (length int) {
	votes := map[int]int{}
	for _, n := range lengths {
		if n == 0 {
			continue
		}
		if votes[n]++; votes[n] > votes[length] {
			length = n
		}
	}
	return length
}

// areDense reports whether the values, as they lie, are a List of that width.
func (v *vectors) areDense(widths []int, width int) bool {
	for row, n := range widths {
		if n != width || !v.isDense(row) {
			return false
		}
	}
	return true
}

// entryWriter builds the entries of a SparseList row by row.
type entryWriter struct {
	model.Entries
	order []int // scratch, for sorting a row
}

func newEntryWriter(rows, values int) *entryWriter {
	return &entryWriter{Entries: model.Entries{Starts: make([]int, 1, rows+1), Places: make([]int32, 0, values), Values: make([]float64, 0, values)}}
}

func (w *entryWriter) put(place int32, value float64) {
	if value != 0 {
		w.Places, w.Values = append(w.Places, place), append(w.Values, value)
	}
}

func (w *entryWriter) endRow() { w.Starts = append(w.Starts, len(w.Values)) }

func (w *entryWriter) addDense(values []float64) {
	for place, value := range values {
		w.put(int32(place), value)
	}
}

// add takes indices in any order. A repeated one adds up, as in SciPy.
func (w *entryWriter) add(indices, values []float64) {
	order := slices.Grow(w.order[:0], len(indices))
	for i := range indices {
		order = append(order, i)
	}
	if !slices.IsSorted(indices) {
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(indices[a], indices[b]), a-b) })
	}
	for at := 0; at < len(order); {
		index, sum := indices[order[at]], 0.0
		for ; at < len(order) && indices[order[at]] == index; at++ {
			sum += values[order[at]]
		}
		w.put(int32(index), sum)
	}
	w.order = order
}
