package solver_test

import (
	"math"
	"math/rand/v2"
	"testing"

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
func newSparseRows(r *rand.Rand, n, head int, far float64) (s sparseRows) {
	const width, spacing = 30, 70_000_001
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
			rows, warm := newSparseRows(r, window+60, head, far), smo.Warm()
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
