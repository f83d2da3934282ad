package solver_test

import (
	"math"
	"slices"
	"testing"

	"github.com/hinge/hinge/solver"
)

func TestPerceptronSeparatesWithNoWiderMarginThanTheSVM(t *testing.T) {
	for seed := range uint64(10) {
		p := separable(seed, 60, 3, solver.Linear{})
		widest, err := judge(p, math.Inf(1), false).Solve()
		if err != nil {
			t.Fatal(err)
		}
		r := mustSolve(t, named(t, "perceptron"), p)
		if r.Stop != solver.Converged || !near(slices.Min(r.Margins), 1, 1e-9) {
			t.Errorf("seed %d: %v, with the nearest row at %v", seed, r.Stop, slices.Min(r.Margins))
		}
		if !(1/r.Norm <= 1/widest.Norm) {
			t.Errorf("seed %d: its margin, %v, is wider than the SVM's, %v", seed, 1/r.Norm, 1/widest.Norm)
		}
	}
}

func TestPerceptronKeepsItsBestPlaneOnOverlappingRows(t *testing.T) {
	r := mustSolve(t, named(t, "perceptron"), clouds(1, 400, 2, 3, solver.Linear{}))
	// The best possible rule is wrong on 6.7% of such rows.
	wrong := len(slices.DeleteFunc(r.Margins, func(margin float64) bool { return margin > 0 }))
	if r.Stop != solver.Stalled || !math.IsNaN(r.Norm) || wrong > 32 {
		t.Errorf("%v with ‖w‖ = %v and %d of 400 wrong", r.Stop, r.Norm, wrong)
	}
}

func TestPerceptronSidesWithTheHeavierRow(t *testing.T) {
	for heavy, weights := range [][]float64{{5, 1}, {1, 5}} {
		p := solver.Problem{X: solver.Rows{{1}, {1}}, Y: []float64{1, -1}, Weights: weights, Kernel: solver.Linear{}}
		if r := mustSolve(t, named(t, "perceptron"), p); r.Margins[heavy] <= 0 {
			t.Errorf("weights %v: the margins are %v", weights, r.Margins)
		}
	}
}
