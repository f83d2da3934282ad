package gram

import (
	"math"

	"github.com/hinge/hinge/internal/scratch"
	"github.com/hinge/hinge/internal/simd"
)

// In fixed point, each row has a unit of its own, and its values are rounded to
// 16-bit multiples of that. A register then holds twice as many, and their dot
// products are exact. So RBF is that of rows that were moved by about 1e-5 of their
// length: too rough for a gradient, but not for most scores.

const (
	// fixedFrom is the number of dense columns from which fixed point saves a fifth of the time or more.
	fixedFrom = 192
	// fixedSparseCost is how many times more an entry costs than a dense value in fixed point.
	fixedSparseCost = 4
)

// NewFixedCodec returns a Codec that keeps dense columns in fixed point, or nil if that would not pay.
func NewFixedCodec(form Form, rows [][]float64) *Codec[float32] {
	if form.Family != RBF || len(rows[0]) < fixedFrom || simd.For[float32]().FixedDots == nil {
		return nil
	}
	_, mixed := layouts(rows, form.Family, 1.0/fixedSparseCost)
	if mixed.dense < fixedFrom {
		return nil
	}
	padded := (mixed.dense + simd.FixedStep - 1) / simd.FixedStep * simd.FixedStep
	c := newCodec[float32](form, mixed, padded)
	c.fixed, c.head = true, 1+padded/2
	return c
}

// outOfReach is the ‖x̃‖² past which a row's kernel values are negligible, but for those with far rows.
const outOfReach = 1e4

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
		if panel[lane] = T(math.Inf(-1)); squares[lane] < outOfReach {
			panel[lane] = T(c.offset(squares[lane] + float64(space.growth[lane])))
		}
	}
}

// fixedNoise estimates the error that rounding to fixed point leaves in a sum.
//
// Moving a vector by δ changes a kernel value by at most steepest·δ. Moving the row
// changes the sum by at most ‖w‖·√ln2·δ, and ‖w‖² is at most Σα in a trained SVM.
func (r *Records[T]) fixedNoise(t Terms) float64 {
	if r.anyFar {
		return math.Inf(1)
	}
	steepest := math.Sqrt(math.Ln2 / math.E)
	var squares, alphas, coarsest float64
	for j, vector := range t.Vectors {
		move := float64(r.record(int32(vector))[simd.RecordHead]) / math.Sqrt(12)
		term := t.Coef[j] * steepest * move
		squares, alphas, coarsest = squares+term*term, alphas+math.Abs(t.Coef[j]), max(coarsest, move)
	}
	return math.Sqrt(squares + math.Ln2*alphas*coarsest*coarsest)
}
