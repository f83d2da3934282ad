package solver_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/hinge/hinge/internal/testkit/kkt"
	"github.com/hinge/hinge/solver"
)

func decisions(t failer, k solver.Kernel, vectors solver.Rows, fs []solver.Function, x solver.Rows) []float64 {
	t.Helper()
	d, err := solver.NewDecider(k, vectors, fs)
	if err != nil {
		t.Fatalf("NewDecider: %v", err)
	}
	g := make([]float64, len(x)*len(fs))
	floats.AddConst(math.NaN(), g) // Decide must overwrite, not add
	d.Decide(g, x)
	return g
}

// decide scores x with the answer to a problem.
func decide(t failer, p solver.Problem, r solver.Result, x solver.Rows) []float64 {
	t.Helper()
	f := solver.Function{Bias: r.Bias}
	for i, alpha := range r.Alpha {
		if alpha > 0 {
			f.Vectors, f.Coef = append(f.Vectors, i), append(f.Coef, alpha*p.Y[i])
		}
	}
	return decisions(t, p.Kernel, p.X.(solver.Rows), []solver.Function{f}, x)
}

// plainSum returns g(x), and the size of the terms that make it up.
func plainSum(k kkt.Kernel, vectors solver.Rows, f solver.Function, x []float64) (g, size float64) {
	if f.W != nil {
		return kkt.Linear(f.W, x) + f.Bias, floats.Norm(f.W, 2) * floats.Norm(x, 2)
	}
	for j, v := range f.Vectors {
		value := k(vectors[v], x)
		g += f.Coef[j] * value
		size += math.Abs(f.Coef[j]) * (1 + math.Abs(value))
	}
	return g + f.Bias, size
}

func randomFunction(random *rand.Rand, vectors int) solver.Function {
	f := solver.Function{Bias: random.NormFloat64()}
	share := random.Float64() * 1.5
	for v := range vectors {
		if random.Float64() < share {
			f.Vectors, f.Coef = append(f.Vectors, v), append(f.Coef, 10*random.NormFloat64())
		}
	}
	return f
}

func TestDeciderEqualsThePlainSum(t *testing.T) {
	onEachPath(t, rapid.MakeCheck(func(t *rapid.T) {
		s := drawScenario(t)
		vectors := draw(t, "vectors", 37, 1, 16, 200)
		s.add(vectors + draw(t, "rows", 70, 1, 3, 300))
		x, k := s.x[vectors:], formula(s.kernel)
		fs := make([]solver.Function, draw(t, "functions", 1, 3, 10))
		for i := range fs {
			fs[i] = randomFunction(s.random, vectors)
			if _, linear := s.kernel.(solver.Linear); linear && s.random.IntN(2) == 0 {
				fs[i] = solver.Function{W: s.x[s.random.IntN(vectors)], Bias: 1}
			}
			// One row lies a hair from the boundary, where float32 alone would get the sign wrong.
			g, size := plainSum(k, s.x, fs[i], x[i%len(x)])
			fs[i].Bias += math.Copysign(1e-10*(1+size), s.random.NormFloat64()) - g
		}
		for at, got := range decisions(t, s.kernel, s.x[:vectors], fs, x) {
			row, f := at/len(fs), at%len(fs)
			want, size := plainSum(k, s.x, fs[f], x[row])
			if !(math.Abs(got-want) <= 2e-5*(1+size)) || math.Abs(want) > 1e-12*size && (got > 0) != (want > 0) {
				t.Fatalf("row %d, function %d: got %v, want %v (terms of size %g)", row, f, got, want, size)
			}
		}
	}))
}

func TestDeciderOnFarOutRows(t *testing.T) {
	vectors := solver.Rows{{0, 1}, {1, 0}, {1000, 0}, {1001, 1}, {1.7e9, 0}}
	x := solver.Rows{{0, 0}, {1000, 0}, {1000.5, 2}, {1.7e9 + 1, 0}, {1e30, -1e30}, {1e200, 0}}
	f := solver.Function{Vectors: []int{0, 1, 2, 3, 4}, Coef: []float64{1, -2, 3, -4, 5}, Bias: 0.25}
	onEachPath(t, func(t *testing.T) {
		for _, n := range []int{2, 4, 5} {
			part := solver.Function{Vectors: f.Vectors[:n], Coef: f.Coef[:n], Bias: f.Bias}
			for i, got := range decisions(t, solver.RBF{Gamma: 0.125}, vectors[:n], []solver.Function{part}, x) {
				if want, _ := plainSum(kkt.RBF(0.125), vectors, part, x[i]); !(math.Abs(got-want) <= 1e-4) {
					t.Errorf("%d vectors, row %v: got %v, want %v", n, x[i], got, want)
				}
			}
		}
	})
}

// Each function is 0 on a line of its own. The rows lie within float32's rounding of both, and come again and again.
func TestDeciderIsExactOnRepeatedRowsNearZero(t *testing.T) {
	kernel, vectors := solver.RBF{Gamma: 0.5}, solver.Rows{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}
	functions := []solver.Function{{Vectors: []int{0, 1}, Coef: []float64{1, -1}}, {Vectors: []int{2, 3}, Coef: []float64{1, -1}}}
	decider, err := solver.NewDecider(kernel, vectors, functions)
	if err != nil {
		t.Fatal(err)
	}
	rows := make(solver.Rows, 600)
	for i := range rows {
		rows[i] = []float64{float64(i%200-100) * 1e-10, float64(i%200+1) * -1e-10}
	}
	got := make([]float64, 2*len(rows))
	decider.Decide(got, rows)
	for i, value := range got {
		if want := 2 * math.Exp(-0.5) * rows[i/2][i%2]; !(math.Abs(value-want) < 1e-14) {
			t.Fatalf("row %d, function %d: got %v, want %v", i/2, i%2, value, want)
		}
	}
}
