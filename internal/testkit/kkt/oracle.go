package kkt

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// Optimum is the oracle's answer. Its alphas come close to their bounds and
// never touch them, so compare Dual, Norm and Margins, not support vectors.
type Optimum struct {
	Alpha []float64
	Bias  float64
	Report
}

// Solve finds the optimum of a problem of up to a few hundred rows. It returns
// an error unless the primal and dual values meet to six digits, which for a
// positive semi-definite kernel proves the answer.
func (p Problem) Solve() (Optimum, error) {
	n := len(p.X)
	dual := program{quadratic: mat.NewDense(n, n, nil), linear: make([]float64, n), normal: p.Y}
	for i := range n {
		for j := range n {
			dual.quadratic.Set(i, j, p.Y[i]*p.Y[j]*p.Kernel(p.X[i], p.X[j]))
		}
		dual.quadratic.Set(i, i, dual.quadratic.At(i, i)+p.ridge(i))
		dual.linear[i] = -1
		dual.limits = append(dual.limits, limit{index: i, sign: -1})
		if c := p.bound(i); !math.IsInf(c, 1) {
			dual.limits = append(dual.limits, limit{index: i, sign: 1, value: c})
		}
	}
	// The multiplier of Σαy = 0 is the bias.
	for at := range dual.path() {
		if p.Feasible(at.x) != nil || at.slackness() > 1e-8*(1+math.Abs(dual.value(at.x))) {
			continue
		}
		r := p.Measure(at.x, at.nu)
		if math.Abs(r.Primal+r.Dual) <= 1e-6*math.Abs(r.Dual) {
			return Optimum{Alpha: at.x, Bias: at.nu, Report: r}, nil
		}
	}
	return Optimum{}, fmt.Errorf("the primal and dual values did not meet in %d steps", maxSteps)
}
