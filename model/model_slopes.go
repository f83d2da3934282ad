package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/solver"
)

// Slopes are averaged over at most so many rows and class pairs, which bounds the work of a round.
const slopeRows, slopePairs = 100, 30

// kernelSlope gives a kernel's gradient in x as Gram(x, v)·(v − x) if it is radial, and else as Gram(x, v)·v.
type kernelSlope struct {
	solver.Kernel
	factor func(k float64) float64 // turns a value of Kernel into that multiplier
	radial bool
}

// slopeOf returns nil for a plugin's own kernel.
func slopeOf(kernel solver.Kernel) *kernelSlope {
	switch k := kernel.(type) {
	case solver.RBF:
		return &kernelSlope{Kernel: k, radial: true, factor: func(v float64) float64 { return 2 * k.Gamma * v }}
	case solver.Linear:
		return &kernelSlope{Kernel: k, factor: func(float64) float64 { return 1 }}
	case solver.Sigmoid:
		return &kernelSlope{Kernel: k, factor: func(v float64) float64 { return k.Gamma * (1 - v*v) }}
	case solver.Polynomial:
		lower := solver.Polynomial{Gamma: k.Gamma, Coef0: k.Coef0, Degree: k.Degree - 1}
		return &kernelSlope{Kernel: lower, factor: func(v float64) float64 { return k.Gamma * float64(k.Degree) * v }}
	}
	return nil
}

// squaredSlopes returns the mean of (∂g/∂xⱼ)² for each dense feature of the points,
// over some of the rows and some of the Model's functions.
func (m *Model) squaredSlopes(rows []*row) []float64 {
	slope, pairs, sample := slopeOf(m.kernel), scatter(len(m.functions), slopePairs), scatter(len(rows), slopeRows)
	squares, gradient, factors := make([]float64, m.frozen.width), make([]float64, m.frozen.width), make([]float64, len(m.points))
	for _, i := range sample {
		x := rows[i].x
		if m.functions[0].W == nil {
			m.frozen.kernelValues(factors, slope.Kernel, x, m.points)
			for v, k := range factors {
				factors[v] = slope.factor(k)
			}
		}
		for _, pair := range pairs {
			m.gradient(gradient, m.functions[pair], x, factors, slope.radial)
			for j, g := range gradient {
				squares[j] += g * g
			}
		}
	}
	floats.Scale(1/float64(len(sample)*len(pairs)), squares)
	return squares
}

// sparseMoves returns, for each input with words or a sparse list, the mean square by which it moves the decisions of some of the rows.
func (m *Model) sparseMoves(rows []*row) []float64 {
	t, sample := m.frozen, scatter(len(rows), slopeRows)
	moves := make([]float64, len(t.sparse))
	for k, at := range t.sparse {
		var points solver.Rows
		for _, i := range sample {
			texts := slices.Clone(rows[i].texts)
			texts[t.inputs[at].at] = ""
			points = append(points, t.withEntries(rows[i].x[:t.width], texts), rows[i].x)
		}
		pairs := len(m.functions)
		decisions := make([]float64, len(points)*pairs)
		m.decider.Decide(decisions, points)
		for both := range slices.Chunk(decisions, 2*pairs) {
			moves[k] += gram.SquaredDistance(both[:pairs], both[pairs:]) / float64(len(sample)*pairs)
		}
	}
	return moves
}

// gradient sets dst to that of f at x, given the kernel's multiplier for each support vector.
func (m *Model) gradient(dst []float64, f solver.Function, x, factors []float64, radial bool) {
	if f.W != nil {
		copy(dst, f.W)
		return
	}
	clear(dst)
	total := 0.0
	for j, vector := range f.Vectors {
		term := f.Coef[j] * factors[vector]
		floats.AddScaled(dst, term, m.points[vector][:len(dst)])
		total += term
	}
	if radial {
		floats.AddScaled(dst, -total, x[:len(dst)])
	}
}

// scatter returns all places below n or, if that is more than most, so many of
// them. Steps of the golden ratio spread evenly, and keep time with no cycle in the rows.
func scatter(n, most int) []int {
	places := make([]int, min(n, most))
	for i := range places {
		places[i] = i
		if n > most {
			_, share := math.Modf(float64(i) * math.Phi)
			places[i] = int(share * float64(n))
		}
	}
	return places
}
