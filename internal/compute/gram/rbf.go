package gram

import (
	"math"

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
