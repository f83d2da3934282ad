package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// maxNewton is the most rows in a Newton step, which cannot be interrupted.
const maxNewton = 1024

// newtonCost is a guess at the processor cycles that newton takes on n rows.
func newtonCost(n int) int { return n*n*n/2 + 200*n*n }

// newton moves the given rows all at once, towards the minimum at which their v
// are equal. Where K is nearly singular, pairs would zigzag there for millions
// of steps. A row that meets its bound is held, and the rest go on.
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
	if !inverse.hold(direction, ones) {
		return
	}
	change, held := make([]float64, n), make([]bool, n)
	for range n - 1 {
		share, blocker := 1.0, -1
		for k, i := range chosen {
			bound := b.high[i]
			if direction[k] < 0 {
				bound = b.low[i]
			}
			if room := (bound - b.beta[i] - change[k]) / direction[k]; !held[k] && direction[k] != 0 && room < share {
				share, blocker = max(room, 0), k
			}
		}
		for k := range change {
			if !held[k] {
				change[k] += share * direction[k]
			}
		}
		if blocker < 0 {
			break
		}
		held[blocker] = true
		floats.Scale(1-share, direction)
		unit := make([]float64, n)
		if unit[blocker] = 1; !inverse.hold(direction, unit) {
			break
		}
	}
	b.take(chosen, change)
}

// take makes the changes, unless rounding has spoilt them.
func (b *block[T]) take(chosen []int32, change []float64) {
	// Σβ must stay 0: the row with the most room makes up what is missing.
	roomiest, room := 0, 0.0
	for k, i := range chosen {
		if r := min(b.high[i]-b.beta[i]-change[k], b.beta[i]+change[k]-b.low[i]); r > room {
			roomiest, room = k, r
		}
	}
	excess := floats.Sum(change)
	if !(math.Abs(excess) <= max(room, 1e-14*floats.Norm(change, 1))) {
		return
	}
	if math.Abs(excess) <= room {
		change[roomiest] -= excess
	}
	gain := 0.0
	for k, i := range chosen {
		row, pull := b.row(int(i)), 0.0
		for l, j := range chosen {
			pull += float64(row[j]) * change[l]
		}
		gain += change[k] * (float64(b.v[i]) - pull/2)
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

// heldInverse is the inverse of K on the directions that some constraints leave open: K⁻¹ − Σuuᵀ.
type heldInverse struct {
	factor mat.Cholesky
	u      [][]float64
}

func (b *block[T]) invert(chosen []int32) (inverse *heldInverse, ok bool) {
	n := len(chosen)
	k := mat.NewSymDense(n, nil)
	// A ridge just above the rounding of K keeps it definite.
	ridge := 1 + max(b.rounding*math.Sqrt(float64(n)), 1e-12)
	for r, i := range chosen {
		row, upper := b.row(int(i)), k.RawSymmetric().Data[r*n:]
		for c := r; c < n; c++ {
			upper[c] = float64(row[chosen[c]])
		}
		upper[r] = upper[r]*ridge + 1e-20
	}
	inverse = new(heldInverse)
	return inverse, inverse.factor.Factorize(k)
}

func (h *heldInverse) times(x []float64) []float64 {
	product := make([]float64, len(x))
	// The only error is a warning of ill condition, and take checks the outcome.
	_ = h.factor.SolveVecTo(mat.NewVecDense(len(x), product), mat.NewVecDense(len(x), x))
	for _, u := range h.u {
		floats.AddScaled(product, -floats.Dot(u, x), u)
	}
	return product
}

// hold adds the constraint normal·direction = 0, and makes direction obey it.
func (h *heldInverse) hold(direction, normal []float64) (ok bool) {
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
