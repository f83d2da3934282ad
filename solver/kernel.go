package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/gram"
)

// Kernel measures how alike two rows are. It is symmetric, and safe to call
// from several goroutines at once.
type Kernel interface {
	// Gram sets dst[i*len(b)+j] to K(a[i], b[j]).
	Gram(dst []float64, a, b Rows)
}

// Linear is the kernel x·x′.
type Linear struct{}

// Gram implements Kernel.
func (Linear) Gram(dst []float64, a, b Rows) { pairwise(dst, a, b, floats.Dot) }

// RBF is the kernel exp(−γ‖x−x′‖²).
type RBF struct{ Gamma float64 }

// Gram implements Kernel.
func (k RBF) Gram(dst []float64, a, b Rows) {
	pairwise(dst, a, b, func(x, z []float64) float64 {
		return math.Exp(-k.Gamma * gram.SquaredDistance(x, z))
	})
}

// Polynomial is the kernel (γ x·x′ + Coef0)^Degree.
type Polynomial struct {
	Gamma, Coef0 float64
	Degree       int
}

// Gram implements Kernel.
func (k Polynomial) Gram(dst []float64, a, b Rows) {
	pairwise(dst, a, b, func(x, z []float64) float64 {
		return math.Pow(k.Gamma*floats.Dot(x, z)+k.Coef0, float64(k.Degree))
	})
}

// Sigmoid is the kernel tanh(γ x·x′ + Coef0). It may be indefinite, and then a
// Solver finds a stationary point, which need not be the only one.
type Sigmoid struct{ Gamma, Coef0 float64 }

// Gram implements Kernel.
func (k Sigmoid) Gram(dst []float64, a, b Rows) {
	pairwise(dst, a, b, func(x, z []float64) float64 {
		return math.Tanh(k.Gamma*floats.Dot(x, z) + k.Coef0)
	})
}

func pairwise(dst []float64, a, b Rows, k func(x, z []float64) float64) {
	for i, x := range a {
		for j, z := range b {
			dst[i*len(b)+j] = k(x, z)
		}
	}
}
