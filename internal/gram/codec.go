package gram

import (
	"math"
	"unsafe"

	"github.com/hinge/hinge/internal/scratch"
	"github.com/hinge/hinge/internal/simd"
)

// Codec is a way of narrowing rows to T. It does not change once made.
type Codec[T simd.Float] struct {
	Form
	layout
	Ops *simd.Ops[T]

	scale      float64
	fixed      bool
	head       int          // the elements that a row's dense columns take: as many, unless fixed
	lineStarts [Chunk]int32 // within a tile
}

// NewCodec returns a Codec that suits rows, of which there must be at least one.
func NewCodec[T simd.Float](form Form, rows [][]float64) *Codec[T] {
	return newCodec[T](form, cheapestLayout(rows, form.Family))
}

func newCodec[T simd.Float](form Form, l layout) *Codec[T] {
	c := &Codec[T]{Form: form, layout: l, Ops: simd.For[T](), scale: form.scale(), head: l.dense}
	for j := range c.lineStarts {
		c.lineStarts[j] = int32(j * c.Ops.Lanes)
	}
	return c
}

// rowSpace is the memory that narrowing a row needs.
type rowSpace[T simd.Float] struct {
	natural, arranged, fixed []T
	fetched                  float64 // keeps the reads of fetch from being compiled away
}

// fetchAhead is how many rows are fetched at once.
const fetchAhead = 16

// fetch reads the start of the first few rows, so that their waits for memory overlap. Narrowing would wait for each in turn.
func (s *rowSpace[T]) fetch(rows [][]float64) {
	const cacheLine, most = 8, 128 // values
	sum := 0.0
	for _, x := range rows[:min(len(rows), fetchAhead)] {
		for f := min(len(x), most) - 1; f > 0; f -= cacheLine {
			sum += x[f]
		}
		sum += x[0]
	}
	s.fetched = sum
}

// narrow returns the offset of x, its values in the order of the layout, and ‖x̃‖². The values live in space.
func (c *Codec[T]) narrow(space *rowSpace[T], x []float64) (offset T, values []T, squares float64) {
	space.natural = scratch.Resized(space.natural, len(c.Centre))
	values, squares = space.natural, c.shift(space.natural, x[:len(c.Centre)], c.Centre)
	if c.order != nil {
		space.arranged = scratch.Resized(space.arranged, len(c.order))
		arranged := space.arranged[:len(c.order)]
		for k, f := range c.order {
			arranged[k] = values[f]
		}
		values = arranged
	}
	if c.fixed {
		return c.toFixed(space, values, squares)
	}
	return T(c.offset(squares)), values, squares
}

// shift is Ops.Narrow for any length.
func (c *Codec[T]) shift(dst []T, x, centre []float64) (squares float64) {
	whole := len(x) - len(x)%simd.NarrowStep
	squares = c.Ops.Narrow(dst, x[:whole], centre, c.scale)
	for f := whole; f < len(x); f++ {
		v := (x[f] - centre[f]) * c.scale
		dst[f], squares = T(v), squares+v*v
	}
	return squares
}

// width is the number of values that narrow returns.
func (c *Codec[T]) width() int { return c.head + c.sparseColumns() }

// epsilon is the largest relative error of rounding to T.
func epsilon[T simd.Float]() float64 {
	if unsafe.Sizeof(T(0)) == 4 {
		return 0x1p-24
	}
	return 0x1p-53
}

// Epsilon is the largest relative error of rounding to the Codec's precision.
func (c *Codec[T]) Epsilon() float64 { return epsilon[T]() }

// far reports whether a row lies so far from the centre that its offset and dot
// products, which nearly cancel in an RBF exponent, lose too many digits, or
// leave the range of T when they are kept apart.
func (c *Codec[T]) far(squares float64) bool {
	limit := 64.0
	if epsilon[T]() < 0x1p-24 {
		limit = 512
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

// roughness says how much a row adds to the rounding errors of its kernel
// values: that of K(xᵢ, xⱼ) is about epsilon times the product of theirs.
func (c *Codec[T]) roughness(squares, diagonal float64, terms int) float64 {
	// Each term of a dot product rounds a running sum about as large as ‖x̃‖².
	summing := math.Sqrt(float64(terms)) / 4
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

// largest is the greatest kernel value that T holds with room to square and sum.
func largest[T simd.Float]() float64 {
	if epsilon[T]() == 0x1p-24 {
		return 1e12
	}
	return 1e150
}

// Largest is the greatest kernel value that the Codec's precision can work with.
func (c *Codec[T]) Largest() float64 { return largest[T]() }

// fade is 2^h, the factor that a row's offset contributes to each of its RBF values. It is 0 for a far row.
func (c *Codec[T]) fade(squares float64) float64 {
	if c.Family != RBF || c.far(squares) {
		return 0
	}
	return simd.RaiseTwo(-squares / 2)
}
