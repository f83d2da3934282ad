package gram

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// RBFRow returns the RBF value of x with each vector, in the memory of dst. It needs no layout, and is
// as exact as Form.Exact: it works from float64 differences, and only the exponentials are vectorised.
func RBFRow(dst []float64, gamma float64, x []float64, vectors [][]float64) []float64 {
	if len(vectors) == 0 {
		return dst[:0]
	}
	ops := simd.For[float64]()
	dst = scratch.Resized(dst, ops.Padded(len(vectors)))
	toBase2 := -gamma * math.Log2E
	j := 0
	for ; j+4 <= len(vectors); j += 4 { // four at a time, as a short row is mostly the wait for its sum
		a, b, c, d := vectors[j][:len(x)], vectors[j+1][:len(x)], vectors[j+2][:len(x)], vectors[j+3][:len(x)]
		var sumA, sumB, sumC, sumD float64
		for f, v := range x {
			sumA, sumB, sumC, sumD = sumA+(a[f]-v)*(a[f]-v), sumB+(b[f]-v)*(b[f]-v), sumC+(c[f]-v)*(c[f]-v), sumD+(d[f]-v)*(d[f]-v)
		}
		dst[j], dst[j+1], dst[j+2], dst[j+3] = toBase2*sumA, toBase2*sumB, toBase2*sumC, toBase2*sumD
	}
	for ; j < len(vectors); j++ {
		dst[j] = toBase2 * SquaredDistance(x, vectors[j])
	}
	clear(dst[len(vectors):])
	ops.Exp2(dst)
	return dst[:len(vectors)]
}

// Sums is Form.Sums for dense rows, which is several times quicker with RBF.
func (c *Codec[T]) Sums(rows, vectors [][]float64, coef []float64, workers int) []float64 {
	if c.Family != RBF {
		return c.Form.Sums(rows, vectors, coef, workers)
	}
	const vectorsAtOnce = 128 // which stay in cache for all the rows
	parts := make([]float64, (len(vectors)+vectorsAtOnce-1)/vectorsAtOnce*len(rows))
	cores.Split(len(parts)/len(rows), vectorsAtOnce*len(rows)*(10+len(rows[0])), workers, func(from, to int) {
		values := scratch.Get[[]float64]()
		defer scratch.Put(values)
		for part := from; part < to; part++ {
			first, end := part*vectorsAtOnce, min((part+1)*vectorsAtOnce, len(vectors))
			for i, x := range rows {
				*values = RBFRow(*values, c.Gamma, x, vectors[first:end])
				parts[part*len(rows)+i] = floats.Dot(*values, coef[first:end])
			}
		}
	})
	sums := make([]float64, len(rows))
	for part := range slices.Chunk(parts, len(rows)) {
		floats.Add(sums, part)
	}
	return sums
}
