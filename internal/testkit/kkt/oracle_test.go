package kkt

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestOracleFindsWorkedOptima(t *testing.T) {
	for name, w := range worked {
		got, err := w.problem.Solve()
		if err != nil || !floats.EqualApprox(got.Alpha, w.alpha, 1e-5) || math.Abs(got.Dual-w.dual) > 1e-6 {
			t.Errorf("%s: got %+v, %v; want alpha %v", name, got, err, w.alpha)
		}
	}
}

func TestOracleValuesMeetOnNoisyRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 60 {
		p := Problem{Squared: trial%2 == 0, Kernel: []Kernel{Linear, RBF(0.5), Polynomial(0.5, 1, 3)}[trial%3]}
		c := math.Pow(10, float64(trial%5-2))
		for i := range 40 {
			y := float64(i%2*2 - 1)
			p.X = append(p.X, []float64{y + random.NormFloat64(), random.NormFloat64()})
			p.Y, p.C = append(p.Y, y), append(p.C, c*(0.5+random.Float64()))
		}
		got, err := p.Solve()
		if err != nil || math.Abs(got.Primal+got.Dual) > 1e-6*got.Primal {
			t.Errorf("trial %d: primal %v, dual %v, %v", trial, got.Primal, got.Dual, err)
		}
	}
}

func TestOracleFailsWhereThereIsNoOptimum(t *testing.T) {
	p := line(math.Inf(1), false)
	p.Y = []float64{-1, 1, 1}
	if got, err := p.Solve(); err == nil {
		t.Errorf("no line separates these rows, yet got %+v", got)
	}
}
