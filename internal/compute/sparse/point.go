// Package sparse computes kernel values of rows that are mostly zeros, at a cost
// that follows their values and not their width.
//
// A point is one slice, so that it travels wherever a dense row does: first its
// head, which is the dense values; then its offset; then an id and a value for
// each entry, by rising id. A dot product of two points adds both their offsets,
// which is how rows are centred without being filled in. A distance needs none.
package sparse

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/internal/compute/gram"
)

// Head is the number of dense values that each point of a set begins with.
type Head int

// Entries returns a point's ids and values, in turn.
func (h Head) Entries(x []float64) []float64 { return x[h+1:] }

// Dot returns the dot product of two points.
func (h Head) Dot(x, z []float64) float64 {
	sum := floats.Dot(x[:h], z[:h]) + x[h] + z[h]
	a, b := h.Entries(x), h.Entries(z)
	for i, j := 1, 1; i < len(a) && j < len(b); {
		if a[i-1] == b[j-1] {
			sum += a[i] * b[j]
		}
		i, j = i+stepIf(a[i-1] <= b[j-1]), j+stepIf(b[j-1] <= a[i-1])
	}
	return sum
}

// stepIf lets a merge go on without a branch, which it would mispredict half the time.
func stepIf(behind bool) int {
	if behind {
		return 2
	}
	return 0
}

// SquaredDistance works from differences, so that nothing cancels.
func (h Head) SquaredDistance(x, z []float64) float64 {
	sum, a, b := gram.SquaredDistance(x[:h], z[:h]), h.Entries(x), h.Entries(z)
	i, j := 1, 1
	for i < len(a) && j < len(b) {
		stepA, stepB := stepIf(a[i-1] <= b[j-1]), stepIf(b[j-1] <= a[i-1])
		difference := (a[i]*float64(stepA) - b[j]*float64(stepB)) / 2
		sum, i, j = sum+difference*difference, i+stepA, j+stepB
	}
	return sum + squares(a[i-1:]) + squares(b[j-1:])
}

func squares(entries []float64) (sum float64) {
	for k := 1; k < len(entries); k += 2 {
		sum += entries[k] * entries[k]
	}
	return sum
}

// Form returns a built-in kernel's form, with an Exact that takes points.
func (h Head) Form(dense gram.Form) gram.Form {
	form := dense
	form.Exact = func(dst []float64, a, b [][]float64) {
		// Each such kernel sees only a distance or a dot product, which two rows of one value can stand for.
		first, second := [][]float64{{0}}, [][]float64{{0}}
		for i, x := range a {
			for j, z := range b {
				if dense.Family == gram.RBF {
					first[0][0] = math.Sqrt(h.SquaredDistance(x, z))
				} else {
					first[0][0], second[0][0] = h.Dot(x, z), 1
				}
				dense.Exact(dst[i*len(b)+j:], first, second)
			}
		}
	}
	return form
}

// Matrix is a set of points as a solver is given it. An entry's column is its id, counted on from the head.
type Matrix struct {
	Points [][]float64
	Head   Head
	Tested bool // they are the Learner's, so the Decider may well be replaced before it has any others
}

// Dims returns the number of points, and that there is no end to the columns.
func (m Matrix) Dims() (rows, columns int) { return len(m.Points), math.MaxInt }

// At returns the value in row i, column j.
func (m Matrix) At(i, j int) float64 {
	if j < int(m.Head) {
		return m.Points[i][j]
	}
	entries := m.Head.Entries(m.Points[i])
	for k := 1; k < len(entries); k += 2 {
		if entries[k-1] == float64(j-int(m.Head)) {
			return entries[k]
		}
	}
	return 0
}

// T returns the transpose, without copying.
func (m Matrix) T() mat.Matrix { return mat.Transpose{Matrix: m} }
