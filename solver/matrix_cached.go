package solver

import "github.com/hinge/hinge/internal/compute/gram"

// These say which rows of K a matrix of dense rows keeps, and use them.

const (
	// wideCost is the cost of a line of kernel values above which memory is quicker than arithmetic.
	wideCost = 80
	// keepAllCost is the cost of a line above which even rows at a bound, which seldom move, are kept.
	keepAllCost = 4 * wideCost
	// fewTerms are quicker as whole rows than as a sum, which has a set-up for each term and each panel.
	fewTerms = 3
)

func (m *matrix[T]) wide() bool { return m.records.Cost() > wideCost }

// keepsRows holds for narrow rows too while they come one or two at a time, as the same few free vectors then move again and again.
func (m *matrix[T]) keepsRows() bool { return m.wide() || m.smallSlide }

func (m *matrix[T]) fillRows(d *dual, rows [][]T, slots []int32) {
	if len(slots) > fewTerms {
		gram.Fill(rows, &m.panels, &m.records, slots, d.workers)
		return
	}
	for j, row := range rows {
		gram.Row(row, &m.panels, &m.records, (*[1]int32)(slots[j:]))
	}
}

func (m *matrix[T]) dropRows(slots []int32) { m.cache.drop(slots) }

// addCachedRows does addRows for the terms whose rows are cached or worth caching, and returns the others.
func (m *matrix[T]) addCachedRows(d *dual, t terms) (others terms) {
	keepAll := m.records.Cost() > keepAllCost
	m.cache.admit(d, t.slots, func(slot int32) bool { return keepAll && d.beta[slot] != 0 || d.freedom[slot] == free })
	return m.cache.addRows(d, t)
}

// beginSlide keeps the rows that suit a slide in which so many arrive.
func (m *matrix[T]) beginSlide(d *dual, arriving int) {
	if m.smallSlide = arriving <= fewTerms; !m.keepsRows() {
		m.cache = rowCache[T]{ops: m.cache.ops, fill: m.cache.fill}
	}
	wide := m.wide()
	m.cache.lengthen(d, arriving, func(slot int32) bool { return d.freedom[slot] == free || wide && d.beta[slot] != 0 })
}

// extendCachedRows gives the cached rows their columns for the added slots. As
// it has those values at hand, it adds the cached rows' share of −Kβ to sums,
// and returns the rest of support.
func (m *matrix[T]) extendCachedRows(d *dual, sums []float64, added *gram.Panels[T], slots []int32, support terms) (rest terms) {
	c, ops := &m.cache, m.codec.Ops
	if len(c.slots) == 0 {
		return support
	}
	gram.EachTile(added, &m.records, c.slots, d.workers, func(k, first int, tile []T) {
		for j, cached := range c.slots[first:][:len(tile)/ops.Lanes] {
			line, row := tile[j*ops.Lanes:][:ops.Lanes], c.row(cached)
			ops.AddScaled(sums[k:], line, -d.beta[cached])
			for lane, slot := range slots[k:min(k+ops.Lanes, len(slots))] {
				row[slot] = line[lane]
			}
		}
	})
	for j, slot := range support.slots {
		if c.row(slot) == nil {
			rest.add(slot, support.coef[j])
		}
	}
	return rest
}
