package columnar

import (
	"slices"
	"sort"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/hinge/hinge/arrowio/internal/refusal"
)

// AppendColumn appends all of src to dst, which has src's plain form. The first batch of
// a fixed-width column is shared, not copied, and so are such items of lists with no nulls.
func (b *Budget) AppendColumn(dst, src *Column) {
	switch {
	case dst.Len == 0 && src.Shape == Fixed:
		b.share(dst, src)
	case dst.Len == 0 && src.isFlatList():
		b.shareLists(dst, src)
	default:
		b.appendCells(dst, src, 0, src.Len)
	}
}

// isFlatList reports whether c holds lists of fixed-width items, none of them null, that start at the first.
func (c *Column) isFlatList() bool {
	if c.Len == 0 || c.Validity != nil || c.Shape != FixedList && (c.Shape != List || c.intAt(c.Offsets, 0) != 0) {
		return false
	}
	return c.Children[0].Shape == Fixed && c.Children[0].Validity == nil
}

func (b *Budget) shareLists(dst, src *Column) {
	b.charge(src.Len, CellBytes)
	items := src.Children[0]
	_, used := src.Span(0, src.Len)
	if used < 0 || used > items.Len {
		refusal.RaiseDamaged("an offset or index points outside its array")
	}
	if src.Shape == List {
		dst.Offsets = make([]byte, 4*(src.Len+1))
		for i, start := 1, 0; i <= src.Len; i++ {
			end := src.intAt(src.Offsets, i)
			if end < start {
				refusal.RaiseDamaged("an offset or index points outside its array")
			}
			le.PutUint32(dst.Offsets[4*i:], uint32(end))
			start = end
		}
	}
	dst.Len, items.Len = src.Len, used
	b.share(&dst.Children[0], &items)
}

func (b *Budget) share(dst, src *Column) {
	b.charge(src.Len, src.fixedCost())
	dst.Len, dst.Data, dst.Validity = src.Len, slices.Clip(src.Data[:src.Len*src.Width]), nil
	if src.Validity != nil {
		dst.Validity = slices.Clone(src.Validity[:BitmapBytes(src.Len)])
		if used := src.Len % 8; used > 0 {
			dst.Validity[src.Len/8] &= 1<<used - 1 // appendBits relies on spare bits being clear
		}
	}
}

// appendCells appends src's cells from lo up to hi to dst, which has src's plain
// form. It checks all that it reads, and never reads beneath a null.
func (b *Budget) appendCells(dst, src *Column, lo, hi int) {
	if lo < 0 || lo > hi || hi > src.Len {
		refusal.RaiseDamaged("an offset or index points outside its array")
	}
	for lo < hi {
		null, end := src.isNull(lo), hi
		if src.Validity != nil {
			for end = lo + 1; end < hi && src.isNull(end) == null; {
				end++
			}
		}
		if null {
			b.appendNulls(dst, end-lo)
		} else {
			b.appendValues(dst, src, lo, end)
		}
		lo = end
	}
}

func (b *Budget) appendValues(dst, src *Column, lo, hi int) {
	b.Check(hi-lo, CellBytes)
	switch src.Shape { // these are charged only for the values that they stand for
	case Dictionary:
		b.appendDictionary(dst, src, lo, hi)
		return
	case Runs:
		b.appendRuns(dst, src, lo, hi)
		return
	}
	b.charge(hi-lo, CellBytes)
	switch src.Shape {
	case Bits:
		dst.Data = appendBits(dst.Data, dst.Len, hi-lo, false)
		for i := lo; i < hi; i++ {
			bitutil.SetBitTo(dst.Data, dst.Len+i-lo, bitutil.BitIsSet(src.Data, i))
		}
	case Fixed:
		b.charge(hi-lo, src.fixedCost()-CellBytes)
		dst.Data = append(dst.Data, src.Data[lo*src.Width:hi*src.Width]...)
	case Variable, Views:
		b.appendBytes(dst, src, lo, hi)
	case List, ListViews:
		b.appendLists(dst, src, lo, hi)
	case FixedList, Struct:
		from, to := src.Span(lo, hi)
		for i := range src.Children {
			b.appendCells(&dst.Children[i], &src.Children[i], from, to)
		}
	case Union, DenseUnion:
		b.appendUnions(dst, src, lo, hi)
	}
	dst.CountCells(hi-lo, true)
}

// reserveTexts makes room in dst for count cells that have size bytes between them.
func (b *Budget) reserveTexts(dst *Column, count, size int) {
	b.charge(1, count*(textCellBytes-CellBytes)+size)
	dst.Offsets, dst.Data = slices.Grow(dst.Offsets, 4*(count+1)), slices.Grow(dst.Data, size)
}

func (b *Budget) appendBytes(dst, src *Column, lo, hi int) {
	size := 0
	for i := lo; i < hi; i++ {
		size += len(src.bytesAt(i))
	}
	b.reserveTexts(dst, hi-lo, size)
	for i := lo; i < hi; i++ {
		value := src.bytesAt(i)
		if src.text && !utf8.Valid(value) {
			refusal.RaiseDamaged("the text %.40q is not UTF-8", value)
		}
		dst.Data = append(dst.Data, value...)
		dst.EndCell(len(dst.Data))
	}
}

func (b *Budget) appendDictionary(dst, src *Column, lo, hi int) {
	values := &src.Children[0]
	if values.Shape == Variable && values.Validity == nil {
		b.appendDictionaryTexts(dst, src, lo, hi)
		return
	}
	for i := lo; i < hi; i++ {
		index := src.intAt(src.Data, i)
		b.appendCells(dst, values, index, index+1)
	}
}

// appendDictionaryTexts is a fast path for the most common dictionary, of texts with no nulls.
func (b *Budget) appendDictionaryTexts(dst, src *Column, lo, hi int) {
	b.charge(hi-lo, CellBytes)
	values, size := &src.Children[0], 0
	for i := lo; i < hi; i++ {
		index := src.intAt(src.Data, i)
		if index < 0 || index >= values.Len {
			refusal.RaiseDamaged("an index points outside its dictionary")
		}
		size += values.offset(index+1) - values.offset(index)
	}
	b.reserveTexts(dst, hi-lo, size)
	data := dst.Data
	for i := lo; i < hi; i++ {
		index := src.intAt(src.Data, i)
		data = append(data, values.Data[values.offset(index):values.offset(index+1)]...)
		dst.EndCell(len(data))
	}
	dst.Data = data
	dst.CountCells(hi-lo, true)
}

func (b *Budget) appendLists(dst, src *Column, lo, hi int) {
	items := &dst.Children[0]
	for i := lo; i < hi; i++ {
		if from, to := src.Span(i, i+1); from != to {
			b.appendCells(items, &src.Children[0], from, to)
		}
		dst.EndCell(items.Len)
	}
	if dst.Type.ID() == arrow.MAP && (items.Validity != nil || items.Children[0].Validity != nil) {
		refusal.RaiseDamaged("a map has a null key")
	}
}

func (b *Budget) appendRuns(dst, src *Column, lo, hi int) {
	ends, values := &src.Children[0], &src.Children[1]
	end := func(run int) int { return ends.intAt(ends.Data, run) }
	for run := sort.Search(ends.Len, func(run int) bool { return end(run) > lo }); lo < hi; run++ {
		if end(run) <= lo {
			refusal.RaiseDamaged("the ends of its runs do not rise")
		}
		for stop := min(end(run), hi); lo < stop; lo++ {
			spent, size := b.bytes, len(dst.Data)
			b.appendCells(dst, values, run, run+1)
			b.Check(stop-lo-1, b.bytes-spent) // refuse a long run at its start
			dst.Data = slices.Grow(dst.Data, (stop-lo-1)*(len(dst.Data)-size))
		}
	}
}

func (b *Budget) appendUnions(dst, src *Column, lo, hi int) {
	codes := src.Type.(arrow.UnionType).TypeCodes()
	for i := lo; i < hi; i++ {
		chosen, at := slices.Index(codes, int8(src.Data[i])), i
		if src.Shape == DenseUnion {
			at = src.intAt(src.Offsets, i)
		}
		b.appendCells(&dst.Children[chosen], &src.Children[chosen], at, at+1)
		for other := range dst.Children {
			if other != chosen {
				b.appendNulls(&dst.Children[other], 1)
			}
		}
		dst.Data = append(dst.Data, src.Data[i])
	}
}

func (b *Budget) appendNulls(dst *Column, count int) {
	b.charge(count, CellBytes)
	inChildren := count
	switch dst.Shape {
	case Bits:
		dst.Data = appendBits(dst.Data, dst.Len, count, false)
	case Fixed:
		b.charge(count, dst.fixedCost()-CellBytes)
		dst.Data = append(dst.Data, make([]byte, count*dst.Width)...)
	case Variable, List:
		if dst.Shape == Variable {
			b.charge(count, textCellBytes-CellBytes)
		}
		_, end := dst.Span(0, dst.Len)
		for range count {
			dst.EndCell(end)
		}
		inChildren = 0
	case FixedList:
		inChildren *= dst.Width
	case Union:
		for range count {
			dst.Data = append(dst.Data, byte(dst.Type.(arrow.UnionType).TypeCodes()[0]))
		}
	}
	for i := 0; inChildren > 0 && i < len(dst.Children); i++ {
		b.appendNulls(&dst.Children[i], inChildren)
	}
	dst.CountCells(count, false)
}
