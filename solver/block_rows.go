package solver

import (
	"cmp"
	"slices"

	"github.com/hinge/hinge/internal/cores"
	"github.com/hinge/hinge/internal/gram"
	"github.com/hinge/hinge/internal/simd"
)

// row returns row i of the block's part of K, with its ridge.
func (b *block[T]) row(i int) []T {
	if b.rows[i] == nil {
		b.fetch(i)
	}
	return b.rows[i]
}

func (b *block[T]) fetch(i int) {
	switch {
	case !b.m.wide():
		gram.Row(b.newRow(i), &b.panels, &b.m.records, (*[1]int32)(b.slots[i:]))
		b.finishRow(i)
	case b.m.cache.rows[b.slots[i]] != nil:
		b.gather(i)
	default:
		b.computeLikely(i)
	}
}

func (b *block[T]) newRow(i int) []T {
	b.rows[i] = b.arena.take(len(b.v))
	return b.rows[i]
}

func (b *block[T]) finishRow(i int) {
	clear(b.rows[i][len(b.slots):])
	b.rows[i][i] = b.diagonal[i]
}

// gather copies row i out of the cache, and with it those of the free vectors, which are sure to be wanted.
func (b *block[T]) gather(i int) {
	wanted := []int{i}
	if !b.gathered {
		b.gathered = true
		for k, slot := range b.slots {
			if k != i && b.rows[k] == nil && b.d.freedom[slot] == free && b.m.cache.rows[slot] != nil {
				wanted = append(wanted, k)
			}
		}
	}
	for _, k := range wanted {
		b.newRow(k)
	}
	cores.Split(len(wanted), 4*len(b.slots), b.d.workers, func(from, to int) {
		for _, k := range wanted[from:to] {
			row, full := b.rows[k][:len(b.slots)], b.m.cache.rows[b.slots[k]].values
			for column, slot := range b.slots {
				row[column] = full[slot]
			}
			b.finishRow(k)
		}
	})
}

// computeLikely computes row i of wide data. One row alone would wait on memory,
// so the rest of a panel is filled with the rows likeliest to be touched next.
func (b *block[T]) computeLikely(i int) {
	lanes := b.m.codec.Ops.Lanes
	var rising, falling []int
	for k, slot := range b.slots {
		switch {
		case k == i || b.rows[k] != nil || b.m.cache.rows[slot] != nil:
		case b.riseBar[k] == 0:
			rising = append(rising, k)
		default:
			falling = append(falling, k)
		}
	}
	slices.SortFunc(rising, func(x, y int) int { return cmp.Compare(b.v[y], b.v[x]) })
	slices.SortFunc(falling, func(x, y int) int { return cmp.Compare(b.v[x], b.v[y]) })
	rising = rising[:min(len(rising), max(lanes/2, lanes-1-len(falling)))]
	likely := slices.Concat([]int{i}, rising, falling)
	likely = likely[:min(len(likely), lanes)]

	rows := make(Rows, len(likely))
	for lane, k := range likely {
		rows[lane] = b.d.rows[b.slots[k]]
		b.newRow(k)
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
		b.finishRow(k)
	}
}

// arena hands out rows from pages that it reuses from block to block.
type arena[T simd.Float] struct {
	pages      [][]T
	page, used int
}

const arenaPage = 16 * maxBlock

func (a *arena[T]) reset() { a.page, a.used = 0, 0 }

func (a *arena[T]) take(n int) []T {
	if a.used+n > arenaPage {
		a.page, a.used = a.page+1, 0
	}
	if a.page == len(a.pages) {
		a.pages = append(a.pages, make([]T, arenaPage))
	}
	a.used += n
	return a.pages[a.page][a.used-n : a.used]
}
