package solver

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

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

func TestAFactorThatGainsAndLosesRowsGivesNewtonsStep(t *testing.T) {
	const n = 40
	random, x, v := rand.New(rand.NewPCG(1, 1)), make([]float64, n), make([]float64, n)
	for i := range x {
		x[i], v[i] = float64(i)+random.Float64()/2, random.NormFloat64()
	}
	kernel := func(i, j int) float64 { return math.Exp(-math.Abs(x[i] - x[j])) }
	var c cholesky
	var rows []int
	for range 300 {
		if i := random.IntN(n); !slices.Contains(rows, i) {
			rows = append(rows, i)
			for k, row := 0, c.next(); k < len(row); k++ {
				row[k] = kernel(i, rows[k])
			}
			if !c.add(v[i], 0) {
				t.Fatal("a row of a definite matrix was refused")
			}
		} else if len(rows) > 1 {
			k := slices.Index(rows, i)
			c.remove(k)
			rows = slices.Delete(rows, k, k+1)
		}
		step, after := c.direction(nil), make([]float64, len(rows))
		c.setV(func(k int) float64 { return v[rows[k]] })
		for a, i := range rows {
			after[a] = v[i]
			for b, j := range rows {
				after[a] -= kernel(i, j) * step[b]
			}
		}
		if !(slices.Max(after)-slices.Min(after) < 1e-9 && math.Abs(floats.Sum(step)) < 1e-12) {
			t.Fatalf("the step %v leaves v at %v", step, after)
		}
	}
	for k, row := 0, c.next(); k < len(row); k++ {
		row[k] = kernel(rows[0], rows[k%len(rows)])
	}
	if c.add(0, 1e-9) {
		t.Error("a copy of a row was taken")
	}
}
