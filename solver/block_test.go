package solver

import (
	"math"
	"testing"

	"github.com/hinge/hinge/internal/compute/simd"
)

// Pairs alone would take a billion steps on these four unscaled rows.
func TestASmallBlockTakesANewtonStepAndDoesNotShrinkToItself(t *testing.T) {
	x, y := []float64{1e4, 2e4, 3e4, 4e4}, []float64{-1, 1, -1, 1}
	var b block[float64]
	b.reset(simd.For[float64](), 0x1p-51, len(x))
	for i := range x {
		b.set(i, 0, min(10*y[i], 0), max(10*y[i], 0), y[i], x[i]*x[i])
	}
	b.fetch = func(i int) {
		row := b.newRow(i)
		clear(row)
		for j := range x {
			row[j] = x[i] * x[j]
		}
	}
	steps := b.descend(t.Context(), 1e-3, 100_000)
	if steps > 10_000 || b.inner != nil || math.Abs(b.beta[1]-10) > 1e-6 {
		t.Errorf("after %d steps β is %v; shrunk: %v", steps, b.beta, b.inner != nil)
	}
}
