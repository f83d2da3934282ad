package solver_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hinge/hinge/internal/kkt"
	"github.com/hinge/hinge/internal/simd"
	"github.com/hinge/hinge/solver"
)

// wideCells make the cells of rows whose squared distances are about twice their length.
var wideCells = map[string]func(random *rand.Rand, column int) float64{
	"normal":      func(r *rand.Rand, _ int) float64 { return r.NormFloat64() },
	"off centre":  func(r *rand.Rand, _ int) float64 { return 1e6 + r.NormFloat64() },
	"two values":  func(r *rand.Rand, _ int) float64 { return 2 * float64(r.IntN(2)) },
	"heavy tails": func(r *rand.Rand, _ int) float64 { return math.Exp(r.NormFloat64()) / 2 },
	"fading":      func(r *rand.Rand, column int) float64 { return 12 * r.NormFloat64() / float64(1+column) },
	"partly zeros": func(r *rand.Rand, column int) float64 {
		return float64(r.IntN(2+column%5/4*20)/(1+column%5/4*20)) * 2 * r.NormFloat64()
	},
}

func TestWideRowsAreScoredWithinTheTolerance(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		rounded := 0
		for name, cell := range wideCells {
			for _, c := range []float64{1, 300} {
				t.Run(name, func(t *testing.T) {
					if checkWideScores(t, cell, c) {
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
func checkWideScores(t *testing.T, cell func(*rand.Rand, int) float64, c float64) (rounded bool) {
	const features, window, tolerance = 301, 250, 1e-3
	random, x, y := rand.New(rand.NewPCG(7, 8)), make(solver.Rows, window+60), make([]float64, window)
	for i := range x {
		for f := range features {
			x[i] = append(x[i], cell(random, f))
		}
	}
	for i := range y {
		y[i] = math.Copysign(1, x[i][0]-x[i][1]+random.NormFloat64())
	}
	for i, spike := range []float64{30, 1e3, 1e40, -1e150} {
		x[window+i][5+i] = spike
	}
	kernel := solver.RBF{Gamma: 0.1 / features}
	p := solver.Problem{X: x[:window], Y: y, Kernel: kernel}
	result, err := solver.SMO{C: c}.Solve(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	f := result.Function(p)
	hair := f // puts the last row where rounding alone would decide its sign
	g, _ := plainSum(kkt.RBF(kernel.Gamma), x, f, x[len(x)-1])
	hair.Bias += 1e-8 - g

	for _, fs := range [][]solver.Function{{hair}, {f, hair}} {
		d, err := solver.NewDeciderWithin(kernel, p.X, fs, tolerance)
		if err != nil {
			t.Fatal(err)
		}
		together, alone := make([]float64, len(x)*len(fs)), make([]float64, len(fs))
		d.Decide(together, x)
		for i, row := range x {
			d.Decide(alone, solver.Rows{row})
			for k := range fs {
				want, _ := plainSum(kkt.RBF(kernel.Gamma), x, fs[k], row)
				for _, got := range []float64{together[i*len(fs)+k], alone[k]} {
					if !(math.Abs(got-want) <= 2*tolerance) || got > 0 != (want > 0) {
						t.Fatalf("C = %v, row %d, function %d of %d: got %v, want %v", c, i, k, len(fs), got, want)
					}
				}
			}
		}
		rounded = rounded || !slices.Equal(together, decisions(t, kernel, x[:window], fs, x))
	}
	return rounded
}
