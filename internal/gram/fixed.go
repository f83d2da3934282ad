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
	c := newCodec[float32](form, mixed)
	c.fixed, c.head = true, 1+(c.dense+simd.FixedStep-1)/simd.FixedStep*simd.FixedStep/2
	return c
}

// outOfReach is the ‖x̃‖² past which a row's kernel values are negligible, but for those with far rows.
const outOfReach = 1e4

// toFixed turns the results of narrow into those for fixed point. It spoils values.
func (c *Codec[T]) toFixed(space *rowSpace[T], values []T, squares float64) (T, []T, float64) {
	space.fixed = scratch.Resized(space.fixed, c.width())
	fixed := space.fixed
	if !(squares < outOfReach) {
		clear(fixed)
		return T(math.Inf(-1)), fixed, squares
	}
	copy(fixed[c.head:], values[c.dense:])
	var padding [simd.FixedStep]T
	// The offset is that of the rounded row, so that the errors are those of a small move.
	squares += float64(c.Ops.ToFixed(fixed, append(values[:c.dense], padding[:2*(c.head-1)-c.dense]...)))
	return T(c.offset(squares)), fixed, squares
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
