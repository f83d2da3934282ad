package gram

import (
	"math"
	"unsafe"

	"github.com/hinge/hinge/internal/compute/simd"
)

// Codec is a way of narrowing rows to T. It does not change once made.
type Codec[T simd.Float] struct {
	Form
	layout
	Ops *simd.Ops[T]

	scale      float64
	fixed      bool
	head       int          // the elements that a row's dense columns take: as many, unless fixed
	lines      []int32      // where each column goes in a panel, or if fixed, in the one that ToFixed reads
	lineStarts [Chunk]int32 // within a tile
}

// NewCodec returns a Codec that suits rows, of which there must be at least one.
func NewCodec[T simd.Float](form Form, rows [][]float64) *Codec[T] {
	l := cheapestLayout(rows, form.Family)
	return newCodec[T](form, l, l.dense)
}

// newCodec reserves denseLines lines for the dense columns.
func newCodec[T simd.Float](form Form, l layout, denseLines int) *Codec[T] {
	c := &Codec[T]{Form: form, layout: l, Ops: simd.For[T](), scale: form.scale(), head: l.dense, lines: make([]int32, len(l.order))}
	for line, f := range l.order {
		if line >= l.dense {
			line += denseLines - l.dense
		}
		c.lines[f] = int32((1 + line) * c.Ops.Lanes)
	}
	c.setLineStarts()
	return c
}

func (c *Codec[T]) setLineStarts() {
	for j := range c.lineStarts {
		c.lineStarts[j] = int32(j * c.Ops.Lanes)
	}
}

// narrow puts up to Lanes rows into a panel, and sets squares to ‖x̃‖² for each.
// Unless the Codec is fixed, it touches no other lane, and the panel may start at any.
func (c *Codec[T]) narrow(panel []T, squares []float64, rows [][]float64) {
	if c.fixed {
		c.narrowFixed(panel, squares, rows)
		return
	}
	c.Ops.Narrow(panel, squares, rows, c.Centre, c.lines, c.scale)
	for lane := range rows {
		panel[lane] = T(c.offset(squares[lane]))
	}
}

func (c *Codec[T]) panelLen() int { return (1 + c.head + c.sparseColumns()) * c.Ops.Lanes }

// Epsilon is the largest relative error of rounding to T.
func Epsilon[T simd.Float]() float64 {
	if unsafe.Sizeof(T(0)) == 4 {
		return 0x1p-24
	}
	return 0x1p-53
}

// Epsilon is the largest relative error of rounding to the Codec's precision.
func (c *Codec[T]) Epsilon() float64 { return Epsilon[T]() }

// These are the largest ‖x̃‖² of a row that is not far, in float32 and in float64.
const maxNearSquares32, maxNearSquares64 = 64, 512

// far reports whether a row lies so far from the centre that its offset and dot
// products, which nearly cancel in an RBF exponent, lose too many digits, or
// leave the range of T when they are kept apart.
func (c *Codec[T]) far(squares float64) bool {
	limit := float64(maxNearSquares32)
	if Epsilon[T]() < 0x1p-24 {
		limit = maxNearSquares64
	}
	return c.Family == RBF && !(squares <= limit)
}

// diagonal returns K(x, x) from ‖x̃‖².
func (c *Codec[T]) diagonal(x []float64, squares float64) float64 {
	switch c.Family {
	case RBF:
		return 1
	case Linear:
		return squares
	}
	var k [1]float64
	c.Exact(k[:], [][]float64{x}, [][]float64{x})
	return k[0]
}

// errorScale says how much a row adds to the rounding errors of its kernel
// values: that of K(xᵢ, xⱼ) is about epsilon times the product of theirs.
func (c *Codec[T]) errorScale(squares, diagonal float64, terms int) float64 {
	summing := summingError(terms)
	switch c.Family {
	case RBF:
		if c.far(squares) {
			return 1
		}
		return math.Sqrt(1 + summing*squares/4)
	case Polynomial:
		bound := math.Pow(squares+math.Abs(c.Coef0), float64(c.Degree))
		return math.Sqrt(bound * float64(c.Degree) * (1 + summing))
	case Sigmoid:
		return math.Sqrt(1 + (1+summing)*(squares+math.Abs(c.Coef0)))
	}
	return math.Sqrt(math.Abs(diagonal) * (1 + summing))
}

// summingError is a dot product's error over ‖x̃‖²: each of its terms rounds a running sum about that large.
func summingError(terms int) float64 { return math.Sqrt(float64(terms)) / 4 }

// Largest is the greatest kernel value that T holds with room to square and sum.
func Largest[T simd.Float]() float64 {
	if Epsilon[T]() == 0x1p-24 {
		return 1e12
	}
	return 1e150
}

// Largest is the greatest kernel value that the Codec's precision can work with.
func (c *Codec[T]) Largest() float64 { return Largest[T]() }

// offsetFactor is 2^h, the factor that a row's offset contributes to each of its RBF values. It is 0 for a far row.
func (c *Codec[T]) offsetFactor(squares float64) float64 {
	if c.Family != RBF || c.far(squares) {
		return 0
	}
	return simd.FastExp2(-squares / 2)
}
