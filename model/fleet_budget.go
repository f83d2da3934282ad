package model

import (
	"cmp"
	"math"
)

// What a key takes at rest beside its rows' values, in bytes: its structs, and for each row its id, its label, its outcome and its alpha.
const keyBytes, restingRowBytes = 5 << 10, 72

// unboundedRows is what a window that does not say how many rows it holds is expected to.
const unboundedRows = 1000

// keyBudget shares a partition's part of limits.state_bytes among its keys. It goes by the rows that
// each has been sent, and not by its window, which is only as current as the last update. So a replay agrees.
type keyBudget struct {
	room       int64
	rowBytes   int64
	capacities []int // of a key's windows; 0 if unknown
}

func (f *Fleet) keyBudget() keyBudget {
	l := f.shared
	b := keyBudget{room: l.memory.forWindow(l.waitingBytes(l.columns.schema)), rowBytes: restingRowBytes + l.columns.schema.valueBytes()}
	if d := l.widest(); d.rows.len() > 0 && d.schema.isSparse() { // a key's scalings take about as much as the cells do
		b.rowBytes += 3 * d.rows.texts / int64(d.rows.len())
	}
	for _, d := range l.data {
		b.room -= d.window.bytes(d.schema, d.features.width())
		b.capacities = append(b.capacities, capacityOf(d.window.policy))
	}
	return b
}

// demandOf estimates what a key takes after so many rows, whose ids have that length as text.
func (b keyBudget) demandOf(seen int64, idBytes int) int64 {
	rows := int64(0)
	for _, capacity := range b.capacities {
		rows += min(seen, int64(cmp.Or(capacity, unboundedRows)))
	}
	return keyBytes + rows*(b.rowBytes+int64(idBytes))
}

// maxRows returns the most that each window may keep: an equal share of the room, unless all are known to fit.
func (b keyBudget) maxRows(t *keyTable) int {
	const leastRows = 2
	known := true
	for _, capacity := range b.capacities {
		known = known && capacity > 0
	}
	if known && t.demand <= b.room {
		return math.MaxInt
	}
	each := b.room/int64(max(len(t.byName), 1)) - keyBytes
	return int(max(each/b.rowBytes/int64(len(b.capacities)), leastRows))
}
