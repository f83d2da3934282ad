package gram

import (
	"math"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// Chunk is the most records in a tile. It keeps a tile in the first-level
// cache, and the sums over it short enough for float32.
const Chunk = 128

// Tile sets dst to a line for each record in index: its kernel values with the rows of one panel.
func Tile[T simd.Float](dst []T, p *Panels[T], panel int, r *Records[T], index []int32) {
	values(dst[:len(index)*p.codec.Ops.Lanes], p, panel, panel+1, r, index)
}

// Row sets dst to the kernel values of one record with the rows of all panels.
func Row[T simd.Float](dst []T, p *Panels[T], r *Records[T], index *[1]int32) {
	values(dst[:p.Padded()], p, 0, p.count(), r, index[:])
}

// values computes one record against several panels, or several records against one.
func values[T simd.Float](dst []T, p *Panels[T], from, to int, r *Records[T], index []int32) {
	c := p.codec
	if c.Family == Custom {
		customValues(dst, p.rowsIn(from, to), r, index)
		return
	}
	dots := c.Ops.Dots
	if c.fixed {
		dots = c.Ops.FixedDots
	}
	dots(dst, p.data[from*p.panelLen():to*p.panelLen()], r.data, index, c.head, r.recordLen(), p.panelLen())
	switch c.Family {
	case RBF:
		if r.anyFar {
			for j, i := range index {
				if r.far(i) {
					r.recomputeFar(dst[j*c.Ops.Lanes:], p.rowsIn(from, to), i)
				}
			}
		}
		c.Ops.Exp2(dst)
	case Polynomial:
		c.Ops.Power(dst, c.Degree)
	case Sigmoid:
		c.Ops.Tanh(dst)
	}
}

// recomputeFar recomputes, from float64 differences, those exponents of a far record
// that could matter. A record that is not far needs none: the farther the other
// row lies, the smaller the kernel value that its error is a part of.
func (r *Records[T]) recomputeFar(exponents []T, rows [][]float64, record int32) {
	z, toBase2 := r.rows[record], -r.codec.Gamma*math.Log2E
	errorBound := -8 * float64(r.codec.dense+r.entryCap+2) * Epsilon[T]() * float64(r.record(record)[0])
	negligible := T(-64 - errorBound)
	for lane, x := range rows {
		if exponents[lane] < negligible {
			continue // a NaN, from an overflow, is recomputed
		}
		exponents[lane] = T(toBase2 * SquaredDistance(x, z))
	}
}

// SquaredDistance returns ‖x − z‖².
func SquaredDistance(x, z []float64) float64 {
	z = z[:len(x)]
	var s0, s1, s2, s3 float64
	f := 0
	for ; f+4 <= len(x); f += 4 {
		a, b := x[f:f+4:f+4], z[f:f+4:f+4]
		d0, d1, d2, d3 := a[0]-b[0], a[1]-b[1], a[2]-b[2], a[3]-b[3]
		s0, s1, s2, s3 = s0+d0*d0, s1+d1*d1, s2+d2*d2, s3+d3*d3
	}
	for ; f < len(x); f++ {
		s0 += (x[f] - z[f]) * (x[f] - z[f])
	}
	return s0 + s1 + s2 + s3
}

func customValues[T simd.Float](dst []T, rows [][]float64, r *Records[T], index []int32) {
	picked := make([][]float64, len(index))
	for j, i := range index {
		picked[j] = r.rows[i]
	}
	exact := make([]float64, len(picked)*len(rows))
	r.codec.Exact(exact, picked, rows)
	clear(dst)
	for j := range picked {
		for lane, k := range exact[j*len(rows):][:len(rows)] {
			dst[j*r.codec.Ops.Lanes+lane] = T(k)
		}
	}
}

// EachTile computes every row of p against the records in index, a tile at a
// time. Visit gets the first row of the tile's panel and the place in index of
// its first record. One goroutine sees all tiles of a panel, in order.
func EachTile[T simd.Float](p *Panels[T], r *Records[T], index []int32, workers int, visit func(row, first int, tile []T)) {
	if len(index) == 0 {
		return
	}
	lanes := p.codec.Ops.Lanes
	cores.Split(p.count(), len(index)*r.Cost(), workers, func(from, to int) {
		tile := scratch.Get[tileBuffer[T]]()
		defer scratch.Put(tile)
		for panel := from; panel < to; panel++ {
			for first := 0; first < len(index); first += Chunk {
				chunk := index[first:min(first+Chunk, len(index))]
				Tile(tile[:], p, panel, r, chunk)
				visit(panel*lanes, first, tile[:len(chunk)*lanes])
			}
		}
	})
}

// EachTileOfPanel is EachTile for a single panel, whose tiles it shares out among the goroutines.
func EachTileOfPanel[T simd.Float](p *Panels[T], r *Records[T], index []int32, workers int, visit func(first int, tile []T)) {
	const chunk = Chunk / 4
	cores.Split((len(index)+chunk-1)/chunk, chunk*r.Cost(), workers, func(from, to int) {
		tile := scratch.Get[tileBuffer[T]]()
		defer scratch.Put(tile)
		for first := from * chunk; first < min(to*chunk, len(index)); first += chunk {
			records := index[first:min(first+chunk, len(index))]
			Tile(tile[:], p, 0, r, records)
			visit(first, tile[:len(records)*p.codec.Ops.Lanes])
		}
	})
}

// minWideColumns is the number of dense columns from which arithmetic, not memory, limits Fill.
const minWideColumns = 64

// Fill sets rows[j], which has p.Padded() elements, to the kernel values of record index[j] with the rows of p.
func Fill[T simd.Float](rows [][]T, p *Panels[T], r *Records[T], index []int32, workers int) {
	if p.codec.dense >= minWideColumns {
		EachTile(p, r, index, workers, func(column, first int, tile []T) { scatterLines(rows[first:], column, tile, p.codec.Ops.Lanes) })
		return
	}
	// Narrow rows are limited by memory, not arithmetic, so they are written a few at a time, from end to end.
	const rowsAtOnce = 16
	cores.Split((len(index)+rowsAtOnce-1)/rowsAtOnce, rowsAtOnce*p.count()*r.Cost(), workers, func(from, to int) {
		tile := scratch.Get[tileBuffer[T]]()
		defer scratch.Put(tile)
		for first := from * rowsAtOnce; first < min(to*rowsAtOnce, len(index)); first += rowsAtOnce {
			records, lanes := index[first:min(first+rowsAtOnce, len(index))], p.codec.Ops.Lanes
			for panel := range p.count() {
				Tile(tile[:], p, panel, r, records)
				scatterLines(rows[first:], panel*lanes, tile[:len(records)*lanes], lanes)
			}
		}
	})
}

// scatterLines copies each line of a tile into its row.
func scatterLines[T simd.Float](rows [][]T, column int, tile []T, lanes int) {
	for j := 0; len(tile) > 0; j, tile = j+1, tile[lanes:] {
		copy(rows[j][column:], tile[:lanes])
	}
}

// maxLanes is the longest line of any path.
const maxLanes = 64

type tileBuffer[T simd.Float] [Chunk * maxLanes]T
