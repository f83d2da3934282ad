package solver_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/hinge/hinge/internal/compute/sparse"
	"github.com/hinge/hinge/solver"
)

// sparseRows has each row twice: as a point, and as the dense row that the point stands for.
type sparseRows struct {
	points, dense solver.Rows
	y             []float64
	keys          []uint64
}

// newSparseRows centres each element, which only the points' offsets show. The first few elements are common.
func newSparseRows(r *rand.Rand, n, head, width int, far float64) (s sparseRows) {
	const spacing = 7_000_001
	centres, squares := make([]float64, width), 0.0
	for j := range centres {
		centres[j] = 0.3 * r.NormFloat64()
		squares += centres[j] * centres[j]
	}
	for i := range n {
		y, point := float64(1-2*(i%2)), make([]float64, head+1)
		for j := range head {
			point[j] = r.NormFloat64() + y/3
		}
		dense := append([]float64{}, point[:head]...)
		point[head] = squares / 2
		for j, centre := range centres {
			v := 0.0
			if j == 0 && far > 0 || r.IntN(2+j) == 0 {
				v = r.NormFloat64() + y/2 + far*float64(max(1-j, 0))
				point = append(point, float64(j*spacing), v)
			}
			dense, point[head] = append(dense, v-centre), point[head]-v*centre
		}
		s.points, s.dense, s.y, s.keys = append(s.points, point), append(s.dense, dense), append(s.y, y), append(s.keys, uint64(i))
	}
	return s
}

func TestSparseRowsSlideToTheOptimumOfTheirDenseForm(t *testing.T) {
	kernels := []solver.Kernel{solver.RBF{Gamma: 0.2}, solver.Linear{}, solver.Polynomial{Gamma: 0.1, Coef0: 1, Degree: 3}, solver.Sigmoid{Gamma: 0.01, Coef0: -0.2}}
	onEachPath(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			kernel, head, window, far := kernels[r.IntN(len(kernels))], r.IntN(3), 10+r.IntN(70), 0.0
			if kernel == kernels[0] && r.IntN(3) == 0 {
				far = 1e7 // where a distance cannot be had from dot products
			}
			smo := solver.SMO{C: []float64{0.3, 5}[r.IntN(2)], Tolerance: []float64{1e-3, 1e-7}[r.IntN(2)], CacheMB: 1}
			if kernel != kernels[3] && r.IntN(4) == 0 {
				smo.Loss = "squared_hinge"
			}
			peers := []int{0, 200, 1 << 20}[r.IntN(3)] // which leave room for all the rows of K, for some, or for none
			rows, warm := newSparseRows(r, window+60, head, 30, far), smo.Warm()
			for from, to := 0, window; to <= len(rows.y); from, to = from+r.IntN(12)*min(window/60, 1), to+1+r.IntN(20) {
				p := solver.Problem{X: sparse.Matrix{Points: rows.points[from:to], Head: sparse.Head(head)}, Y: rows.y[from:to], Keys: rows.keys[from:to], Kernel: kernel, Peers: peers}
				result, dense := mustSolve(t, warm, p), solver.Problem{X: rows.dense[from:to], Y: p.Y, Kernel: kernel}
				problem := judge(dense, smo.C, smo.Loss != "")
				if _, err := problem.Check(result.Alpha, result.Bias, 2*smo.Tolerance); err != nil || result.Stop != solver.Converged {
					t.Fatalf("rows %d to %d: %v, %v", from, to, result.Stop, err)
				}
				decider, err := solver.NewDecider(kernel, p.X, []solver.Function{result.Function(p)})
				if err != nil {
					t.Fatal(err)
				}
				got, last := make([]float64, 1), len(rows.y)-1
				decider.Decide(got, rows.points[last:])
				if want := problem.Function(result.Alpha)(rows.dense[last]) + result.Bias; !(math.Abs(got[0]-want) < 1e-7) {
					t.Fatalf("the decision is %v, want %v", got[0], want)
				}
			}
		})
	})
}

// A narrow kernel keeps the rows apart, so that their steps pay when taken at once. With the others they overshoot.
func TestManySparseRowsReachTheOptimumOfTheirDenseForm(t *testing.T) {
	const window, slid = 560, 40
	rows := newSparseRows(rand.New(rand.NewPCG(1, 2)), window+2*slid, 1, 60, 0)
	for _, kernel := range []solver.Kernel{solver.RBF{Gamma: 2}, solver.RBF{Gamma: 0.3}, solver.RBF{Gamma: 0.02}, solver.Linear{}} {
		for _, task := range []solver.Task{solver.Classify, solver.Regress, solver.Detect} {
			smo := solver.SMO{C: 2, Nu: 0.2, Epsilon: 0.1, Tolerance: 1e-3, CacheMB: 4}
			if smo.CheckTask(task, kernel) != nil {
				continue
			}
			warm := smo.Warm()
			for from := 0; from <= 2*slid; from += slid {
				to := from + window
				p := solver.Problem{Task: task, X: rows.dense[from:to], Y: rows.y[from:to], Kernel: kernel}
				want := mustSolve(t, smo, p)
				p.X, p.Keys = sparse.Matrix{Points: rows.points[from:to], Head: 1}, rows.keys[from:to]
				got := mustSolve(t, warm, p)
				if got.Stop != solver.Converged || !(math.Abs(got.Objective-want.Objective) <= 1e-5*math.Abs(want.Objective)) {
					t.Errorf("%v, %v, from row %d: %v at %v, want %v", kernel, task, from, got.Stop, got.Objective, want.Objective)
				}
			}
		}
	}
}

func TestTestedSparseRowsGetTheSameDecisions(t *testing.T) {
	rows := newSparseRows(rand.New(rand.NewPCG(3, 4)), 50, 2, 30, 0)
	vectors, points := sparse.Matrix{Points: rows.points[:40], Head: 2}, rows.points[40:]
	functions := []solver.Function{
		{Vectors: []int{0, 3, 19, 20, 39}, Coef: []float64{1, -2, 0.5, 3, -1}, Bias: 0.25},
		{Vectors: []int{3, 21}, Coef: []float64{-1, 4}},
	}
	for _, kernel := range []solver.Kernel{solver.RBF{Gamma: 0.2}, solver.Linear{}, solver.Polynomial{Gamma: 0.1, Coef0: 1, Degree: 3}} {
		decider, err := solver.NewDecider(kernel, vectors, functions)
		if err != nil {
			t.Fatal(err)
		}
		got, want := make([]float64, 2*len(points)), make([]float64, 2*len(points))
		decider.Decide(got, sparse.Matrix{Points: points, Head: 2, Tested: true})
		if decider.Decide(want, points); !floats.EqualApprox(got, want, 1e-10) {
			t.Errorf("%v: got %v, want %v", kernel, got, want)
		}
	}
}
