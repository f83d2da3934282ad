package solver_test

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/testkit/shareddata"
	"github.com/hinge/hinge/solver"
)

// withinTwoPercent compares sgd's primal value with the optimum, which by duality is at least −Dual.
func withinTwoPercent(t *testing.T, p solver.Problem, c float64) {
	t.Helper()
	checker := judge(p, c, false)
	optimum := -certify(t, checker, mustSolve(t, named(t, fmt.Sprintf("{type: simple_smo, c: %v}", c)), p), 0.001).Dual
	for seed := range 3 {
		r := mustSolve(t, named(t, fmt.Sprintf("{type: sgd, c: %v, seed: %d}", c, seed)), p)
		primal := checker.Primal(r.Norm*r.Norm, r.Margins)
		t.Logf("c %v, seed %d: %.2f%% above the optimum after %d passes", c, seed, 100*(primal/optimum-1), r.Iterations/len(p.Y))
		if r.Stop != solver.Converged || primal < optimum || primal > 1.02*optimum {
			t.Errorf("c %v, seed %d: %v at %v; the optimum is %v", c, seed, r.Stop, primal, optimum)
		}
	}
}

func TestSGDNearsTheOptimumOnHeartScale(t *testing.T) {
	x, y := readRows(t, shareddata.Path(t, "data/heart_scale.svm.gz"))
	for _, c := range []float64{0.1, 1, 10} {
		withinTwoPercent(t, solver.Problem{X: x, Y: y, Kernel: solver.Linear{}}, c)
	}
}

func TestSGDNearsTheOptimumOnWeightedFlights(t *testing.T) {
	p := flights(t, solver.Linear{})
	for _, y := range p.Y {
		p.Weights = append(p.Weights, 2+1.5*y)
	}
	withinTwoPercent(t, p, 0.01)
	withinTwoPercent(t, p, 1)
}

func TestSGDOnTheWorstRowClearsTheMargin(t *testing.T) {
	s := named(t, "{type: sgd, pick: worst}")
	if r := mustSolve(t, s, separable(1, 200, 4, solver.Linear{})); r.Stop != solver.Converged || slices.Min(r.Margins) < 1 {
		t.Errorf("separable rows: %v with a least margin of %v", r.Stop, slices.Min(r.Margins))
	}
	if r := mustSolve(t, s, clouds(1, 50, 2, 1, solver.Linear{})); r.Stop != solver.Stalled {
		t.Errorf("overlapping rows: %v, want stalled", r.Stop)
	}
}

func TestSGDOnTheWorstRowFollowsItsRule(t *testing.T) {
	p := solver.Problem{X: solver.Rows{{2}, {-1}}, Y: []float64{1, -1}, Kernel: solver.Linear{}}
	// Row 0 gives w = 1, b = ½. Then row 1 is the worst: w = ¾·1 + ½, b = ½ − ½.
	r := mustSolve(t, named(t, "{type: sgd, pick: worst, eta: 0.25, c: 2}"), p)
	if r.W[0] != 1.25 || r.Bias != 0 || r.Iterations != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestSGDNearsTheOptimumFarFromTheOrigin(t *testing.T) {
	p := flights(t, solver.Linear{})
	for _, row := range p.X.(solver.Rows) {
		floats.AddConst(100, row)
	}
	withinTwoPercent(t, p, 1)
}
