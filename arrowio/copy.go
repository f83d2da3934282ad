package arrowio

import (
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
)

// textCellBytes is the size of the string header that each text becomes.
const textCellBytes = 16

// fixedCost returns what a fixed-width cell costs, with the text that Rows may make of it.
func (f *form) fixedCost() int {
	if f.width > cellBytes || f.width == cellBytes && f.unsigned { // UUIDs, and whole numbers past int64
		return f.width + 4*textCellBytes
	}
	return cellBytes
}

// addColumn appends all of src to dst, which has src's plain form. The first batch of
// a fixed-width column is shared, not copied, and so are such items of lists with no nulls.
func (b *budget) addColumn(dst, src *column) {
	switch {
	case dst.n == 0 && src.shape == fixed:
		b.share(dst, src)
	case dst.n == 0 && src.isFlatList():
		b.shareLists(dst, src)
	default:
		b.addCells(dst, src, 0, src.n)
	}
}

// isFlatList reports whether c holds lists of fixed-width items, none of them null, that start at the first.
func (c *column) isFlatList() bool {
	if c.n == 0 || c.validity != nil || c.shape != fixedList && (c.shape != list || c.intAt(c.offsets, 0) != 0) {
		return false
	}
	return c.cells[0].shape == fixed && c.cells[0].validity == nil
}

func (b *budget) shareLists(dst, src *column) {
	b.spend(src.n, cellBytes)
	items := src.cells[0]
	_, used := src.span(0, src.n)
	if used < 0 || used > items.n {
		damaged("an offset or index points outside its array")
	}
	if src.shape == list {
		dst.offsets = make([]byte, 4*(src.n+1))
		for i, start := 1, 0; i <= src.n; i++ {
			end := src.intAt(src.offsets, i)
			if end < start {
				damaged("an offset or index points outside its array")
			}
			le.PutUint32(dst.offsets[4*i:], uint32(end))
			start = end
		}
	}
	dst.n, items.n = src.n, used
	b.share(&dst.cells[0], &items)
}

func (b *budget) share(dst, src *column) {
	b.spend(src.n, src.fixedCost())
	dst.n, dst.data, dst.validity = src.n, slices.Clip(src.data[:src.n*src.width]), nil
	if src.validity != nil {
		dst.validity = slices.Clone(src.validity[:bitmapBytes(src.n)])
		if used := src.n % 8; used > 0 {
			dst.validity[src.n/8] &= 1<<used - 1 // appendBits counts on spare bits being clear
		}
	}
}

// addCells appends src's cells from lo up to hi to dst, which has src's plain
// form. It checks all that it reads, and never reads beneath a null.
func (b *budget) addCells(dst, src *column, lo, hi int) {
	if lo < 0 || lo > hi || hi > src.n {
		damaged("an offset or index points outside its array")
	}
	for lo < hi {
		null, end := src.isNull(lo), hi
		if src.validity != nil {
			for end = lo + 1; end < hi && src.isNull(end) == null; {
				end++
			}
		}
		if null {
			b.addNulls(dst, end-lo)
		} else {
			b.addValues(dst, src, lo, end)
		}
		lo = end
	}
}

func (b *budget) addValues(dst, src *column, lo, hi int) {
	b.spend(hi-lo, cellBytes)
	switch src.shape {
	case dictionary:
		if values := &src.cells[0]; values.shape == varying && values.validity == nil {
			b.addPicked(dst, src, lo, hi)
			return
		}
		for i := lo; i < hi; i++ {
			index := src.intAt(src.data, i)
			b.addCells(dst, &src.cells[0], index, index+1)
		}
		return
	case runs:
		b.addRuns(dst, src, lo, hi)
		return
	case bits:
		dst.data = appendBits(dst.data, dst.n, hi-lo, false)
		for i := lo; i < hi; i++ {
			bitutil.SetBitTo(dst.data, dst.n+i-lo, bitutil.BitIsSet(src.data, i))
		}
	case fixed:
		b.spend(hi-lo, src.fixedCost()-cellBytes)
		dst.data = append(dst.data, src.data[lo*src.width:hi*src.width]...)
	case varying, views:
		b.addBytes(dst, src, lo, hi)
	case list, listViews:
		b.addLists(dst, src, lo, hi)
	case fixedList, structure:
		from, to := src.span(lo, hi)
		for i := range src.cells {
			b.addCells(&dst.cells[i], &src.cells[i], from, to)
		}
	case union, denseUnion:
		b.addUnions(dst, src, lo, hi)
	}
	dst.added(hi-lo, true)
}

// reserveTexts makes room in dst for count cells that have size bytes between them.
func (b *budget) reserveTexts(dst *column, count, size int) {
	b.spend(1, count*(textCellBytes-cellBytes)+size)
	dst.offsets, dst.data = slices.Grow(dst.offsets, 4*(count+1)), slices.Grow(dst.data, size)
}

func (b *budget) addBytes(dst, src *column, lo, hi int) {
	size := 0
	for i := lo; i < hi; i++ {
		size += len(src.bytesAt(i))
	}
	b.reserveTexts(dst, hi-lo, size)
	for i := lo; i < hi; i++ {
		value := src.bytesAt(i)
		if src.text && !utf8.Valid(value) {
			damaged("the text %.40q is not UTF-8", value)
		}
		dst.data = append(dst.data, value...)
		dst.endCell(len(dst.data))
	}
}

// addPicked is a short cut for the commonest dictionary, of texts with no nulls.
func (b *budget) addPicked(dst, src *column, lo, hi int) {
	values, size := &src.cells[0], 0
	for i := lo; i < hi; i++ {
		index := src.intAt(src.data, i)
		if index < 0 || index >= values.n {
			damaged("an index points outside its dictionary")
		}
		size += values.offset(index+1) - values.offset(index)
	}
	b.reserveTexts(dst, hi-lo, size)
	data := dst.data
	for i := lo; i < hi; i++ {
		index := src.intAt(src.data, i)
		data = append(data, values.data[values.offset(index):values.offset(index+1)]...)
		dst.endCell(len(data))
	}
	dst.data = data
	dst.added(hi-lo, true)
}

func (b *budget) addLists(dst, src *column, lo, hi int) {
	items := &dst.cells[0]
	for i := lo; i < hi; i++ {
		if from, to := src.span(i, i+1); from != to {
			b.addCells(items, &src.cells[0], from, to)
		}
		dst.endCell(items.n)
	}
	if dst.dt.ID() == arrow.MAP && (items.validity != nil || items.cells[0].validity != nil) {
		damaged("a map has a null key")
	}
}

func (b *budget) addRuns(dst, src *column, lo, hi int) {
	ends, values := &src.cells[0], &src.cells[1]
	end := func(run int) int { return ends.intAt(ends.data, run) }
	for run := sort.Search(ends.n, func(run int) bool { return end(run) > lo }); lo < hi; run++ {
		if end(run) <= lo {
			damaged("the ends of its runs do not rise")
		}
		for stop := min(end(run), hi); lo < stop; lo++ {
			spent, size := b.bytes, len(dst.data)
			b.addCells(dst, values, run, run+1)
			b.afford(stop-lo-1, b.bytes-spent) // refuse a long run at its start
			dst.data = slices.Grow(dst.data, (stop-lo-1)*(len(dst.data)-size))
		}
	}
}

func (b *budget) addUnions(dst, src *column, lo, hi int) {
	codes := src.dt.(arrow.UnionType).TypeCodes()
	for i := lo; i < hi; i++ {
		picked, at := slices.Index(codes, int8(src.data[i])), i
		if src.shape == denseUnion {
			at = src.intAt(src.offsets, i)
		}
		b.addCells(&dst.cells[picked], &src.cells[picked], at, at+1)
		for other := range dst.cells {
			if other != picked {
				b.addNulls(&dst.cells[other], 1)
			}
		}
		dst.data = append(dst.data, src.data[i])
	}
}

func (b *budget) addNulls(dst *column, count int) {
	b.spend(count, cellBytes)
	inChildren := count
	switch dst.shape {
	case bits:
		dst.data = appendBits(dst.data, dst.n, count, false)
	case fixed:
		b.spend(count, dst.fixedCost()-cellBytes)
		dst.data = append(dst.data, make([]byte, count*dst.width)...)
	case varying, list:
		b.spend(count, textCellBytes-cellBytes)
		_, end := dst.span(0, dst.n)
		for range count {
			dst.endCell(end)
		}
		inChildren = 0
	case fixedList:
		inChildren *= dst.width
	case union:
		for range count {
			dst.data = append(dst.data, byte(dst.dt.(arrow.UnionType).TypeCodes()[0]))
		}
	}
	for i := 0; inChildren > 0 && i < len(dst.cells); i++ {
		b.addNulls(&dst.cells[i], inChildren)
	}
	dst.added(count, false)
}
