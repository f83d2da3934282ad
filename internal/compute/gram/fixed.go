package gram

import (
	"math"

	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// In fixed point, each row has a unit of its own, and its values are rounded to
// 16-bit multiples of that. A register then holds twice as many, and their dot
// products are exact. So RBF is that of rows that were moved by about 1e-5 of their
// length: too inexact for a gradient, but not for most scores.

const (
	// minFixedColumns is the number of dense columns from which fixed point saves a fifth of the time or more.
	minFixedColumns = 192
	// fixedSparseCost is how many times more an entry costs than a dense value in fixed point.
	fixedSparseCost = 4
)

// NewFixedCodec returns a Codec that keeps dense columns in fixed point, or nil if that would not pay.
func NewFixedCodec(form Form, rows [][]float64) *Codec[float32] {
	if form.Family != RBF || len(rows[0]) < minFixedColumns || simd.For[float32]().FixedDots == nil {
		return nil
	}
	_, mixed := layouts(rows, form.Family, 1.0/fixedSparseCost)
	if mixed.dense < minFixedColumns {
		return nil
	}
	padded := (mixed.dense + simd.FixedStep - 1) / simd.FixedStep * simd.FixedStep
	c := newCodec[float32](form, mixed, padded)
	c.fixed, c.head = true, 1+padded/2
	return c
}

// negligibleSquares is the ‖x̃‖² past which a row's kernel values are negligible, but for those with far rows.
const negligibleSquares = 1e4

type fixedSpace[T simd.Float] struct {
	panel  []T // before rounding
	growth [maxLanes]T
}

func (c *Codec[T]) narrowFixed(panel []T, squares []float64, rows [][]float64) {
	space := scratch.Get[fixedSpace[T]]()
	defer scratch.Put(space)
	lanes, padded := c.Ops.Lanes, 2*(c.head-1)
	space.panel = scratch.Resized(space.panel, (1+padded+c.sparseColumns())*lanes)
	dense, sparse := space.panel[lanes:][:padded*lanes], space.panel[(1+padded)*lanes:]
	clear(dense[c.dense*lanes:])
	c.Ops.Narrow(space.panel, squares, rows, c.Centre, c.lines, c.scale)
	c.Ops.ToFixed(panel[lanes:], dense, space.growth[:])
	copy(panel[(1+c.head)*lanes:], sparse)
	for lane := range rows {
		// The offset is that of the rounded row, so that the errors are those of a small move.
		panel[lane] = T(c.offset(squares[lane] + float64(space.growth[lane])))
		if !(squares[lane] < negligibleSquares) {
			panel[lane], panel[lanes+lane] = T(math.Inf(-1)), 0
		}
	}
}

// unit returns that of a row, or 0 if the rows are not in fixed point.
func (r *Records[T]) unit(i int) T {
	if !r.codec.fixed {
		return 0
	}
	return r.record(int32(i))[simd.RecordHead]
}

// unit is like that of Records, for a row of the first panel.
func (p *Panels[T]) unit(lane int) T {
	if !p.codec.fixed {
		return 0
	}
	return p.data[p.codec.Ops.Lanes+lane]
}

// fixedNoise estimates the error that rounding to fixed point leaves in each sum,
// at a row whose unit is the largest of any record.
//
// Moving a vector by δ changes a kernel value by at most steepest·δ. Moving the row
// changes the sum by at most ‖w‖·√ln2·δ, and ‖w‖² is at most Σα in a trained SVM.
func (r *Records[T]) fixedNoise(sums []Terms) (noise []float64, maxUnit T) {
	copies := map[T]float64{} // counts the rows with each unit: the errors of equal rows add up
	for i := range r.rows {
		copies[r.unit(i)]++
		maxUnit = max(maxUnit, r.unit(i))
	}
	const steepestSquared, roundingVariance = math.Ln2 / math.E, 1.0 / 12
	variances := make([]float64, len(r.rows))
	for i := range variances {
		variances[i] = copies[r.unit(i)] * steepestSquared * float64(r.unit(i)*r.unit(i))
	}
	for _, t := range sums {
		variance := 0.0
		for j, vector := range t.Vectors {
			variance += t.Coef[j]*t.Coef[j]*variances[vector] + math.Ln2*math.Abs(t.Coef[j])*float64(maxUnit*maxUnit)
		}
		if r.anyFar {
			variance = math.Inf(1)
		}
		noise = append(noise, math.Sqrt(roundingVariance*variance))
	}
	return noise, maxUnit
}
