package solver

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/simd"
)

// rowCache keeps rows of K from round to round and from slide to slide. Free
// vectors move in every round, so theirs are the rows most worth keeping.
type rowCache[T simd.Float] struct {
	rows  map[int32]*cachedRow[T]
	spare [][]T
	slide int
}

type cachedRow[T simd.Float] struct {
	values   []T
	lastUsed int // the last slide that read it
}

const (
	// wideCost is the cost of a line of kernel values above which memory is quicker than arithmetic.
	wideCost = 80
	// maxIdleSlides is how long a row is kept unused. Each slide must compute its new columns.
	maxIdleSlides = 4
	// keepAllCost is the cost of a line above which even rows at a bound, which seldom move, are kept.
	keepAllCost = 4 * wideCost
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
)

func (m *matrix[T]) wide() bool { return m.records.Cost() > wideCost }

func (m *matrix[T]) dropRows(slots []int32) { m.cache.dropAll(slots) }

func (c *rowCache[T]) dropAll(slots []int32) {
	for _, slot := range slots {
		c.drop(slot)
	}
}

func (c *rowCache[T]) drop(slot int32) {
	if row := c.rows[slot]; row != nil {
		c.spare = append(c.spare, row.values)
		delete(c.rows, slot)
	}
}

// slots lists the cached rows in order, so that results do not depend on the map's order.
func (c *rowCache[T]) slots() []int32 {
	slots := make([]int32, 0, len(c.rows))
	for slot := range c.rows {
		slots = append(slots, slot)
	}
	slices.Sort(slots)
	return slots
}

// capacity is how many rows fit in the cache.
func (c *rowCache[T]) capacity(d *dual) int {
	return d.precision.cacheBytes / (rowCapacity(d) * int(unsafe.Sizeof(T(0))))
}

func rowCapacity(d *dual) int { return len(d.v) + len(d.v)/rowGrowthDivisor }

// evict drops the least recently used rows until at most keep are left. Those of
// free vectors go last, and only if evenFree is set.
func (c *rowCache[T]) evict(d *dual, keep int, evenFree bool) {
	if len(c.rows) <= keep {
		return
	}
	slots := c.slots()
	slices.SortStableFunc(slots, func(a, b int32) int {
		return cmp.Or(cmp.Compare(d.freedom[a]/free, d.freedom[b]/free), cmp.Compare(c.rows[a].lastUsed, c.rows[b].lastUsed))
	})
	for _, slot := range slots[:len(slots)-max(keep, 0)] {
		if evenFree || d.freedom[slot] != free {
			c.drop(slot)
		}
	}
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

// rowFiller computes the whole rows of K at these slots.
type rowFiller[T simd.Float] func(rows [][]T, slots []int32)

// admit computes and keeps the rows of those slots that are wanted, as far as there is room.
func (c *rowCache[T]) admit(d *dual, slots []int32, wanted func(slot int32) bool, fill rowFiller[T]) {
	if c.rows == nil {
		c.rows = map[int32]*cachedRow[T]{}
	}
	var fresh []int32
	for _, slot := range slots {
		if c.rows[slot] == nil && wanted(slot) {
			fresh = append(fresh, slot)
		}
	}
	capacity := c.capacity(d)
	c.evict(d, capacity-len(fresh), false)
	fresh = fresh[:max(min(len(fresh), capacity-len(c.rows)), 0)]
	for _, slot := range fresh {
		c.rows[slot] = &cachedRow[T]{values: c.spareRow(d), lastUsed: c.slide}
	}
	rows := make([][]T, len(fresh))
	cores.Split(len(fresh), allocateCost*len(d.v), d.workers, func(from, to int) {
		for j := from; j < to; j++ {
			row := c.rows[fresh[j]]
			if row.values == nil {
				row.values = make([]T, len(d.v), rowCapacity(d))
			}
			rows[j] = row.values
		}
	})
	fill(rows, fresh)
}

// addRows adds to v the terms whose rows it has, and returns the others.
func (c *rowCache[T]) addRows(d *dual, ops *simd.Ops[T], t terms) (others terms) {
	var rows []*cachedRow[T]
	var coef []float64
	for j, slot := range t.slots {
		if row := c.rows[slot]; row != nil {
			row.lastUsed = c.slide
			rows, coef = append(rows, row), append(coef, t.coef[j])
		} else {
			others.add(slot, t.coef[j])
		}
	}
	strips := max(minStripsPerWorker*d.workers, len(d.v)/stripLength)
	lines := len(d.v) / ops.Lanes
	cores.Split(strips, len(rows)*len(d.v)/strips/addsPerCycle, d.workers, func(from, to int) {
		for strip := from; strip < to; strip++ {
			start, end := strip*lines/strips*ops.Lanes, (strip+1)*lines/strips*ops.Lanes
			for j, row := range rows {
				ops.AddScaled(d.v[start:end], row.values[start:end], coef[j])
			}
		}
	})
	return others
}

// lengthen begins a slide. It returns the rows that are still worth keeping, as long as v now is, and their slots.
func (c *rowCache[T]) lengthen(d *dual) (rows [][]T, slots []int32) {
	c.slide++
	for _, slot := range c.slots() {
		if row := c.rows[slot]; d.beta[slot] == 0 && c.slide-row.lastUsed > maxIdleSlides {
			c.drop(slot)
		}
	}
	capacity := c.capacity(d)
	c.evict(d, capacity, true)
	c.spare = slices.Delete(c.spare, min(len(c.spare), capacity-len(c.rows)), len(c.spare))

	slots = c.slots()
	rows = make([][]T, len(slots))
	for j, slot := range slots {
		row := c.rows[slot]
		if cap(row.values) < len(d.v) {
			row.values = append(make([]T, 0, rowCapacity(d)), row.values...)
		}
		row.values = row.values[:len(d.v)]
		rows[j] = row.values
	}
	return rows, slots
}

// addCachedRows does addRows for the terms whose rows are cached or worth caching, and returns the others.
func (m *matrix[T]) addCachedRows(d *dual, t terms) (others terms) {
	keepAll := m.records.Cost() > keepAllCost
	m.cache.admit(d, t.slots, func(slot int32) bool { return keepAll && d.beta[slot] != 0 || d.freedom[slot] == free },
		func(rows [][]T, slots []int32) { gram.Fill(rows, &m.panels, &m.records, slots, d.workers) })
	return m.cache.addRows(d, m.codec.Ops, t)
}

// extendCachedRows gives the cached rows their columns for the added slots. As
// it has those values at hand, it adds the cached rows' share of −Kβ to sums,
// and returns the rest of support.
func (m *matrix[T]) extendCachedRows(d *dual, sums []float64, added *gram.Panels[T], slots []int32, support terms) (rest terms) {
	c, ops := &m.cache, m.codec.Ops
	if len(c.rows) == 0 {
		return support
	}
	rows, cached := c.lengthen(d)
	gram.EachTile(added, &m.records, cached, d.workers, func(k, first int, tile []T) {
		count := len(tile) / ops.Lanes
		for j, row := range rows[first : first+count] {
			line := tile[j*ops.Lanes:][:ops.Lanes]
			ops.AddScaled(sums[k:], line, -d.beta[cached[first+j]])
			for lane, slot := range slots[k:min(k+ops.Lanes, len(slots))] {
				row[slot] = line[lane]
			}
		}
	})
	for j, slot := range support.slots {
		if c.rows[slot] == nil {
			rest.add(slot, support.coef[j])
		}
	}
	return rest
}
