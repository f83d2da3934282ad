package solver_test

import (
	"context"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/hinge/hinge/internal/compute/simd"
	"github.com/hinge/hinge/internal/testkit/kkt"
	"github.com/hinge/hinge/solver"
)

// Every run draws the same cases, unless it is given -rapid.seed. Both flags exist, so Set cannot fail.
func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
}

// onEachPath runs a test on each vector path that this machine has. The path
// belongs to the process, so no test in this package may be parallel.
func onEachPath(t *testing.T, test func(*testing.T)) {
	for _, path := range simd.Paths() {
		t.Run(path, func(t *testing.T) {
			defer simd.Use(path)()
			test(t)
		})
	}
}

// stream makes rows of one pattern, and holds those now in the window.
type stream struct {
	random    *rand.Rand
	features  int
	pattern   string
	separable bool

	x          solver.Rows
	y, weights []float64
	keys       []uint64
	lastKey    uint64
}

var patterns = []string{"none", "duplicates", "grid", "far out", "offset", "rare class", "one-hot", "waking columns"}

func (s *stream) row() (x []float64, y float64) {
	y = float64(s.random.IntN(2)*2 - 1)
	switch {
	case s.pattern == "rare class" && s.random.IntN(8) > 0:
		y = 1
	case s.pattern == "duplicates" && len(s.x) > 0 && s.random.IntN(2) == 0:
		twin := s.random.IntN(len(s.x))
		if s.separable {
			y = s.y[twin]
		}
		return slices.Clone(s.x[twin]), y
	}
	x = make([]float64, s.features)
	for f := range x {
		x[f] = s.random.NormFloat64()
	}
	x[0] += y
	if s.separable {
		x[0] = y * (0.6 + math.Abs(x[0]))
	}
	switch {
	case s.pattern == "grid":
		for f := range x {
			x[f] = math.Round(x[f])
		}
	case s.pattern == "one-hot":
		clear(x[1:])
		for run := range slices.Chunk(x[1:], 6) {
			run[s.random.IntN(len(run))*s.random.IntN(2)] = 1
		}
	case s.pattern == "waking columns": // constant at first, and then one more of them varies every few rows
		for f := 1 + int(s.lastKey)/20; f < len(x); f++ {
			x[f] = 0.5
		}
	case s.pattern == "offset":
		floats.AddConst(5, x)
	case s.pattern == "far out" && s.random.IntN(15) == 0:
		floats.Scale(30, x)
	}
	return x, y
}

func (s *stream) add(n int) {
	for range n {
		x, y := s.row()
		s.lastKey += 1 + s.random.Uint64N(3)
		s.x, s.y, s.weights, s.keys = append(s.x, x), append(s.y, y), append(s.weights, 1), append(s.keys, s.lastKey)
	}
}

func (s *stream) evict(leaves func(i int) bool) {
	for i := range slices.Backward(s.y) {
		if leaves(i) {
			s.x, s.y = slices.Delete(s.x, i, i+1), slices.Delete(s.y, i, i+1)
			s.weights, s.keys = slices.Delete(s.weights, i, i+1), slices.Delete(s.keys, i, i+1)
		}
	}
}

// problem adds rows until both classes are there, and returns the window.
func (s *stream) problem(k solver.Kernel) solver.Problem {
	for !slices.Contains(s.y, 1) || !slices.Contains(s.y, -1) {
		s.add(1)
	}
	return solver.Problem{X: slices.Clone(s.x), Y: slices.Clone(s.y), Weights: slices.Clone(s.weights), Keys: slices.Clone(s.keys), Kernel: k}
}

var changes = []string{"slide", "add", "evict at random", "evict the support", "evict a class", "replace all", "weigh rows", "weigh a class", "nothing"}

// change alters the window, whose last optimum was alpha.
func (s *stream) change(how string, n int, alpha []float64) {
	weight := func() float64 { return math.Exp(4*s.random.Float64() - 2) }
	switch how {
	case "slide":
		s.evict(func(i int) bool { return i < n })
		s.add(n)
	case "add":
		s.add(n)
	case "evict at random":
		s.evict(func(int) bool { return s.random.IntN(3) == 0 })
	case "evict the support":
		s.evict(func(i int) bool { return alpha[i] > 0 })
	case "evict a class":
		s.evict(func(i int) bool { return s.y[i] < 0 })
		s.add(n)
	case "replace all":
		s.evict(func(int) bool { return true })
		s.add(n)
	case "weigh rows":
		for range n {
			s.weights[s.random.IntN(len(s.weights))] = weight()
		}
	case "weigh a class":
		w := weight()
		for i, y := range s.y {
			if y > 0 {
				s.weights[i] = w
			}
		}
	}
}

// scenario is a solver, a kernel, and a stream for them.
type scenario struct {
	stream
	smo    solver.SMO
	kernel solver.Kernel
	convex bool
}

func draw[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func drawKernel(t *rapid.T, features int) solver.Kernel {
	gamma := draw(t, "gamma × features", 1, 0.1, 4) / float64(features)
	return draw[solver.Kernel](t, "kernel",
		solver.RBF{Gamma: gamma}, solver.Linear{},
		solver.Polynomial{Gamma: gamma / 4, Coef0: 1, Degree: 2}, solver.Sigmoid{Gamma: gamma / 4, Coef0: -0.5},
		solver.Polynomial{Gamma: gamma / 40, Coef0: 1, Degree: 3}, pluginKernel{solver.RBF{Gamma: gamma}})
}

func drawScenario(t *rapid.T) *scenario {
	s := &scenario{}
	s.random = rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	s.features = draw(t, "features", 2, 8, 1, 17, 70, 3, 150)
	s.pattern = draw(t, "pattern", patterns...)
	s.kernel = drawKernel(t, s.features)
	s.smo = solver.SMO{C: draw(t, "c", 10, 1, 0.01, 1000), Tolerance: draw(t, "tolerance", 1e-3, 1e-5, 1e-7), Loss: "hinge"}
	_, sigmoid := s.kernel.(solver.Sigmoid)
	// Without an upper bound on the alphas, an indefinite kernel may have no minimum.
	s.convex = !sigmoid
	if s.convex {
		switch draw(t, "slack", "hinge", "squared", "none") {
		case "squared":
			s.smo.Loss = "squared_hinge"
		case "none":
			s.smo.C, s.separable = math.Inf(1), true
		}
	}
	return s
}

func (s *scenario) judge(p solver.Problem) kkt.Problem {
	return judge(p, s.smo.C, s.smo.Loss == "squared_hinge")
}

// sameOptimum fails unless two objectives are as close as their gaps require. By
// convexity, each is above the optimum by at most its gap times the distance between the alphas.
func sameOptimum(t failer, got, want float64, gotAlpha, wantAlpha []float64, tolerance float64) {
	t.Helper()
	if within := tolerance*floats.Distance(gotAlpha, wantAlpha, 1) + 1e-6*math.Abs(want); !(math.Abs(got-want) <= within) {
		t.Fatalf("the objective is %v, want %v within %g", got, want, within)
	}
}

// step holds the warm solver to the checker, and to a cold fit, on the window as it now is.
func (s *scenario) step(t failer, warm solver.Solver) (alpha []float64) {
	t.Helper()
	p := s.problem(s.kernel)
	r := mustSolve(t, warm, p)
	got := certify(t, s.judge(p), r, s.smo.Tolerance)
	if s.convex {
		cold := mustSolve(t, s.smo, p)
		sameOptimum(t, got.Dual, certify(t, s.judge(p), cold, s.smo.Tolerance).Dual, r.Alpha, cold.Alpha, s.smo.Tolerance)
	}
	alpha = slices.Clone(r.Alpha)
	// A Result is the caller's, to do with as it likes.
	clear(r.Alpha)
	clear(r.Margins)
	clear(r.W)
	return alpha
}

func TestWarmEqualsColdAfterAnyChanges(t *testing.T) {
	onEachPath(t, rapid.MakeCheck(func(t *rapid.T) {
		s := drawScenario(t)
		s.add(draw(t, "rows", 40, 2, 17, 100))
		warm := s.smo.Warm()
		alpha := s.step(t, warm)
		for range draw(t, "changes", 5, 2, 9) {
			s.change(draw(t, "change", changes...), draw(t, "size", 5, 1, 33), alpha)
			alpha = s.step(t, warm)
		}
	}))
}

// A small problem with a start has a path of its own, on memory that the last one used.
func TestAStartFromTheLastAlphasEqualsCold(t *testing.T) {
	onEachPath(t, rapid.MakeCheck(func(t *rapid.T) {
		s := drawScenario(t)
		s.smo.Tolerance = draw(t, "its tolerance", 1e-3, 1e-4, s.smo.Tolerance)
		s.add(draw(t, "rows", 40, 2, 17, 200))
		restarted := &restarter{SMO: s.smo}
		alpha := s.step(t, restarted)
		for range draw(t, "changes", 3, 6) {
			s.change(draw(t, "change", changes...), draw(t, "size", 1, 5, 33), alpha)
			alpha = s.step(t, restarted)
		}
	}))
}

// restarter keeps only the alphas from one problem to the next.
type restarter struct {
	solver.SMO
	alphas map[uint64]float64
}

func (r *restarter) Solve(ctx context.Context, p solver.Problem) (solver.Result, error) {
	for _, key := range p.Keys {
		p.Start = append(p.Start, r.alphas[key])
	}
	result, err := r.SMO.Solve(ctx, p)
	r.alphas = map[uint64]float64{}
	for i, alpha := range result.Alpha {
		r.alphas[p.Keys[i]] = alpha
	}
	return result, err
}

// These windows outgrow the solver's working block, and its cache.
func TestWarmEqualsColdOnLargeWindows(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		for name, s := range map[string]scenario{
			"narrow":  {stream{features: 3, pattern: "far out"}, solver.SMO{C: 10}, solver.RBF{Gamma: 0.3}, true},
			"wide":    {stream{features: 64, separable: true}, solver.SMO{C: 10, CacheMB: 1}, solver.RBF{Gamma: 0.004}, true},
			"linear":  {stream{features: 5, pattern: "duplicates"}, solver.SMO{C: 1}, solver.Linear{}, true},
			"squared": {stream{features: 4, pattern: "rare class"}, solver.SMO{C: 1, Loss: "squared_hinge"}, solver.Polynomial{Gamma: 0.2, Coef0: 1, Degree: 2}, true},
		} {
			t.Run(name, func(t *testing.T) {
				s.random, s.smo.Tolerance = rand.New(rand.NewPCG(1, 0)), 0.001
				s.add(2300)
				warm := s.smo.Warm()
				for _, how := range []string{"weigh a class", "slide", "evict at random"} {
					p := s.problem(s.kernel)
					certify(t, s.judge(p), mustSolve(t, warm, p), s.smo.Tolerance)
					s.change(how, 100, nil)
				}
				s.step(t, warm)

				restarted := &restarter{SMO: s.smo}
				s.evict(func(i int) bool { return i >= 1000 })
				s.step(t, restarted)
				s.change("slide", 3, nil)
				s.step(t, restarted)
			})
		}
	})
}

func TestRoundingDoesNotGatherOverManySlides(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		s := scenario{stream{random: rand.New(rand.NewPCG(2, 0)), features: 2}, solver.SMO{C: 300, Tolerance: 0.001}, solver.RBF{Gamma: 0.2}, true}
		s.add(150)
		warm := s.smo.Warm()
		for range 400 {
			s.change("slide", 7, nil)
			p := s.problem(s.kernel)
			certify(t, s.judge(p), mustSolve(t, warm, p), s.smo.Tolerance)
		}
	})
}

func TestSMOAgreesWithTheOracle(t *testing.T) {
	onEachPath(t, rapid.MakeCheck(func(t *rapid.T) {
		s := drawScenario(t)
		if !s.convex {
			t.Skip("the oracle needs a convex problem")
		}
		s.smo.Tolerance = 1e-7
		s.add(draw(t, "rows", 30, 2, 45))
		s.change("weigh rows", 10, nil)
		p := s.problem(s.kernel)
		want, err := s.judge(p).Solve()
		if err != nil {
			t.Fatalf("the oracle: %v", err)
		}
		r := mustSolve(t, s.smo, p)
		got := certify(t, s.judge(p), r, s.smo.Tolerance)
		sameOptimum(t, r.Objective, want.Dual, r.Alpha, want.Alpha, s.smo.Tolerance)
		// The primal is strongly convex in w, so w is unique although the alphas need not be.
		if math.Abs(r.Norm-want.Norm) > 0.003*math.Sqrt(want.Primal) {
			t.Fatalf("‖w‖ is %v; the oracle's is %v", r.Norm, want.Norm)
		}
		if !(math.Abs(r.DualityGap-(got.Primal+got.Dual)) <= 1e-4*want.Primal) {
			t.Fatalf("the duality gap is %v; the checker finds %v", r.DualityGap, got.Primal+got.Dual)
		}
	}))
}

func TestAnyStartLeadsToTheOptimum(t *testing.T) {
	p := clouds(1, 80, 3, 2, solver.RBF{Gamma: 0.5})
	smo := solver.SMO{C: 10, Tolerance: 0.001}
	cold := mustSolve(t, smo, p)
	for _, start := range [][]float64{cycling(80), slices.Repeat([]float64{1e9, -3}, 40), slices.Repeat([]float64{math.NaN()}, 80), cold.Alpha} {
		p.Start = start
		certify(t, judge(p, 10, false), mustSolve(t, smo, p), 0.001)
	}
	if again := mustSolve(t, smo, p); again.Iterations > cold.Iterations/4 {
		t.Errorf("from the optimum it took %d iterations, and from nothing %d", again.Iterations, cold.Iterations)
	}
}
