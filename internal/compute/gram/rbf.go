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
	dst = scratch.Resized(dst, (len(vectors)+ops.Lanes-1)/ops.Lanes*ops.Lanes)
	toBase2 := -gamma * math.Log2E
	for j, z := range vectors {
		dst[j] = toBase2 * SquaredDistance(x, z)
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
