package solver_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/testkit/kkt"
	"github.com/hinge/hinge/solver"
)

// failer is what *testing.T and *rapid.T have in common.
type failer interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

// judge restates a problem for the independent checker.
func judge(p solver.Problem, c float64, squared bool) kkt.Problem {
	return kkt.Problem{X: p.X.(solver.Rows), Y: p.Y, C: kkt.Costs(len(p.Y), c, p.Weights), Squared: squared, Kernel: formula(p.Kernel)}
}

func formula(k solver.Kernel) kkt.Kernel {
	switch k := k.(type) {
	case solver.Linear:
		return kkt.Linear
	case solver.RBF:
		return kkt.RBF(k.Gamma)
	case solver.Polynomial:
		return kkt.Polynomial(k.Gamma, k.Coef0, k.Degree)
	case solver.Sigmoid:
		return kkt.Sigmoid(k.Gamma, k.Coef0)
	case pluginKernel:
		return formula(k.Kernel)
	}
	panic(fmt.Sprintf("no formula for %T", k))
}

// pluginKernel hides a kernel's type, so that it is treated as a plugin's would be.
type pluginKernel struct{ solver.Kernel }

// certify fails unless r says that it converged, the checker agrees, and r's figures are the checker's.
func certify(t failer, p kkt.Problem, r solver.Result, tolerance float64) kkt.Report {
	t.Helper()
	if r.Stop != solver.Converged {
		t.Fatalf("%v after %d iterations, with a gap of %g", r.Stop, r.Iterations, r.Gap)
	}
	want, err := p.Check(r.Alpha, r.Bias, 2*tolerance)
	if err != nil {
		t.Fatalf("a false certificate (it claims a gap of %g): %v", r.Gap, err)
	}
	// An error of one tolerance in each margin moves these sums by at most this.
	drift := tolerance * (1e-9 + floats.Sum(r.Alpha))
	for _, c := range []struct {
		name              string
		got, want, within float64
	}{
		{"Gap", max(0, r.Gap), want.Gap, 2 * tolerance},
		{"Objective", r.Objective, want.Dual, drift},
		{"Norm²", r.Norm * r.Norm, want.Norm * want.Norm, drift},
		{"AtBound", float64(r.AtBound), float64(want.AtBound), 0},
	} {
		if !math.IsNaN(c.want) && c.want != 0 && !(math.Abs(c.got-c.want) <= c.within) {
			t.Fatalf("%s is %v, but the checker finds %v", c.name, c.got, c.want)
		}
	}
	for i, margin := range want.Margins {
		// Far from the margin, only the leading digits matter.
		within := 2*tolerance + 1e-3*math.Abs(margin-1)
		if !(math.Abs(r.Margins[i]-margin) <= within) {
			t.Fatalf("row %d has the margin %v, but the checker finds %v", i, r.Margins[i], margin)
		}
		if r.W != nil && !(math.Abs(p.Y[i]*(floats.Dot(r.W, p.X[i])+r.Bias)-margin) <= within) {
			t.Fatalf("W = %v does not give row %d its margin of %v", r.W, i, margin)
		}
	}
	return want
}

func named(t failer, choice string) solver.Solver {
	t.Helper()
	s, err := solver.NewSolver(choice)
	if err != nil {
		t.Fatalf("%s: %v", choice, err)
	}
	return s
}

func mustSolve(t failer, s solver.Solver, p solver.Problem) solver.Result {
	t.Helper()
	r, err := s.Solve(t.Context(), p)
	if err != nil {
		t.Fatalf("Solve: %v", err)
	}
	return r
}

func near(got, want, relative float64) bool { return math.Abs(got-want) <= relative*math.Abs(want) }

// clouds returns two overlapping classes of unit spread, whose centres are apart in the first feature.
func clouds(seed uint64, n, features int, apart float64, k solver.Kernel) solver.Problem {
	random := rand.New(rand.NewPCG(seed, 0))
	x, y := make(solver.Rows, n), make([]float64, n)
	for i := range x {
		y[i] = float64(i%2*2 - 1)
		for range features {
			x[i] = append(x[i], random.NormFloat64())
		}
		x[i][0] += y[i] * apart / 2
	}
	return solver.Problem{X: x, Y: y, Kernel: k}
}

// separable returns two classes with an empty band of width 1 between them, off the origin.
func separable(seed uint64, n, features int, k solver.Kernel) solver.Problem {
	p := clouds(seed, n, features, 0, k)
	for i, x := range p.X.(solver.Rows) {
		x[0] = 0.3 + p.Y[i]*(0.5+math.Abs(x[0]))
	}
	return p
}

// cycling returns the row weights 2, 3, 1, 2, 3, 1 …
func cycling(n int) []float64 { return slices.Repeat([]float64{2, 3, 1}, n/3+1)[:n] }

func flights(t *testing.T, k solver.Kernel) solver.Problem {
	x, y := readRows(t, "testdata/flights.svm")
	return solver.Problem{X: x, Y: y, Kernel: k}
}

// fourKernels are those of testdata/record.sh.
var fourKernels = map[string]solver.Kernel{
	"linear":     solver.Linear{},
	"polynomial": solver.Polynomial{Gamma: 0.2, Coef0: 1, Degree: 3},
	"rbf":        solver.RBF{Gamma: 0.5},
	"sigmoid":    solver.Sigmoid{Gamma: 0.02, Coef0: -0.5},
}
