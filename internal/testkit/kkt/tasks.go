package kkt

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Box is a dual as the textbooks write it for a one-class SVM or an ε-SVR:
// minimise ½βᵀKβ − Tᵀβ with Low ≤ β ≤ High and Σβ = Total.
type Box struct {
	X            [][]float64 // a row for each variable
	T, Low, High []float64
	Total        float64
	Kernel       Kernel
	paired       bool // variables 2i and 2i+1 are one row's
}

// OneClass returns the dual of a one-class SVM. Nil weights are all 1.
func OneClass(x [][]float64, weights []float64, nu float64, k Kernel) Box {
	high := Costs(len(x), 1, weights)
	return Box{X: x, T: make([]float64, len(x)), Low: make([]float64, len(x)), High: high, Total: nu * floats.Sum(high), Kernel: k}
}

// Regression returns the dual of an ε-SVR, which has two variables for each row.
func Regression(x [][]float64, y, costs []float64, epsilon float64, k Kernel) Box {
	b := Box{Kernel: k, paired: true}
	for i, c := range costs {
		b.X, b.T = append(b.X, x[i], x[i]), append(b.T, y[i]-epsilon, y[i]+epsilon)
		b.Low, b.High = append(b.Low, 0, -c), append(b.High, c, 0)
	}
	return b
}

// variables spreads each row's coefficient over its variables.
func (b Box) variables(coef []float64) (beta []float64) {
	if !b.paired {
		return coef
	}
	for _, c := range coef {
		beta = append(beta, max(c, 0), min(c, 0))
	}
	return beta
}

// Check returns the objective. It fails unless the rows' coefficients are feasible,
// their gap is within limit, and the bias is within limit of where they put it.
func (b Box) Check(coef []float64, bias, limit float64) (objective float64, err error) {
	beta := b.variables(coef)
	if len(beta) != len(b.X) {
		return 0, fmt.Errorf("there are %d variables, not %d", len(beta), len(b.X))
	}
	if sum := floats.Sum(beta); !(math.Abs(sum-b.Total) <= rounding*(1+floats.Norm(beta, 1))) {
		return 0, fmt.Errorf("the coefficients sum to %g, not %g", sum, b.Total)
	}
	floor, ceiling := math.Inf(-1), math.Inf(1)
	for i, own := range beta {
		if !(b.Low[i]*(1+rounding) <= own && own <= b.High[i]*(1+rounding)) {
			return 0, fmt.Errorf("variable %d is %g, outside %g to %g", i, own, b.Low[i], b.High[i])
		}
		sum := 0.0
		for j, other := range beta {
			if other != 0 {
				sum += other * b.Kernel(b.X[i], b.X[j])
			}
		}
		objective += own * (sum/2 - b.T[i])
		if own < b.High[i] {
			floor = max(floor, b.T[i]-sum)
		}
		if own > b.Low[i] {
			ceiling = min(ceiling, b.T[i]-sum)
		}
	}
	switch {
	case !(floor-ceiling <= limit):
		return objective, fmt.Errorf("the KKT gap is %g, above %g", floor-ceiling, limit)
	case !(floor-limit <= bias && bias <= ceiling+limit):
		return objective, fmt.Errorf("the bias is %g, but the rows ask for %g to %g", bias, floor, ceiling)
	}
	return objective, nil
}

// Solve returns the least objective of a problem of up to a few hundred variables, to about seven digits.
func (b Box) Solve() (objective float64, err error) {
	// The program's variables are the distances from a feasible point, so that they sum to 0.
	n := len(b.X)
	origin := floats.ScaleTo(make([]float64, n), b.Total/floats.Sum(b.High), b.High)
	q := program{quadratic: mat.NewDense(n, n, nil), linear: make([]float64, n), normal: slices.Repeat([]float64{1}, n)}
	atOrigin := 0.0
	for i := range n {
		for j := range n {
			q.quadratic.Set(i, j, b.Kernel(b.X[i], b.X[j]))
		}
		sum := floats.Dot(q.quadratic.RawRowView(i), origin)
		q.linear[i], atOrigin = sum-b.T[i], atOrigin+origin[i]*(sum/2-b.T[i])
		q.limits = append(q.limits, limit{i, -1, origin[i] - b.Low[i]}, limit{i, 1, b.High[i] - origin[i]})
	}
	for at := range q.path() {
		objective = atOrigin + q.value(at.x)
		inside := !slices.ContainsFunc(q.limits, func(l limit) bool { return l.sign*at.x[l.index] > l.value+rounding })
		if inside && at.slackness() < 1e-8*(1+math.Abs(objective)) {
			return objective, nil
		}
	}
	return 0, fmt.Errorf("the interior-point method did not end in %d steps", maxSteps)
}
