package gram

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hinge/hinge/internal/compute/simd"
)

// The sum is the hard-margin SVM of two close rows, each perhaps many times over, which is as steep as an SVM can be.
func TestFixedNoiseCoversTheErrors(t *testing.T) {
	for _, path := range simd.Paths() {
		t.Run(path, func(t *testing.T) {
			defer simd.Use(path)()
			checkFixedNoise(t)
		})
	}
}

func checkFixedNoise(t *testing.T) {
	if simd.For[float32]().FixedDots == nil {
		t.Skip("this path has no fixed point")
	}
	random, f := rand.New(rand.NewPCG(1, 2)), forms["rbf"]
	rows := make([][]float64, 100)
	for i := range rows {
		for range 400 {
			rows[i] = append(rows[i], random.NormFloat64()/2000)
		}
	}
	for _, x := range rows[50:] {
		x[random.IntN(len(x))] = random.NormFloat64()
	}
	alpha := 1 / (1 - rbf(rows[0], rows[1]))
	for _, copies := range []int{1, 400} {
		var vectors [][]float64
		var sum Terms
		for j := range 2 * copies {
			vectors = append(vectors, rows[j/copies])
			sum.Vectors, sum.Coef = append(sum.Vectors, j), append(sum.Coef, alpha/float64(copies)*float64(1-j/copies*2))
		}
		e := NewExpansion(NewFixedCodec(f, vectors), vectors, []Terms{sum})
		got, want, noise := make([]float64, len(rows)), f.Sums(rows, vectors, sum.Coef, 1), e.Noise()[0]
		check := func(i int, noiseFactor float64) {
			if !(math.Abs(got[i]-want[i]) <= 4*noise*noiseFactor) {
				t.Errorf("%d copies, row %d: got %v, want %v, with a noise of %.2g × %.2g", copies, i, got[i], want[i], noise, noiseFactor)
			}
		}
		e.Evaluate(got, rows, check)
		for i := range rows {
			e.Evaluate(got[i:], rows[i:i+1], func(_ int, noiseFactor float64) { check(i, noiseFactor) })
		}
	}
}
