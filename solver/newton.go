package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// maxNewtonRows is the most rows in a Newton step, which cannot be interrupted.
const maxNewtonRows = 1024

const (
	// newtonCyclesPerValue is a guess at what a Newton step spends on each value of its matrix, beside factorising it.
	newtonCyclesPerValue = 200
	// minRelativeRidge keeps a float64 matrix definite, where the rounding of K alone would give too small a ridge.
	minRelativeRidge = 1e-12
	// maxNewtonImbalance is the error in Σβ, relative to the step's size, that is put down to float64 rounding.
	maxNewtonImbalance = 1e-14
)

// newtonCost is a guess at the processor cycles that newton takes on n rows.
func newtonCost(n int) int { return n*n*n/2 + newtonCyclesPerValue*n*n }

// newton moves the given rows all at once, towards the minimum at which their v
// are equal. Where K is nearly singular, pairs would zigzag there for millions
// of steps. A row that meets its bound is fixed there, and the rest go on.
func (b *block[T]) newton(chosen []int32) {
	n := len(chosen)
	inverse, ok := b.invert(chosen)
	if !ok {
		return // an indefinite kernel has no such minimum
	}
	direction, ones := make([]float64, n), make([]float64, n)
	for k, i := range chosen {
		direction[k], ones[k] = float64(b.v[i]), 1
	}
	direction = inverse.times(direction)
	if !inverse.constrain(direction, ones) {
		return
	}
	change, fixed := make([]float64, n), make([]bool, n)
	for range n - 1 {
		fraction, blocking := 1.0, -1
		for k, i := range chosen {
			bound := b.high[i]
			if direction[k] < 0 {
				bound = b.low[i]
			}
			toBound := (bound - b.beta[i] - change[k]) / direction[k]
			if !fixed[k] && direction[k] != 0 && toBound < fraction {
				fraction, blocking = max(toBound, 0), k
			}
		}
		for k := range change {
			if !fixed[k] {
				change[k] += fraction * direction[k]
			}
		}
		if blocking < 0 {
			break
		}
		fixed[blocking] = true
		floats.Scale(1-fraction, direction)
		unit := make([]float64, n)
		unit[blocking] = 1
		if !inverse.constrain(direction, unit) {
			break
		}
	}
	b.applyNewton(chosen, change)
}

// applyNewton makes the changes, unless rounding has spoilt them.
func (b *block[T]) applyNewton(chosen []int32, change []float64) {
	// Σβ must not change: the row farthest from its bounds absorbs the excess.
	farthest, toBound := 0, 0.0
	for k, i := range chosen {
		if r := min(b.high[i]-b.beta[i]-change[k], b.beta[i]+change[k]-b.low[i]); r > toBound {
			farthest, toBound = k, r
		}
	}
	excess := floats.Sum(change)
	if !(math.Abs(excess) <= max(toBound, maxNewtonImbalance*floats.Norm(change, 1))) {
		return
	}
	if math.Abs(excess) <= toBound {
		change[farthest] -= excess
	}
	gain := 0.0
	for k, i := range chosen {
		row, product := b.row(int(i)), 0.0
		for l, j := range chosen {
			product += float64(row[j]) * change[l]
		}
		gain += change[k] * (float64(b.v[i]) - product/2)
	}
	if !(gain > 0) {
		return
	}
	for k, i := range chosen {
		if change[k] != 0 {
			b.shift(int(i), change[k])
			b.addRow(int(i), -change[k])
		}
	}
}

// projectedInverse is the inverse of K on the directions that some constraints leave open: K⁻¹ − Σuuᵀ.
type projectedInverse struct {
	factor mat.Cholesky
	u      [][]float64
}

func (b *block[T]) invert(chosen []int32) (inverse *projectedInverse, ok bool) {
	n := len(chosen)
	k := mat.NewSymDense(n, nil)
	// A ridge just above the rounding of K keeps it definite.
	ridge := 1 + max(b.rounding*math.Sqrt(float64(n)), minRelativeRidge)
	for r, i := range chosen {
		row, upper := b.row(int(i)), k.RawSymmetric().Data[r*n:]
		for c := r; c < n; c++ {
			upper[c] = float64(row[chosen[c]])
		}
		upper[r] = upper[r]*ridge + minCurvature
	}
	inverse = new(projectedInverse)
	return inverse, inverse.factor.Factorize(k)
}

func (h *projectedInverse) times(x []float64) []float64 {
	product := make([]float64, len(x))
	// The only error is a warning of ill condition, and applyNewton checks the outcome.
	_ = h.factor.SolveVecTo(mat.NewVecDense(len(x), product), mat.NewVecDense(len(x), x))
	for _, u := range h.u {
		floats.AddScaled(product, -floats.Dot(u, x), u)
	}
	return product
}

// constrain adds the constraint normal·direction = 0, and makes direction obey it.
func (h *projectedInverse) constrain(direction, normal []float64) (ok bool) {
	u := h.times(normal)
	size := floats.Dot(u, normal)
	if !positive(size) {
		return false
	}
	floats.AddScaled(direction, -floats.Dot(direction, normal)/size, u)
	floats.Scale(1/math.Sqrt(size), u)
	h.u = append(h.u, u)
	return true
}
