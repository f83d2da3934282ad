package solver_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/hinge/hinge/solver"
)

func TestSimpleSMOAgreesWithLIBSVM(t *testing.T) { agreeWithLIBSVM(t, "simple_smo") }

func TestSimpleSMOAgreesWithTheOracle(t *testing.T) {
	for seed := range uint64(10) {
		p := clouds(seed, 50, 3, 2, solver.RBF{Gamma: 0.3})
		p.Weights = cycling(50)
		want, err := judge(p, 5, false).Solve()
		if err != nil {
			t.Fatal(err)
		}
		r := mustSolve(t, named(t, "{type: simple_smo, c: 5, tolerance: 1e-7}"), p)
		certify(t, judge(p, 5, false), r, 1e-7)
		if !near(r.Objective, want.Dual, 1e-6) || r.DualityGap < -1e-9 || r.DualityGap > 1e-4 {
			t.Errorf("seed %d: the objective is %v with a duality gap of %v; the oracle's is %v", seed, r.Objective, r.DualityGap, want.Dual)
		}
	}
}

func TestSimpleSMORefusesWhatItCannotHold(t *testing.T) {
	s := named(t, "simple_smo")
	if err := s.(solver.Checker).Check(solver.RBF{Gamma: 1}, 4000); err != nil {
		t.Error(err)
	}
	if _, err := s.Solve(t.Context(), clouds(1, 4001, 1, 1, solver.Linear{})); err == nil || !strings.Contains(err.Error(), "at most 4000 rows") {
		t.Errorf("got %v, want the limit on rows", err)
	}
	huge := solver.Problem{X: solver.Rows{{1e30}, {2e30}}, Y: []float64{1, -1}, Kernel: solver.Polynomial{Gamma: 1, Degree: 8}}
	if _, err := s.Solve(t.Context(), huge); !errors.Is(err, solver.ErrOverflow) {
		t.Errorf("got %v, want ErrOverflow", err)
	}
}
