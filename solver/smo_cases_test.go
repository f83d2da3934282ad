package solver_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/solver"
)

// onEachExactSolver runs a test on simple_smo, and on smo on each vector path.
func onEachExactSolver(t *testing.T, c float64, test func(*testing.T, solver.Solver)) {
	t.Run("simple_smo", func(t *testing.T) { test(t, named(t, fmt.Sprintf("{type: simple_smo, c: %v}", c))) })
	onEachPath(t, func(t *testing.T) { test(t, solver.SMO{C: c, Tolerance: 0.001}) })
}

// checkUsable fails unless r is a finite, feasible point, and the optimum if it says so.
func checkUsable(t *testing.T, p solver.Problem, c float64, r solver.Result) {
	t.Helper()
	checker := judge(p, c, false)
	if err := checker.Feasible(r.Alpha); err != nil {
		t.Fatal(err)
	}
	if sum := r.Bias + r.Objective + floats.Sum(r.Margins); math.IsNaN(sum) || math.IsInf(sum, 0) {
		t.Fatalf("not finite: %+v", r)
	}
	if r.Stop == solver.Converged {
		certify(t, checker, r, 0.001)
	}
}

func TestAHugeOffsetChangesNothing(t *testing.T) {
	onEachExactSolver(t, 10, func(t *testing.T, s solver.Solver) {
		p := solver.Problem{X: solver.Rows{{0}, {1}, {4}, {5}}, Y: []float64{1, 1, -1, -1}, Kernel: solver.RBF{Gamma: 0.5}}
		want := mustSolve(t, s, p)
		p.X = solver.Rows{{1.7e9}, {1.7e9 + 1}, {1.7e9 + 4}, {1.7e9 + 5}}
		got := mustSolve(t, s, p)
		certify(t, judge(p, 10, false), got, 0.001)
		if !floats.EqualApprox(got.Alpha, want.Alpha, 0.005) || slices.Min(decide(t, p, got, p.X.(solver.Rows))[:2]) < 0.99 {
			t.Errorf("got %+v, and without the offset %+v", got, want)
		}
	})
}

func TestUnscaledRowsEndWithinTheBudget(t *testing.T) {
	onEachExactSolver(t, 10, func(t *testing.T, s solver.Solver) {
		p := solver.Problem{X: solver.Rows{{1e4}, {2e4}, {3e4}, {4e4}}, Y: []float64{-1, 1, -1, 1}, Kernel: solver.Linear{}}
		r, err := s.Solve(endAfterPolls(t, 300), p)
		if err != nil {
			t.Fatal(err)
		}
		checkUsable(t, p, 10, r)
	})
}

func TestAHighDegreeIsRightOrNamesTheOverflow(t *testing.T) {
	onEachExactSolver(t, 10, func(t *testing.T, s solver.Solver) {
		// Degree 8 is past the range of float32, and 64 past that of float64.
		for _, degree := range []int{8, 64} {
			p := solver.Problem{X: solver.Rows{{1000}, {2000}}, Y: []float64{1, -1}, Kernel: solver.Polynomial{Gamma: 1, Degree: degree}}
			r, err := s.Solve(t.Context(), p)
			if errors.Is(err, solver.ErrOverflow) {
				continue
			}
			if err != nil || degree == 64 {
				t.Fatalf("degree %d: got %v, want ErrOverflow", degree, err)
			}
			certify(t, judge(p, 10, false), r, 0.001)
			if g := decide(t, p, r, p.X.(solver.Rows)); !floats.EqualApprox(g, p.Y, 0.002) {
				t.Errorf("the decisions are %v", g)
			}
		}
	})
}

func TestNoisyXORWithAHugeCGivesNoFalseCertificate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	x, y := make(solver.Rows, 200), make([]float64, 200)
	for i := range x {
		x[i] = []float64{random.NormFloat64(), random.NormFloat64()}
		y[i] = math.Copysign(1, x[i][0]*x[i][1]+0.3*random.NormFloat64())
	}
	p := solver.Problem{X: x, Y: y, Kernel: solver.RBF{Gamma: 0.001}}
	want, err := judge(p, 1e5, false).Solve()
	if err != nil {
		t.Fatal(err)
	}
	onEachExactSolver(t, 1e5, func(t *testing.T, s solver.Solver) {
		r, err := s.Solve(endAfterPolls(t, 20_000), p)
		if err != nil {
			t.Fatal(err)
		}
		checkUsable(t, p, 1e5, r)
		if r.Stop == solver.Converged && !near(r.Objective, want.Dual, 1e-4) {
			t.Errorf("converged at %v, but the optimum is %v", r.Objective, want.Dual)
		}
	})
}

func TestDegenerateRowsGiveOneFiniteAnswer(t *testing.T) {
	problems := []solver.Problem{{X: solver.Rows{{1}, {3}}, Y: []float64{1, -1}, Kernel: solver.Sigmoid{Gamma: 1}}}
	for _, k := range fourKernels {
		problems = append(problems,
			solver.Problem{X: solver.Rows{{1}, {1}}, Y: []float64{1, -1}, Kernel: k},
			solver.Problem{X: solver.Rows{{0, 0}, {0, 0}, {0, 0}}, Y: []float64{1, -1, -1}, Kernel: k})
	}
	onEachExactSolver(t, 10, func(t *testing.T, s solver.Solver) {
		for _, p := range problems {
			first, second := mustSolve(t, s, p), mustSolve(t, s, p)
			checkUsable(t, p, 10, first)
			if first.Stop != solver.Converged || first.Bias != second.Bias || !slices.Equal(first.Alpha, second.Alpha) {
				t.Errorf("%#v: got %+v, then %+v", p.Kernel, first, second)
			}
		}
	})
}

func TestFarOutRowsKeepTheirPrecision(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		p := clouds(1, 120, 3, 2, solver.RBF{Gamma: 0.125})
		for i, x := range p.X.(solver.Rows) {
			x[1] += []float64{0, 0, 1000, -1e6, 40}[i%5]
		}
		p.X.(solver.Rows)[7][2] = 1e30
		certify(t, judge(p, 10, false), mustSolve(t, solver.SMO{C: 10, Tolerance: 0.001}, p), 0.001)
	})
}

func TestAHardMarginOnOverlappingRowsIsRefused(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		problems := map[string]solver.Problem{
			"linear":     clouds(1, 200, 3, 1, solver.Linear{}),
			"polynomial": clouds(1, 200, 2, 1, solver.Polynomial{Gamma: 0.5, Coef0: 1, Degree: 2}),
			"flights":    flights(t, solver.Linear{}),
		}
		for seed := range uint64(40) { // how the twins' kernel values round decides the way that the alphas grow
			p := clouds(seed, 3+int(seed), 1+int(seed%3), 20, solver.RBF{Gamma: 1})
			copy(p.X.(solver.Rows)[0], p.X.(solver.Rows)[1])
			problems[fmt.Sprint("twins ", seed)] = p
		}
		problems["three rows"] = solver.Problem{X: solver.Rows{{1}, {2}, {1}}, Y: []float64{1, 1, -1}, Kernel: solver.RBF{Gamma: 1}}
		for name, p := range problems {
			if r, err := (solver.SMO{C: math.Inf(1), Tolerance: 0.001}).Solve(t.Context(), p); !errors.Is(err, solver.ErrNotSeparable) {
				t.Errorf("%s: got %v, %v; want ErrNotSeparable", name, r.Stop, err)
			}
		}
	})
}

func TestAHardMarginReturnsOnceTheOverlapLeaves(t *testing.T) {
	s := scenario{stream{random: rand.New(rand.NewPCG(1, 0)), features: 2, separable: true}, solver.SMO{C: math.Inf(1), Tolerance: 0.001}, solver.Linear{}, true}
	s.add(50)
	warm := s.smo.Warm()
	s.step(t, warm)
	s.add(1)
	s.x[50], s.y[50] = s.x[0], -s.y[0]
	if _, err := warm.Solve(t.Context(), s.problem(s.kernel)); !errors.Is(err, solver.ErrNotSeparable) {
		t.Fatalf("got %v, want ErrNotSeparable", err)
	}
	s.change("slide", 1, nil)
	s.evict(func(i int) bool { return i == 49 })
	s.step(t, warm)
}
