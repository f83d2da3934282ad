package gram

import (
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

type packSpace[T simd.Float] struct {
	rows    [maxLanes][]float64
	squares [maxLanes]float64
	panel   []T
}

// maxSparseViaPanel is the most sparse columns for which rows are quicker to narrow by way of a panel.
const maxSparseViaPanel = 256

// pack makes the records of up to a panel of rows, and returns the most entries
// that one has. If that is more than entryCap, they must be made again.
func (r *Records[T]) pack(places []int32) (entries int) {
	space := scratch.Get[packSpace[T]]()
	defer scratch.Put(space)
	c, rows := r.codec, space.rows[:len(places)]
	defer clear(rows)
	for lane, i := range places {
		rows[lane] = r.rows[i]
	}
	switch {
	case c.Family == Custom: // it makes no use of squares
	case c.sparseColumns() > maxSparseViaPanel && !c.fixed:
		for lane, i := range places {
			space.squares[lane] = c.narrowToRecord(r.record(i), rows[lane])
		}
	default:
		space.panel = scratch.Resized(space.panel, c.panelLen())
		c.narrow(space.panel, space.squares[:], rows)
		for lane, i := range places {
			c.copyLane(r.record(i), space.panel[lane:])
		}
	}
	for lane, i := range places {
		squares := space.squares[lane]
		r.offsetFactor[i], r.Diagonal[i] = c.offsetFactor(squares), c.diagonal(rows[lane], squares)
		r.ErrorScale[i] = c.errorScale(squares, r.Diagonal[i], c.dense+r.entries(i))
		entries = max(entries, r.entries(i))
	}
	return entries
}

// copyLane fills a record with the row at the start of each of a panel's lines.
func (c *Codec[T]) copyLane(record, panel []T) {
	lanes := c.Ops.Lanes
	record[0] = panel[0]
	dense, at, entries := record[simd.RecordHead:][:c.head], lanes, 0
	for k := range dense {
		dense[k], at = panel[at], at+lanes
	}
	for ; at < len(panel); at += lanes {
		if v := panel[at]; v != 0 {
			c.setEntry(record, entries, at, v)
			entries++
		}
	}
	c.endEntries(record, entries)
}

// narrowToRecord returns ‖x̃‖². The Codec must not be fixed.
func (c *Codec[T]) narrowToRecord(record []T, x []float64) (squares float64) {
	x, entries := x[:len(c.Centre)], 0
	clear(record[simd.RecordHead:][:c.dense])
	for f, centre := range c.Centre {
		if x[f] == centre {
			continue
		}
		v, at := (x[f]-centre)*c.scale, int(c.lines[f])
		if line := at/c.Ops.Lanes - 1; line < c.dense {
			record[simd.RecordHead+line] = T(v)
		} else {
			c.setEntry(record, entries, at, T(v))
			entries++
		}
		squares += v * v
	}
	record[0] = T(c.offset(squares))
	c.endEntries(record, entries)
	return squares
}

// setEntry does nothing if the record has no room for it.
func (c *Codec[T]) setEntry(record []T, entry, position int, value T) {
	if at := simd.RecordHead + c.head + 2*entry; at < len(record) {
		simd.SetInteger(&record[at], position)
		record[at+1] = value
	}
}

func (c *Codec[T]) endEntries(record []T, count int) {
	simd.SetInteger(&record[1], count)
	clear(record[min(simd.RecordHead+c.head+2*count, len(record)):])
}
