package gram

import (
	"math"
	"slices"
	"unsafe"

	"github.com/hinge/hinge/internal/simd"
)

// Codec is a way of narrowing rows to T. It does not change once made.
type Codec[T simd.Float] struct {
	Form
	Ops *simd.Ops[T]
	// Centre is taken from each row before it is narrowed. RBF does not notice;
	// Linear becomes (x − Centre)·(x′ − Centre). It is zero for other families.
	Centre []float64

	scale float64
	// filled is the most values that are not zero in any sampled row, once centred.
	filled int
}

// sampled is how many rows choose the centre.
const sampled = 15

// NewCodec returns a Codec that suits rows, of which there must be at least one.
func NewCodec[T simd.Float](form Form, rows [][]float64) *Codec[T] {
	c := &Codec[T]{Form: form, Ops: simd.For[T](), Centre: make([]float64, len(rows[0])), scale: form.scale()}
	sample := make([][]float64, min(sampled, len(rows)))
	for i := range sample {
		sample[i] = rows[(2*i+1)*len(rows)/(2*len(sample))]
	}
	centred := form.Family == RBF || form.Family == Linear
	if centred {
		c.centreOn(sample, commonValue)
	}
	for _, x := range sample {
		c.filled = max(c.filled, c.countFilled(x))
	}
	if centred && !c.sparse(c.filled) {
		c.centreOn(sample, middle)
		c.filled = len(c.Centre)
	}
	return c
}

// sparseCost is how many times more a value of a sparse record costs than one of a dense record.
const sparseCost = 3

func (c *Codec[T]) sparse(filled int) bool { return sparseCost*max(filled, 1) < len(c.Centre) }

func (c *Codec[T]) centreOn(sample [][]float64, centreOf func(sorted []float64) float64) {
	column := make([]float64, len(sample))
	for f := range c.Centre {
		for i, x := range sample {
			column[i] = x[f]
		}
		slices.Sort(column)
		c.Centre[f] = centreOf(column)
	}
}

// commonValue is the centre that leaves most values zero: the median, unless the column holds zeros already.
func commonValue(sorted []float64) float64 {
	if slices.Contains(sorted, 0) {
		return 0
	}
	return sorted[len(sorted)/2]
}

// middle is the centre that leaves values small: the mean, less the ends where outliers are.
func middle(sorted []float64) (mean float64) {
	inner := sorted[len(sorted)/7 : len(sorted)-len(sorted)/7]
	for _, v := range inner {
		mean += (v - inner[0]) / float64(len(inner))
	}
	return inner[0] + mean
}

func (c *Codec[T]) countFilled(x []float64) (filled int) {
	for f, centre := range c.Centre {
		if x[f] != centre {
			filled++
		}
	}
	return filled
}

// narrow writes the offset of x, then its values, to every stride'th element of dst. It returns ‖x̃‖².
func (c *Codec[T]) narrow(dst []T, stride int, x []float64) float64 {
	centre, scale := c.Centre, c.scale
	x = x[:len(centre)]
	// Two sums in turn, so that the loop does not wait on one.
	var squares, other float64
	at := stride
	for f, v := range x {
		v = (v - centre[f]) * scale
		dst[at] = T(v)
		at += stride
		squares, other = other, squares+v*v
	}
	dst[0] = T(c.offset(squares + other))
	return squares + other
}

// narrowSparse writes x as a sparse record, and returns ‖x̃‖² and whether it fitted.
func (c *Codec[T]) narrowSparse(record []T, x []float64) (squares float64, fits bool) {
	at := 1
	for f, centre := range c.Centre {
		if x[f] == centre {
			continue
		}
		if at == len(record) {
			return 0, false
		}
		v := (x[f] - centre) * c.scale
		simd.SetPosition(&record[at], (f+1)*c.Ops.Lanes)
		record[at+1] = T(v)
		at += 2
		squares += v * v
	}
	clear(record[at:])
	record[0] = T(c.offset(squares))
	return squares, true
}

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
	return math.Exp(-squares * (math.Ln2 / 2))
}
