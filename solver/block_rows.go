package solver

import (
	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// blockRows supplies the rows of K that a round's block touches.
type blockRows[T simd.Float] struct {
	*block[T]
	d     *dual
	m     *matrix[T]
	slots []int32

	panels gram.Panels[T]
}

// attach makes b the source of a block's rows, until detach drops its references to
// the dual. The rows of free vectors are sure to be needed, so it computes them
// up front, on all cores.
func (b *blockRows[T]) attach(to *block[T], d *dual, m *matrix[T], slots []int32) (detach func()) {
	b.block, b.d, b.m, b.slots = to, d, m, slots
	detach = func() { b.d, b.m = nil, nil }
	if m.smallSlide && m.cache.capacity(d) >= len(m.cache.slots)+len(slots) {
		to.fetch = b.fetchKept
		return detach
	}
	var freeRows []int
	for i, slot := range slots {
		if d.freedom[slot] == free && (!m.wide() || m.cache.row(slot) != nil) {
			freeRows = append(freeRows, i)
		}
	}
	if m.wide() {
		to.fetch = b.fetchWide
		b.gather(freeRows)
	} else {
		to.fetch = b.fetchNarrow
		b.panels.Reset(m.codec, pick(d.rows, slots), d.workers)
		b.compute(freeRows)
	}
	return detach
}

// fetchKept computes and keeps the whole row, which will be needed once it has moved.
func (b *blockRows[T]) fetchKept(i int) {
	c := &b.m.cache
	c.admit(b.d, b.slots[i:i+1], always)
	gather(b.newRow(i), c.use(b.slots[i]), b.slots)
	b.finishRows(i)
}

func (b *blockRows[T]) fetchNarrow(i int) {
	gram.Row(b.newRow(i), &b.panels, &b.m.records, (*[1]int32)(b.slots[i:]))
	b.finishRows(i)
}

func (b *blockRows[T]) fetchWide(i int) {
	if b.m.cache.row(b.slots[i]) != nil {
		b.gather([]int{i})
	} else {
		b.computeWithPrefetch(i)
	}
}

func (b *blockRows[T]) finishRows(wanted ...int) {
	for _, i := range wanted {
		clear(b.rows[i][len(b.slots):])
		b.rows[i][i] = b.diagonal[i]
	}
}

func (b *blockRows[T]) compute(wanted []int) {
	rows, slots := make([][]T, len(wanted)), make([]int32, len(wanted))
	for k, i := range wanted {
		rows[k], slots[k] = b.newRow(i), b.slots[i]
	}
	gram.Fill(rows, &b.panels, &b.m.records, slots, b.d.workers)
	b.finishRows(wanted...)
}

// gatherCost is a guess at the processor cycles that copying one value by index takes.
const gatherCost = 4

// gather copies rows out of the cache.
func (b *blockRows[T]) gather(wanted []int) {
	for _, i := range wanted {
		b.newRow(i)
	}
	cores.Split(len(wanted), gatherCost*len(b.slots), b.d.workers, func(from, to int) {
		for _, i := range wanted[from:to] {
			gather(b.rows[i], b.m.cache.row(b.slots[i]), b.slots)
		}
	})
	b.finishRows(wanted...)
}

func gather[T simd.Float](dst, src []T, index []int32) {
	dst = dst[:len(index)]
	for k, i := range index {
		dst[k] = src[i]
	}
}

// computeWithPrefetch computes row i of wide data. One row alone is limited by memory bandwidth,
// so the rest of a panel is filled with the rows likeliest to be touched next.
func (b *blockRows[T]) computeWithPrefetch(i int) {
	lanes := b.m.codec.Ops.Lanes
	likely := b.likeliest(i, lanes, func(k int) bool { return b.m.cache.row(b.slots[k]) == nil })
	rows := make(Rows, len(likely))
	for lane, k := range likely {
		rows[lane] = b.d.rows[b.slots[k]]
		b.newRow(int(k))
	}
	b.panels.Reset(b.m.codec, rows, 1)
	gram.EachTileOfPanel(&b.panels, &b.m.records, b.slots, b.d.workers, func(first int, tile []T) {
		for lane, k := range likely {
			row := b.rows[k][first:][:len(tile)/lanes]
			for j := range row {
				row[j] = tile[j*lanes+lane]
			}
		}
	})
	for _, k := range likely {
		b.finishRows(int(k))
	}
}

// likeliest returns row i and, up to so many in all, the rows that are lacking and likeliest to be touched next.
func (b *block[T]) likeliest(i, most int, lacking func(k int) bool) []int32 {
	c := scratch.Get[chooseSpace]()
	defer scratch.Put(c)
	c.rising.reset(most)
	c.falling.reset(most)
	for k, row := range b.rows {
		list, key := &c.falling, -float64(b.v[k]+b.fallPenalty[k])
		if b.risePenalty[k] == 0 {
			list, key = &c.rising, float64(b.v[k])
		}
		if key > list.threshold && k != i && row == nil && lacking(k) {
			list.add(key, k)
		}
	}
	likely := []int32{int32(i)}
	for _, list := range []*topK{&c.rising, &c.falling} {
		if list.size = most - len(likely); list == &c.rising {
			list.size = max(most/2, list.size-len(c.falling.entries))
		}
		if list.size > 0 {
			list.trim()
		}
		for _, entry := range list.entries[:min(list.size, len(list.entries))] {
			likely = append(likely, entry.slot)
		}
	}
	return likely
}
