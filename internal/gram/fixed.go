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

// fixedFrom is the number of features from which fixed point saves a fifth of the time or more.
const fixedFrom = 192

// InFixedPoint returns a Codec like c that keeps rows in fixed point, or nil if that would not pay.
func InFixedPoint(c *Codec[float32]) *Codec[float32] {
	if c.Family != RBF || c.order != nil || c.dense < fixedFrom || c.Ops.FixedDots == nil {
		return nil
	}
	fixed := *c
	fixed.fixed, fixed.dense = true, (c.dense+simd.FixedStep-1)/simd.FixedStep*simd.FixedStep/2
	return &fixed
}

const (
	// No half of a run is longer than fixedLength units. So each value fits in 16 bits, and the run's products in 32.
	fixedLength = 32760
	halfRun     = simd.FixedRun / 2
	// outOfReach is the ‖x̃‖² past which a row's kernel values are negligible, but for those with far rows.
	outOfReach = 1e4
)

// narrowFixed is narrow in fixed point. Its values start with the unit.
func (c *Codec[T]) narrowFixed(space *rowSpace[T], x []float64) (offset T, values []T, squares float64) {
	space.natural, space.arranged = scratch.Resized(space.natural, 2*c.dense), scratch.Resized(space.arranged, 1+c.dense)
	clear(space.natural[len(x):])
	longest := 1e-30
	for from := 0; from < len(x); from += halfRun {
		part := c.shift(space.natural[from:], x[from:min(from+halfRun, len(x))], c.Centre[from:])
		longest, squares = max(longest, part), squares+part
	}
	if values = space.arranged; !(squares < outOfReach) {
		clear(values)
		return T(math.Inf(-1)), values, squares
	}
	values[0] = T(math.Sqrt(longest) / fixedLength)
	// The offset is that of the rounded row, so that the errors are those of a small move.
	unit := float64(values[0])
	squares = unit * unit * c.Ops.ToFixed(values[1:], space.natural, 1/values[0])
	return T(c.offset(squares)), values, squares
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
		move := float64(r.record(int32(vector))[1]) / math.Sqrt(12)
		term := t.Coef[j] * steepest * move
		squares, alphas, coarsest = squares+term*term, alphas+math.Abs(t.Coef[j]), max(coarsest, move)
	}
	return math.Sqrt(squares + math.Ln2*alphas*coarsest*coarsest)
}
