// Package gram computes blocks of kernel values on the vector path.
//
// Of the two sets of rows in a block, one lies across the lanes of the vector
// registers ([Panels]) and the other is taken a row at a time ([Records]). A
// [Codec] rewrites rows so that every built-in kernel becomes a curve applied to
// hᵢ + hⱼ + x̃ᵢ·x̃ⱼ, where h is a row's offset and x̃ its shifted and scaled values.
package gram

import (
	"math"

	"github.com/hinge/hinge/internal/compute/cores"
)

// Family is the kind of curve that a kernel applies.
type Family uint8

// The families. Custom is any kernel that has no vector path.
const (
	Custom Family = iota
	Linear
	RBF
	Polynomial
	Sigmoid
)

// Form describes a kernel.
type Form struct {
	Family       Family
	Gamma, Coef0 float64
	Degree       int
	// Exact sets dst[i*len(b)+j] to K(a[i], b[j]), in float64.
	Exact func(dst []float64, a, b [][]float64)
}

// scale is the factor that, applied to both rows, folds γ and the change to
// base 2 into their dot product.
func (f Form) scale() float64 {
	switch f.Family {
	case RBF, Sigmoid:
		return math.Sqrt(2 * f.Gamma * math.Log2E)
	case Polynomial:
		return math.Sqrt(f.Gamma)
	}
	return 1
}

// offset is h for a row with the given ‖x̃‖².
func (f Form) offset(squares float64) float64 {
	switch f.Family {
	case RBF:
		return -squares / 2
	case Polynomial:
		return f.Coef0 / 2
	case Sigmoid:
		return f.Coef0 * math.Log2E
	}
	return 0
}

// exactOverhead is a guess at the processor cycles that Exact takes for a value, beside one for each feature.
const exactOverhead = 40

// Sums returns Σ coef[j]·K(x, vectors[j]) for each x of a few rows, by Exact.
func (f Form) Sums(rows, vectors [][]float64, coef []float64, workers int) []float64 {
	values := make([]float64, len(vectors)*len(rows))
	cores.Split(len(vectors), len(rows)*(exactOverhead+len(rows[0])), workers, func(from, to int) {
		f.Exact(values[from*len(rows):to*len(rows)], vectors[from:to], rows)
	})
	sums := make([]float64, len(rows))
	for j, c := range coef {
		for i := range sums {
			sums[i] += c * values[j*len(rows)+i]
		}
	}
	return sums
}
