package solver_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hinge/hinge/internal/compute/simd"
	"github.com/hinge/hinge/internal/testkit/kkt"
	"github.com/hinge/hinge/solver"
)

// A wideCell makes cell f of a row, whose squared distance to another is to be about twice their length.
type wideCell func(random *rand.Rand, row []float64, f int) float64

var wideCells = map[string]wideCell{
	"normal":      func(r *rand.Rand, _ []float64, _ int) float64 { return r.NormFloat64() },
	"off centre":  func(r *rand.Rand, _ []float64, _ int) float64 { return 1e6 + r.NormFloat64() },
	"two values":  func(r *rand.Rand, _ []float64, _ int) float64 { return 2 * float64(r.IntN(2)) },
	"heavy tails": func(r *rand.Rand, _ []float64, _ int) float64 { return math.Exp(r.NormFloat64()) / 2 },
	"fading":      func(r *rand.Rand, _ []float64, f int) float64 { return 12 * r.NormFloat64() / float64(1+f) },
	"partly zeros": func(r *rand.Rand, _ []float64, f int) float64 {
		if f%5 == 4 && r.IntN(20) > 0 {
			return 0
		}
		return r.NormFloat64()
	},
	"flat areas": func(r *rand.Rand, row []float64, f int) float64 {
		if f < 3 {
			return r.NormFloat64()
		}
		return row[f%3]
	},
}

func TestWideRowsAreScoredWithinTheTolerance(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		rounded := 0
		for name, cell := range wideCells {
			for _, m := range []struct{ c, gamma float64 }{{1, 0.1}, {300, 0.1}, {100, 0.001}} {
				t.Run(name, func(t *testing.T) {
					if checkWideScores(t, cell, m.c, m.gamma) {
						rounded++
					}
				})
			}
		}
		if offered := simd.For[float32]().FixedDots != nil; offered && rounded < len(wideCells) || !offered && rounded > 0 {
			t.Errorf("%d models were scored in fixed point; the path offers it: %v", rounded, offered)
		}
	})
}

// checkWideScores reports whether the tolerance made any difference.
func checkWideScores(t *testing.T, cell wideCell, c, gamma float64) (rounded bool) {
	const features, window, tolerance = 601, 200, 1e-3
	random, x, y := rand.New(rand.NewPCG(7, 8)), make(solver.Rows, window+30), make([]float64, window)
	for i := range x {
		for f := range features {
			x[i] = append(x[i], cell(random, x[i], f))
		}
	}
	for i := range y {
		y[i] = math.Copysign(1, x[i][0]-x[i][1]+random.NormFloat64())
	}
	for i := range 30 {
		x[i], y[i] = x[0], y[0]*math.Copysign(1, float64(20-i))
	}
	for i, spike := range []float64{0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1, 1.5, 2, 10, 1e40, -1e140} {
		x[window+i][i%3] += spike * math.Sqrt(features/gamma)
	}
	kernel := solver.RBF{Gamma: gamma / features}
	p := solver.Problem{X: x[:window], Y: y, Kernel: kernel}
	result, err := solver.SMO{C: c}.Solve(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	f := result.Function(p)
	nearZero := f                   // puts the last row where rounding alone would decide its sign
	sums := make([]float64, len(x)) // without the bias, in which alone the two functions differ
	for i, row := range x {
		sums[i], _ = plainSum(kkt.RBF(kernel.Gamma), x, solver.Function{Vectors: f.Vectors, Coef: f.Coef}, row)
	}
	nearZero.Bias = 1e-8 - sums[len(x)-1]

	for _, fs := range [][]solver.Function{{nearZero}, {f, nearZero}} {
		d, err := solver.NewDeciderWithin(kernel, p.X, fs, tolerance)
		if err != nil {
			t.Fatal(err)
		}
		together, alone := make([]float64, len(x)*len(fs)), make([]float64, len(fs))
		d.Decide(together, x)
		for i, row := range x {
			d.Decide(alone, solver.Rows{row})
			for k := range fs {
				want := sums[i] + fs[k].Bias
				for _, got := range []float64{together[i*len(fs)+k], alone[k]} {
					if !(math.Abs(got-want) <= 2*tolerance*max(1, math.Abs(want))) || got > 0 != (want > 0) {
						t.Fatalf("C = %v, row %d, function %d of %d: got %v, want %v", c, i, k, len(fs), got, want)
					}
				}
			}
		}
		rounded = rounded || !slices.Equal(together, decisions(t, kernel, x[:window], fs, x))
	}
	return rounded
}
