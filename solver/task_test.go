package solver_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/hinge/hinge/internal/testkit/kkt"
	"github.com/hinge/hinge/solver"
)

// taskScenario is a scenario for Detect or Regress.
type taskScenario struct {
	*scenario
	task   solver.Task
	target string
}

func drawTaskScenario(t *rapid.T) taskScenario {
	s := taskScenario{drawScenario(t), draw(t, "task", solver.Detect, solver.Regress), draw(t, "target", "smooth", "steps", "constant", "offset")}
	s.smo = solver.SMO{
		C: draw(t, "its c", 10, 1, 0.01, 300), Tolerance: s.smo.Tolerance,
		Nu: draw(t, "nu", 0.5, 0.05, 0.9, 0.25), Epsilon: draw(t, "epsilon", 0.1, 0.001, 1),
	}
	if _, rbf := s.kernel.(solver.RBF); s.task == solver.Detect && !rbf {
		s.kernel, s.convex = solver.RBF{Gamma: 0.1 / float64(s.features)}, true
	}
	return s
}

// problem gives each row a target that follows from its key and its values, so that it keeps it.
func (s taskScenario) problem() (solver.Problem, kkt.Box) {
	p := s.scenario.problem(s.kernel)
	if p.Task, p.Y = s.task, nil; s.task == solver.Detect {
		return p, kkt.OneClass(s.x, p.Weights, s.smo.Nu, formula(s.kernel))
	}
	for i, x := range s.x {
		y := math.Sin(x[0]) + 0.3*math.Cos(float64(s.keys[i]))
		p.Y = append(p.Y, map[string]float64{"smooth": y, "steps": math.Round(2 * y), "constant": 3, "offset": y + 1000}[s.target])
	}
	return p, kkt.Regression(s.x, p.Y, kkt.Costs(len(s.x), s.smo.C, p.Weights), s.smo.Epsilon, formula(s.kernel))
}

// certify returns the objective, after checking the optimum and all that the Result says of it.
func (s taskScenario) certify(t failer, p solver.Problem, box kkt.Box, r solver.Result) float64 {
	t.Helper()
	objective, err := box.Check(r.Alpha, r.Bias, 2*s.smo.Tolerance)
	if err != nil || r.Stop != solver.Converged {
		t.Fatalf("%v: %v", r.Stop, err)
	}
	size := floats.Norm(r.Alpha, 1)
	if math.Abs(r.Objective-objective) > s.smo.Tolerance*size+1e-9 {
		t.Fatalf("it reports the objective %v, but has %v", r.Objective, objective)
	}
	if most := 2 * s.smo.Tolerance * floats.Sum(box.High); s.convex && !(r.DualityGap <= most+1e-9) {
		t.Fatalf("the duality gap is %v, above %v", r.DualityGap, most)
	}
	decider, err := solver.NewDecider(s.kernel, p.X, []solver.Function{r.Function(p)})
	if err != nil {
		t.Fatalf("%v", err)
	}
	values := make([]float64, len(r.Alpha))
	decider.Decide(values, p.X)
	for i, g := range values {
		if s.task == solver.Regress {
			g = p.Y[i] - g
		}
		if math.Abs(g-r.Margins[i]) > 0.01*(1+math.Abs(g)) {
			t.Fatalf("row %d has the margin %v, but its function gives %v", i, r.Margins[i], g)
		}
	}
	return objective
}

func TestEachTaskIsWarmAsColdAfterAnyChanges(t *testing.T) {
	onEachPath(t, rapid.MakeCheck(func(t *rapid.T) {
		s := drawTaskScenario(t)
		s.add(draw(t, "rows", 40, 2, 17, 80))
		warm := draw[solver.Solver](t, "carries", s.smo.Warm(), &restarter{SMO: s.smo})
		for range draw(t, "changes", 4, 2, 7) {
			p, box := s.problem()
			r, cold := mustSolve(t, warm, p), mustSolve(t, s.smo, p)
			got, want := s.certify(t, p, box, r), s.certify(t, p, box, cold)
			if s.convex {
				sameOptimum(t, got-1, want-1, r.Alpha, cold.Alpha, s.smo.Tolerance)
			}
			s.change(draw(t, "change", changes...), draw(t, "size", 5, 1, 33), r.Alpha)
		}
	}))
}

func TestEachTaskMeetsTheOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawTaskScenario(t)
		if !s.convex || s.pattern == "far out" || s.target == "offset" { // the oracle needs a convex problem of a moderate size
			s.kernel, s.convex, s.target = solver.RBF{Gamma: 1 / float64(s.features)}, true, "smooth"
		}
		s.smo.Tolerance = 1e-7
		s.add(draw(t, "rows", 20, 2, 9))
		p, box := s.problem()
		want, err := box.Solve()
		if err != nil {
			t.Fatal(err)
		}
		if got := s.certify(t, p, box, mustSolve(t, s.smo, p)); math.Abs(got-want) > 1e-6*(1+math.Abs(want)) {
			t.Fatalf("the objective is %v; the oracle's is %v", got, want)
		}
	})
}

// Large windows take rounds of blocks, and a detector's gradient is in the thousands, where float32 is coarse.
func TestEachTaskSlidesALargeWindow(t *testing.T) {
	for _, task := range []solver.Task{solver.Detect, solver.Regress} {
		s := taskScenario{&scenario{smo: solver.SMO{C: 3, Tolerance: 1e-3, Nu: 0.5, Epsilon: 0.1}, kernel: solver.RBF{Gamma: 0.02}, convex: true}, task, "smooth"}
		s.random, s.features = rand.New(rand.NewPCG(1, 2)), 5
		s.add(map[solver.Task]int{solver.Detect: 4000, solver.Regress: 1500}[task])
		warm := s.smo.Warm()
		for slide := range 61 {
			p, box := s.problem()
			if r := mustSolve(t, warm, p); slide%60 == 0 {
				s.certify(t, p, box, r)
			}
			s.change("slide", 1+slide%3*40, nil)
		}
	}
}

func TestATaskIsRefusedByWhatCannotDoIt(t *testing.T) {
	for _, c := range []struct {
		solver string
		task   solver.Task
		kernel solver.Kernel
		want   string
	}{
		{"smo", solver.Detect, solver.Linear{}, "needs the kernel rbf"},
		{"{c: .inf}", solver.Regress, solver.Linear{}, "finite"},
		{"{loss: squared_hinge}", solver.Regress, solver.Linear{}, "only for task classify"},
		{"simple_smo", solver.Regress, solver.Linear{}, "cannot do task regress"},
		{"sgd", solver.Detect, solver.Linear{}, "cannot do task detect"},
	} {
		p := clouds(1, 10, 2, 1, c.kernel)
		p.Task = c.task
		if _, err := named(t, c.solver).Solve(t.Context(), p); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %v: got %v, want %q", c.solver, c.task, err, c.want)
		}
	}
}
