package kkt

import "math"

// Kernel is a kernel function on two rows.
type Kernel func(x, z []float64) float64

// Linear is x·z.
func Linear(x, z []float64) float64 {
	sum := 0.0
	for f := range x {
		sum += x[f] * z[f]
	}
	return sum
}

// RBF returns exp(−γ‖x−z‖²).
func RBF(gamma float64) Kernel {
	return func(x, z []float64) float64 {
		exponent := 0.0
		for f := range x {
			d := x[f] - z[f]
			exponent -= gamma * d * d
		}
		return math.Exp(exponent)
	}
}

// Polynomial returns (γ x·z + coef0)^degree.
func Polynomial(gamma, coef0 float64, degree int) Kernel {
	return func(x, z []float64) float64 {
		base, power := gamma*Linear(x, z)+coef0, 1.0
		for range degree {
			power *= base
		}
		return power
	}
}

// Sigmoid returns tanh(γ x·z + coef0).
func Sigmoid(gamma, coef0 float64) Kernel {
	return func(x, z []float64) float64 { return math.Tanh(gamma*Linear(x, z) + coef0) }
}
