package sparse

import (
	"math/bits"
	"math/rand/v2"
)

// Table numbers ids from 0, in the order in which it is given them. It is several
// times quicker than a map, and its zero value is empty.
type Table struct {
	IDs   []int64 // by number
	cells []cell  // a power of two of them, at most half in use
}

type cell struct {
	id     int64
	number int32 // from 1; 0 in a vacant cell
}

// goldenRatio, times 2^64, spreads the numbers that it multiplies.
const goldenRatio = 0x9e3779b97f4a7c15

// salt keeps chosen ids from all landing in one cell. No result depends on it.
var salt = rand.Uint64()

// home is where the search for an id begins. Homes keep their order as a Table grows.
func (t *Table) home(id int64) uint64 {
	high, low := bits.Mul64(uint64(id)^salt, goldenRatio)
	at, _ := bits.Mul64((high^low)*goldenRatio, uint64(len(t.cells)))
	return at
}

// find returns the cell that has an id, or would.
func (t *Table) find(id int64) *cell {
	for at, mask := t.home(id), uint64(len(t.cells)-1); ; at++ {
		if c := &t.cells[at&mask]; c.id == id || c.number == 0 {
			return c
		}
	}
}

// minFetchedCells is the size from which a Table outgrows the processor's nearer caches.
const minFetchedCells = 1 << 15

// Fetch reads the homes of some entries' ids with no branch between them, so that the processor waits for
// their memory all at once. Its result only keeps the compiler from dropping the reads.
//
//go:noinline
func (t *Table) Fetch(entries []float64) (numbers int32) {
	for k := 0; k < len(entries) && len(t.cells) >= minFetchedCells; k += 2 {
		numbers |= t.cells[t.home(int64(entries[k]))].number
	}
	return numbers
}

// reset empties it for at most so many ids. It makes room for a few at once, and keeps the room that it has unless that is far too much.
func (t *Table) reset(most int) {
	const few = 1 << 13
	if len(t.cells) > 16*max(most, few) {
		*t = Table{}
	}
	t.IDs = t.IDs[:0]
	if clear(t.cells); len(t.cells) < 2*min(most, few) {
		t.grow(min(most, few))
	}
}

// Number returns an id's number, or −1.
func (t *Table) Number(id int64) int {
	if t.cells == nil {
		return -1
	}
	return int(t.find(id).number) - 1
}

// Add returns an id's number, which is the next if it had none.
func (t *Table) Add(id int64) int {
	if 2*len(t.IDs) >= len(t.cells) {
		t.grow(2 * len(t.IDs))
	}
	c := t.find(id)
	if c.number == 0 {
		t.IDs = append(t.IDs, id)
		*c = cell{id, int32(len(t.IDs))}
	}
	return int(c.number) - 1
}

// NewTable numbers ids that all differ, and keeps their slice.
func NewTable(ids []int64) Table {
	t := Table{IDs: ids}
	t.grow(len(ids) + 1)
	for number, id := range ids {
		*t.find(id) = cell{id, int32(number + 1)}
	}
	return t
}

// grow makes room for so many ids.
func (t *Table) grow(ids int) {
	old := t.cells
	t.cells = make([]cell, 1<<bits.Len(uint(2*max(ids, 8)-1)))
	for _, c := range old {
		if c.number != 0 {
			*t.find(c.id) = c
		}
	}
}
