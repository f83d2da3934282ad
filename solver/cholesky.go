package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// cholesky is the factor L of a matrix K = LLᵀ that gains and loses a row at a time, each for the square of its size.
// It carries L⁻¹v and L⁻¹1 along, which are half of a Newton step.
type cholesky struct {
	packed   []float64 // row by row, up to the diagonal, which holds its reciprocal
	v, ones  []float64
	cos, sin []float64
}

func (c *cholesky) reset() { c.packed, c.v, c.ones = c.packed[:0], c.v[:0], c.ones[:0] }

func (c *cholesky) row(i int) []float64 { return c.packed[i*(i+1)/2:][:i+1] }

// next returns where to write a new row of K, up to its diagonal.
func (c *cholesky) next() []float64 {
	n := len(c.v)
	c.packed = scratch.Resized(c.packed, (n+1)*(n+2)/2)
	return c.row(n)
}

// add takes in the row that next gave, unless K would not be definite by at least that margin.
func (c *cholesky) add(v, margin float64) (added bool) {
	n := len(c.v)
	x := c.row(n)
	for i := range n {
		row := c.row(i)
		x[i] = (x[i] - dot(row[:i], x)) * row[i]
	}
	squared := x[n] - dot(x[:n], x)
	if !(squared > margin) {
		return false
	}
	x[n] = 1 / math.Sqrt(squared)
	c.v, c.ones = append(c.v, (v-dot(c.v, x))*x[n]), append(c.ones, (1-dot(c.ones, x))*x[n])
	return true
}

// dot takes as much of b as a has. Calling the library pays only for long ones.
func dot(a, b []float64) (sum float64) {
	if b = b[:len(a)]; len(a) > 12 {
		return floats.Dot(a, b)
	}
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// remove takes row k out, and rotates the later rows back into a triangle.
func (c *cholesky) remove(k int) {
	n := len(c.v)
	c.cos, c.sin = scratch.Resized(c.cos, n), scratch.Resized(c.sin, n)
	for i := k + 1; i < n; i++ {
		from, to := c.row(i), c.row(i-1)
		copy(to, from[:k])
		left, diagonal := c.rotate(to, from[:i], k), 1/from[i]
		inverse := 1 / math.Sqrt(left*left+diagonal*diagonal)
		to[i-1], c.cos[i-1], c.sin[i-1] = inverse, left*inverse, diagonal*inverse
	}
	c.rotate(c.v, c.v, k)
	c.rotate(c.ones, c.ones, k)
	c.v, c.ones = c.v[:n-1], c.ones[:n-1]
}

// rotate applies the rotations from k on to each pair of neighbours in turn, and returns what is left of the last value.
func (c *cholesky) rotate(to, from []float64, k int) (left float64) {
	left, from = from[k], from[k+1:]
	to, cos, sin := to[k:][:len(from)], c.cos[k:][:len(from)], c.sin[k:][:len(from)]
	for j, next := range from {
		to[j], left = cos[j]*left+sin[j]*next, cos[j]*next-sin[j]*left
	}
	return left
}

// level is the value at which a Newton step leaves every v.
func (c *cholesky) level() float64 { return dot(c.v, c.ones) / dot(c.ones, c.ones) }

// direction returns that step, whose sum is 0, in the memory of d. It moves v's own level to 0, so setV must come before the next add.
func (c *cholesky) direction(d []float64) []float64 {
	floats.AddScaled(c.v, -c.level(), c.ones)
	d = append(d[:0], c.v...)
	for i := range slices.Backward(d) {
		row := c.row(i)
		d[i] *= row[i]
		floats.AddScaled(d[:i], -d[i], row[:i])
	}
	floats.AddConst(-floats.Sum(d)/float64(len(d)), d) // what rounding left
	return d
}

// setV replaces v.
func (c *cholesky) setV(v func(i int) float64) {
	for i := range c.v {
		row := c.row(i)
		c.v[i] = (v(i) - dot(row[:i], c.v)) * row[i]
	}
}
