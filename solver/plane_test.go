package solver_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/solver"
)

func TestPlaneSolversKnowTheirLimits(t *testing.T) {
	for _, choice := range []string{"sgd", "{type: sgd, pick: worst}", "perceptron"} {
		s := named(t, choice)
		if err := s.(solver.Checker).Check(solver.RBF{Gamma: 1}, 0); err == nil || !strings.Contains(err.Error(), "set kernel to linear") {
			t.Errorf("%s with rbf: got %v", choice, err)
		}
		r := mustSolve(t, s, separable(1, 40, 2, solver.Linear{}))
		if r.Alpha != nil || !math.IsNaN(r.Objective) || !math.IsNaN(r.Gap) || !math.IsNaN(r.DualityGap) {
			t.Errorf("%s has no dual, yet reports %+v", choice, r)
		}
	}
}

func TestTheSeedAloneDecidesTheRoute(t *testing.T) {
	p := clouds(1, 60, 3, 2, solver.Linear{})
	for _, name := range []string{"simple_smo", "sgd", "perceptron"} {
		w := func(seed string) []float64 { return mustSolve(t, named(t, "{type: "+name+", seed: "+seed+"}"), p).W }
		if first := w("1"); !slices.Equal(first, w("1")) || slices.Equal(first, w("2")) {
			t.Errorf("%s: seed 1 gives %v and %v, and seed 2 gives %v", name, first, w("1"), w("2"))
		}
	}
}

func TestEverySolverWeighsClasses(t *testing.T) {
	for _, name := range []string{"smo", "simple_smo", "sgd", "perceptron"} {
		weight := func(option, label string) float64 {
			return named(t, "{type: "+name+", class_weights: "+option+"}").(solver.ClassWeighter).ClassWeight(label, 10, 100, 2)
		}
		if got := []float64{weight("{a: 3}", "a"), weight("{a: 3}", "b"), weight("balanced", "a")}; !slices.Equal(got, []float64{3, 1, 5}) {
			t.Errorf("%s: got %v", name, got)
		}
		if _, err := solver.NewSolver("{type: " + name + ", class_weights: {a: -1}}"); err == nil {
			t.Errorf("%s takes a negative weight", name)
		}
	}
}

func TestBadOptionsAreRefusedByKey(t *testing.T) {
	for choice, want := range map[string]string{
		"{type: simple_smo, c: .inf}":      "solver.c:",
		"{type: simple_smo, tolerance: 0}": "solver.tolerance:",
		"{type: sgd, c: -1}":               "solver.c:",
		"{type: sgd, pick: wurst}":         `did you mean "worst"`,
		"{type: sgd, eta: 1}":              "solver.eta:",
		"{type: sgd, tolerance: .nan}":     "solver.tolerance:",
		"{type: sgd, epochs: 0}":           "solver.epochs:",
		"{type: perceptron, eta: 0}":       "solver.eta:",
		"{type: perceptron, epochs: -1}":   "solver.epochs:",
	} {
		if _, err := solver.NewSolver(choice); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", choice, err, want)
		}
	}
}
