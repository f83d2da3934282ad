package plots

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hinge/hinge/model"
)

func TestComponentsAgreeWithADecomposition(t *testing.T) {
	const n = 200
	factors := []float64{0.01, 1, 5, 1, 0}
	features := make([]model.Feature, len(factors))
	random := rand.New(rand.NewPCG(1, 2))
	rows, scaled := make([][]float64, n), mat.NewDense(n, len(factors), nil)
	for i := range rows {
		a, b, c := random.NormFloat64(), random.NormFloat64(), random.NormFloat64()
		rows[i] = []float64{900 + 300*a, b - 2*a, 0.1 * c, b + c/3, 7}
		for j, factor := range factors {
			features[j].Scaling.Factor = factor
			scaled.Set(i, j, rows[i][j]*factor)
		}
	}
	var pc stat.PC
	pc.PrincipalComponents(scaled, nil)
	want := pc.VarsTo(nil)

	stray := []float64{900, 0, 500, 0, 7} // must not count
	pl := componentPlane(features, append(rows, stray), "data")
	xs, ys := make([]float64, n), make([]float64, n)
	for i, row := range rows {
		p := pl.project(row)
		xs[i], ys[i] = p.X, p.Y
	}
	for i, places := range [][]float64{xs, ys} {
		if got := stat.Variance(places, nil); math.Abs(got/want[i]-1) > 1e-6 {
			t.Errorf("component %d has the variance %v, want %v", i+1, got, want[i])
		}
	}

	row := make([]float64, len(factors))
	pl.at(row, XY{2, -1})
	if p := pl.project(row); math.Hypot(p.X-2, p.Y+1) > 1e-6 {
		t.Errorf("the row at (2, -1) is projected to %v", p)
	}
}
