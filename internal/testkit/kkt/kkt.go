// Package kkt is the tests' second opinion on a support vector machine. It
// measures an answer against the optimality conditions, and solves small
// problems by an interior-point method. All of it is plain float64, and it
// imports nothing from the rest of hinge, so it cannot share a solver's mistake.
package kkt

import (
	"fmt"
	"math"
)

// Problem is a two-class training set and its penalties.
type Problem struct {
	X       [][]float64
	Y       []float64 // +1 or −1
	C       []float64 // for each row; +Inf is a hard margin
	Squared bool      // the penalty is Σ Cᵢξᵢ², not Σ Cᵢξᵢ
	Kernel  Kernel
}

// Costs returns c × weights[i] for n rows. Nil weights are all 1.
func Costs(n int, c float64, weights []float64) []float64 {
	costs := make([]float64, n)
	for i := range costs {
		costs[i] = c
		if weights != nil {
			costs[i] *= weights[i]
		}
	}
	return costs
}

// Report is what follows from a set of alphas and a bias.
type Report struct {
	Margins []float64 // yᵢg(xᵢ)
	Norm    float64   // ‖w‖; NaN if an indefinite kernel makes its square negative
	Dual    float64   // ½αᵀQα − Σα, which is −Primal at the optimum
	Primal  float64

	// The conditions ask for Floor ≤ bias ≤ Ceiling. Gap is Floor − Ceiling,
	// the violation by the worst pair of rows, or 0.
	Floor, Ceiling, Gap float64

	Free, AtBound int // alphas strictly between their bounds, and at Cᵢ
}

// rounding is the relative error that feasibility forgives.
const rounding = 1e-9

// Check returns an error unless the alphas are feasible, their gap is within
// limit, and the bias is within limit of where they put it.
func (p Problem) Check(alpha []float64, bias, limit float64) (Report, error) {
	if err := p.Feasible(alpha); err != nil {
		return Report{}, err
	}
	r := p.Measure(alpha, bias)
	middle := (r.Floor + r.Ceiling) / 2
	switch {
	case !(r.Gap <= limit):
		return r, fmt.Errorf("the KKT gap is %g, above %g", r.Gap, limit)
	case !(r.Floor-limit <= bias && bias <= r.Ceiling+limit):
		return r, fmt.Errorf("the bias is %g, but the rows ask for %g to %g", bias, r.Floor, r.Ceiling)
	case r.Free == 0 && math.Abs(bias-middle) > limit:
		return r, fmt.Errorf("the bias is %g, but with no free vector it must be the middle of its interval, %g", bias, middle)
	}
	return r, nil
}

// Feasible returns an error unless each alpha is within its bounds and Σαy = 0.
func (p Problem) Feasible(alpha []float64) error {
	if len(alpha) != len(p.X) {
		return fmt.Errorf("there are %d alphas for %d rows", len(alpha), len(p.X))
	}
	balance, total := 0.0, 0.0
	for i, a := range alpha {
		if !(a >= 0 && a <= p.bound(i)*(1+rounding)) || math.IsInf(a, 0) {
			return fmt.Errorf("alpha %d is %g, outside 0 to %g", i, a, p.bound(i))
		}
		balance += a * p.Y[i]
		total += a
	}
	if math.Abs(balance) > rounding*(1+total) {
		return fmt.Errorf("the alphas are out of balance: Σαy is %g", balance)
	}
	return nil
}

// Measure recomputes everything from the rows. It takes one kernel value for
// each row and support vector.
func (p Problem) Measure(alpha []float64, bias float64) Report {
	r := Report{Margins: make([]float64, len(p.X)), Floor: math.Inf(-1), Ceiling: math.Inf(1)}
	normSquared, g := 0.0, p.Function(alpha)
	for i, a := range alpha {
		y, sum := p.Y[i], g(p.X[i])
		r.Margins[i] = y * (sum + bias)
		normSquared += a * y * sum
		r.Dual += a * ((y*sum+p.ridge(i)*a)/2 - 1)

		// This is the bias that would make the row's condition an equality.
		wanted := y*(1-p.ridge(i)*a) - sum
		canGrow, canShrink := a < p.bound(i), a > 0
		if y > 0 && canGrow || y < 0 && canShrink {
			r.Floor = max(r.Floor, wanted)
		}
		if y < 0 && canGrow || y > 0 && canShrink {
			r.Ceiling = min(r.Ceiling, wanted)
		}
		if !canGrow {
			r.AtBound++
		} else if canShrink {
			r.Free++
		}
	}
	r.Gap = max(0, r.Floor-r.Ceiling)
	r.Norm = math.Sqrt(normSquared)
	r.Primal = p.Primal(normSquared, r.Margins)
	return r
}

// Function returns Σ αᵢyᵢK(xᵢ, x), the decision function without its bias.
func (p Problem) Function(alpha []float64) func(x []float64) float64 {
	var support [][]float64
	var coef []float64
	for i, a := range alpha {
		if a != 0 {
			support, coef = append(support, p.X[i]), append(coef, a*p.Y[i])
		}
	}
	return func(x []float64) (sum float64) {
		for j, z := range support {
			sum += coef[j] * p.Kernel(z, x)
		}
		return sum
	}
}

// Primal returns ½‖w‖² plus the penalties, for a function with these margins.
// A hard margin allows no slack, so the function is first stretched until it
// needs none; the value is +Inf if it does not separate those rows.
func (p Problem) Primal(normSquared float64, margins []float64) float64 {
	least := 1.0
	for i, margin := range margins {
		if math.IsInf(p.C[i], 1) {
			least = min(least, margin)
		}
	}
	if least <= 0 {
		return math.Inf(1)
	}
	value := normSquared / (2 * least * least)
	for i, margin := range margins {
		slack := max(0, 1-margin/least)
		if p.Squared {
			slack *= slack
		}
		if !math.IsInf(p.C[i], 1) {
			value += p.C[i] * slack
		}
	}
	return value
}

func (p Problem) bound(i int) float64 {
	if p.Squared {
		return math.Inf(1)
	}
	return p.C[i]
}

// ridge is what squared slack adds to the diagonal of Q.
func (p Problem) ridge(i int) float64 {
	if p.Squared {
		return 1 / (2 * p.C[i])
	}
	return 0
}
