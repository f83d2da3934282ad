package kkt

import (
	"math"
	"strings"
	"testing"
)

// line has +1 at 3 and 5, and −1 at 1. Its widest margin is g(x) = x − 2, with α = (½, 0, ½).
func line(c float64, squared bool) Problem {
	return Problem{X: [][]float64{{3}, {5}, {1}}, Y: []float64{1, 1, -1}, C: Costs(3, c, nil), Squared: squared, Kernel: Linear}
}

// worked holds optima found with pencil and paper.
var worked = map[string]struct {
	problem    Problem
	alpha      []float64
	bias, dual float64
}{
	"hard":    {line(math.Inf(1), false), []float64{0.5, 0, 0.5}, -2, -0.5},
	"soft":    {line(10, false), []float64{0.5, 0, 0.5}, -2, -0.5},
	"bounded": {line(0.3, false), []float64{0.3, 0, 0.3}, -1.2, -0.42},
	"squared": {line(1, true), []float64{0.4, 0, 0.4}, -1.6, -0.4},
}

func TestCheckAcceptsOptima(t *testing.T) {
	for name, w := range worked {
		r, err := w.problem.Check(w.alpha, w.bias, 1e-9)
		if err != nil || math.Abs(r.Dual-w.dual) > 1e-9 || math.Abs(r.Primal+w.dual) > 1e-9 {
			t.Errorf("%s: got %+v, %v; want the value %v on both sides", name, r, err, w.dual)
		}
	}
}

func TestCheckRefusesEachKindOfFault(t *testing.T) {
	weighted := line(10, false)
	weighted.C = Costs(3, 10, []float64{1, 1, 0.01})
	for _, c := range []struct {
		problem Problem
		alpha   []float64
		bias    float64
		want    string
	}{
		{line(10, false), []float64{0.5, 0.5}, -2, "2 alphas"},
		{line(10, false), []float64{0.6, -0.1, 0.5}, -2, "outside"},
		{line(10, false), []float64{math.NaN(), 0, 0.5}, -2, "outside"},
		{weighted, []float64{0.5, 0, 0.5}, -2, "outside"},
		{line(10, false), []float64{0.5, 0, 0.4999}, -2, "balance"},
		{line(10, false), []float64{0, 0, 0}, 0, "gap"},
		{line(10, false), []float64{0.499, 0, 0.499}, -2, "gap"},
		{line(10, false), []float64{0.501, 0, 0.501}, -2, "gap"},
		{line(1, true), []float64{0.5, 0, 0.5}, -2, "gap"},
		{line(10, false), []float64{0.5, 0, 0.5}, -2.01, "rows ask"},
		{line(10, false), []float64{0.5, 0, 0.5}, math.NaN(), "rows ask"},
		{line(0.3, false), []float64{0.3, 0, 0.3}, -1, "middle"},
	} {
		if _, err := c.problem.Check(c.alpha, c.bias, 0.002); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("alpha %v, bias %v: got %v, want an error with %q", c.alpha, c.bias, err, c.want)
		}
	}
}

func TestKernels(t *testing.T) {
	x, z := []float64{1, 2}, []float64{3, -1}
	for name, c := range map[string][2]float64{
		"linear":     {Linear(x, z), 1},
		"rbf":        {RBF(0.5)(x, z), math.Exp(-6.5)},
		"polynomial": {Polynomial(2, 1, 3)(x, z), 27},
		"sigmoid":    {Sigmoid(2, -0.5)(x, z), math.Tanh(1.5)},
	} {
		if math.Abs(c[0]-c[1]) > 1e-15 {
			t.Errorf("%s: got %v, want %v", name, c[0], c[1])
		}
	}
}
