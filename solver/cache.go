package solver

import (
	"cmp"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// rowCache keeps rows of K from round to round and from slide to slide. Free
// vectors move in every round, so theirs are the rows most worth keeping.
type rowCache[T simd.Float] struct {
	ops  *simd.Ops[T]
	fill func(d *dual, rows [][]T, slots []int32) // computes the whole rows at these slots

	bySlot []cachedRow[T] // it may be shorter than the slots
	slots  []int32        // of the rows that it has, in order
	spare  [][]T
	slide  int
}

type cachedRow[T simd.Float] struct {
	values   []T // nil if it is not kept
	lastUsed int // the last slide that read it
}

const (
	// A row is dropped once it has been unused for maxIdleSlides, and maxIdleRows have come. Each of those costs it a new column.
	maxIdleSlides, maxIdleRows = 4, 40
	// rowGrowthDivisor gives each row an eighth of spare capacity, so that a growing window seldom copies it.
	rowGrowthDivisor = 8
	// allocateCost is a guess at the processor cycles that each value of a new row takes, in page faults.
	allocateCost = 2
	// stripLength values of v are enough to stream the rows, and at 16 KiB stay in the first-level cache.
	stripLength = 2048
	// minStripsPerWorker lets a worker that finishes early take over a strip.
	minStripsPerWorker = 2
	// addsPerCycle is a guess at the values of a cached row that are added to v in a processor cycle.
	addsPerCycle = 2
	// rowsAtOnce bounds the memory of rows that are not kept.
	rowsAtOnce = 64
)

func always(int32) bool { return true }

// row returns a slot's, or nil.
func (c *rowCache[T]) row(slot int32) []T {
	if int(slot) < len(c.bySlot) {
		return c.bySlot[slot].values
	}
	return nil
}

// use is row for one that is kept, and counts as its use.
func (c *rowCache[T]) use(slot int32) []T {
	c.bySlot[slot].lastUsed = c.slide
	return c.bySlot[slot].values
}

func (c *rowCache[T]) drop(slots []int32) {
	had := len(c.spare)
	for _, slot := range slots {
		if row := c.row(slot); row != nil {
			c.spare, c.bySlot[slot].values = append(c.spare, row), nil
		}
	}
	if len(c.spare) > had {
		c.slots = slices.DeleteFunc(c.slots, func(slot int32) bool { return c.bySlot[slot].values == nil })
	}
}

// capacity is how many rows fit in the cache.
func (c *rowCache[T]) capacity(d *dual) int {
	return d.precision.cacheBytes / (rowCapacity(d) * int(unsafe.Sizeof(T(0))))
}

func rowCapacity(d *dual) int { return len(d.v) + len(d.v)/rowGrowthDivisor }

// evict drops the least recently used rows until at most keep are left. Those of
// free vectors go last, and only if evenFree is set.
func (c *rowCache[T]) evict(d *dual, keep int, evenFree bool) {
	if len(c.slots) <= keep {
		return
	}
	slots := slices.Clone(c.slots)
	slices.SortStableFunc(slots, func(a, b int32) int {
		return cmp.Or(cmp.Compare(d.freedom[a]/free, d.freedom[b]/free), cmp.Compare(c.bySlot[a].lastUsed, c.bySlot[b].lastUsed))
	})
	c.drop(slices.DeleteFunc(slots[:len(slots)-max(keep, 0)], func(slot int32) bool { return !evenFree && d.freedom[slot] == free }))
}

// spareRow returns nil if there is none.
func (c *rowCache[T]) spareRow(d *dual) []T {
	for len(c.spare) > 0 {
		last := len(c.spare) - 1
		row := c.spare[last]
		c.spare[last], c.spare = nil, c.spare[:last]
		if cap(row) >= len(d.v) {
			return row[:len(d.v)]
		}
	}
	return nil
}

// admit computes and keeps the rows of those slots that are wanted, as far as there is room.
func (c *rowCache[T]) admit(d *dual, slots []int32, wanted func(slot int32) bool) {
	var fresh []int32
	for _, slot := range slots {
		if c.row(slot) == nil && wanted(slot) {
			fresh = append(fresh, slot)
		}
	}
	if fresh == nil {
		return
	}
	slices.Sort(fresh)
	fresh, capacity := slices.Compact(fresh), c.capacity(d) // a slot may move twice
	c.evict(d, capacity-len(fresh), false)
	fresh = fresh[:max(min(len(fresh), capacity-len(c.slots)), 0)]
	rows, lacking := make([][]T, len(fresh)), 0
	for j := range rows {
		rows[j] = c.spareRow(d)
		lacking += oneIf(rows[j] == nil)
	}
	cores.Split(lacking, allocateCost*len(d.v), d.workers, func(from, to int) {
		for j := from; j < to; j++ {
			rows[len(rows)-1-j] = make([]T, len(d.v), rowCapacity(d))
		}
	})
	c.fill(d, rows, fresh)
	c.bySlot = append(c.bySlot, make([]cachedRow[T], len(d.rows)-len(c.bySlot))...)
	for j, slot := range fresh {
		at, _ := slices.BinarySearch(c.slots, slot)
		c.bySlot[slot], c.slots = cachedRow[T]{rows[j], c.slide}, slices.Insert(c.slots, at, slot)
	}
}

// addRows adds to v the terms whose rows it has, and returns the others.
func (c *rowCache[T]) addRows(d *dual, t terms) (others terms) {
	for j, slot := range t.slots {
		if c.row(slot) == nil {
			others.add(slot, t.coef[j])
		} else {
			c.use(slot)
		}
	}
	lanes, kept := c.ops.Lanes, len(t.slots)-len(others.slots)
	strips, lines := max(min(minStripsPerWorker*d.workers, kept/rowsAtOnce), len(d.v)/stripLength, 1), len(d.v)/lanes
	cores.Split(strips, kept*len(d.v)/strips/addsPerCycle, d.workers, func(from, to int) {
		for strip := from; strip < to; strip++ {
			start, end := strip*lines/strips*lanes, (strip+1)*lines/strips*lanes
			adder := c.ops.Adder(d.v[start:end])
			for j, slot := range t.slots {
				if row := c.row(slot); row != nil {
					adder.Add(row[start:end], t.coef[j])
				}
			}
			adder.Finish()
		}
	})
	return others
}

// eachFew shows the rows at these slots, a few at a time. It computes those that are not kept.
func (c *rowCache[T]) eachFew(d *dual, slots []int32, show func(first int, rows [][]T)) {
	space := scratch.Get[fewRowSpace[T]]()
	defer scratch.Put(space)
	for first := 0; first < len(slots); first += rowsAtOnce {
		few := slots[first:min(first+rowsAtOnce, len(slots))]
		space.values = scratch.Resized(space.values, len(few)*len(d.v))
		rows, lacking, lackingSlots := space.rows[:len(few)], space.lacking[:0], space.slots[:0]
		for j, slot := range few {
			if rows[j] = c.row(slot); rows[j] == nil {
				rows[j] = space.values[j*len(d.v):][:len(d.v)]
				lacking, lackingSlots = append(lacking, rows[j]), append(lackingSlots, slot)
			}
		}
		c.fill(d, lacking, lackingSlots)
		show(first, rows)
		clear(rows)
	}
}

type fewRowSpace[T simd.Float] struct {
	values        []T
	rows, lacking [rowsAtOnce][]T
	slots         [rowsAtOnce]int32
}

// addEachRow adds terms to v by way of their whole rows.
func (c *rowCache[T]) addEachRow(d *dual, t terms) {
	c.eachFew(d, t.slots, func(first int, rows [][]T) {
		for j, row := range rows {
			c.ops.AddScaled(d.v, row, t.coef[first+j])
		}
	})
}

// lengthen begins a slide in which so many rows arrive. It drops the rows that have long been idle and are not wanted, and makes the rest as long as v now is.
func (c *rowCache[T]) lengthen(d *dual, arriving int, wanted func(slot int32) bool) {
	c.slide++
	var idle []int32
	for _, slot := range c.slots {
		if c.slide-c.bySlot[slot].lastUsed > max(maxIdleSlides, maxIdleRows/arriving) && !wanted(slot) {
			idle = append(idle, slot)
		}
	}
	c.drop(idle)
	capacity := c.capacity(d)
	c.evict(d, capacity, true)
	c.spare = slices.Delete(c.spare, min(len(c.spare), capacity-len(c.slots)), len(c.spare))
	for _, slot := range c.slots {
		row := &c.bySlot[slot]
		if cap(row.values) < len(d.v) {
			row.values = append(make([]T, 0, rowCapacity(d)), row.values...)
		}
		if len(row.values) != len(d.v) {
			row.values = row.values[:len(d.v)]
		}
	}
}

// insertByRows sets the v of new slots to −Kβ from their whole rows of K, which are also the kept rows' new columns.
func (c *rowCache[T]) insertByRows(d *dual, slots []int32) {
	whole := len(d.beta) / c.ops.Lanes * c.ops.Lanes
	lanes, older := make([]float64, c.ops.Lanes), slices.Clone(c.slots)
	for _, slot := range slots { // a new row that is kept has all its columns
		if at, kept := slices.BinarySearch(older, slot); kept {
			older = slices.Delete(older, at, at+1)
		}
	}
	c.eachFew(d, slots, func(first int, rows [][]T) {
		added := slots[first:][:len(rows)]
		for j, row := range rows {
			clear(lanes)
			c.ops.AddProducts(lanes, row[:whole], d.beta[:whole])
			for slot := whole; slot < len(d.beta); slot++ {
				lanes[0] += float64(row[slot]) * d.beta[slot]
			}
			d.v[added[j]] = -floats.Sum(lanes)
		}
		c.setColumns(d, older, added, rows)
	})
}

// setColumns copies the rows at these slots into some kept ones, as their columns.
func (c *rowCache[T]) setColumns(d *dual, kept, slots []int32, rows [][]T) {
	cores.Split(len(kept), gatherCost*len(slots), d.workers, func(from, to int) {
		for _, older := range kept[from:to] {
			row := c.bySlot[older].values
			for j, slot := range slots {
				row[slot] = rows[j][older]
			}
		}
	})
}
