package logistic

import "gonum.org/v1/gonum/mat"

// Couple returns a probability for each of k classes, given a curve and a
// decision value for each pair (0,1), (0,2) … (1,2) … that speak for the pair's
// first class. It is the second method of Wu, Lin and Weng (2004), which LIBSVM
// uses: with rᵢⱼ the probability of i against j, minimise Σ (rⱼᵢpᵢ − rᵢⱼpⱼ)²
// subject to Σp = 1.
func Couple(k int, curves []Curve, decisions []float64) []float64 {
	const least = 1e-7 // keeps every class possible, and so the system regular
	system, goal := mat.NewDense(k+1, k+1, nil), mat.NewVecDense(k+1, nil)
	goal.SetVec(k, 1)
	pair := 0
	for i := range k {
		system.Set(i, k, 1)
		system.Set(k, i, 1)
		for j := i + 1; j < k; j++ {
			r := min(max(curves[pair].At(decisions[pair]), least), 1-least)
			system.Set(i, i, system.At(i, i)+(1-r)*(1-r))
			system.Set(j, j, system.At(j, j)+r*r)
			system.Set(i, j, -r*(1-r))
			system.Set(j, i, -r*(1-r))
			pair++
		}
	}
	p := mat.NewVecDense(k+1, nil)
	_ = p.SolveVec(system, goal) // a poor condition number is reported as an error, beside a usable answer
	return p.RawVector().Data[:k]
}
