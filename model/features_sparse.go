package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/sparse"
	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// With words or a sparse list, a point goes on past the transform's width, as package sparse
// describes. The words have the lowest ids, and each list has a range of its own above them.

const indexBits = 32

// idOf returns the id of an index of a sparse list.
func (s *schema) idOf(in *input, index int) int64 {
	return int64(in.at-s.categories+1)<<indexBits | int64(index)
}

func (s *schema) isSparse() bool { return len(s.sparse) > 0 }

func (s *schema) hasSparseLists() bool { return len(s.sparse) > len(s.worded) }

// sparseFeatures is the part of a transform that makes a point's entries. It is zero for a schema that is not sparse.
type sparseFeatures struct {
	words wordWeights
	lists listScalings
}

// hasFeatures says whether a point has any values.
func (t *transform) hasFeatures() bool { return t.width > 0 || t.isSparse() }

// countFeatures counts each element of a list, and the features of words that several of the window's rows have.
func (t *transform) countFeatures() int {
	count := t.width + len(t.words.weights)
	for _, i := range t.sparse {
		count += t.inputs[i].length
	}
	return count
}

// sparseVariance is the entries' part of the summed variance.
func (t *transform) sparseVariance() float64 {
	return t.lists.variance + float64(oneIf(len(t.worded) > 0))
}

// pointCost is about how many values a point has.
func (t *transform) pointCost() int {
	const typicalEntries = 256
	return t.width + oneIf(t.isSparse())*2*typicalEntries
}

// appendPoint adds to dst the point that has this head, and the entries of an example's texts. It reports
// a list with a value that is too large once it is scaled.
func (t *transform) appendPoint(dst, head []float64, texts []string) (all []float64, wild *input) {
	dst = append(append(dst, head...), 0)
	offset := len(dst) - 1
	if len(t.worded) > 0 {
		dst = t.appendWords(dst, texts)
	}
	dst[offset] = t.lists.zeroSquares / 2
	for _, i := range t.sparse {
		in := &t.inputs[i]
		if in.kind != SparseList {
			continue
		}
		for index, v := range listCell(texts[in.at]).all {
			id := t.idOf(in, index)
			entry, zero := t.lists.scale(id, v)
			if !(math.Abs(entry) <= maxValue) {
				wild = in
			}
			if entry != 0 {
				dst = append(dst, float64(id), entry)
				dst[offset] += entry * zero
			}
		}
	}
	return dst, wild
}

// withEntries returns the point that has this head: the head itself, unless the schema is sparse.
func (t *transform) withEntries(head []float64, texts []string) []float64 {
	if !t.isSparse() {
		return head
	}
	space := scratch.Get[[]float64]()
	defer scratch.Put(space)
	*space, _ = t.appendPoint((*space)[:0], head, texts)
	return slices.Clone(*space)
}

// isPoint says whether stored values have the shape of a point.
func (t *transform) isPoint(x []float64) bool {
	if t.isSparse() {
		return len(x) > t.width && (len(x)-t.width)%2 == 1
	}
	return len(x) == t.width
}

// matrix returns points as a solver or a Decider takes them.
func (t *transform) matrix(points solver.Rows) mat.Matrix {
	if t.isSparse() {
		return sparse.Matrix{Points: points, Head: sparse.Head(t.width)}
	}
	return points
}

// kernelValues sets dst to a kernel's value at x and each of some other points.
func (t *transform) kernelValues(dst []float64, kernel solver.Kernel, x []float64, others solver.Rows) {
	form := gram.Form{Exact: func(dst []float64, a, b [][]float64) { kernel.Gram(dst, a, b) }}
	if _, radial := kernel.(solver.RBF); radial {
		form.Family = gram.RBF
	}
	if t.isSparse() {
		form = sparse.Head(t.width).Form(form)
	}
	form.Exact(dst, solver.Rows{x}, others)
}

// sameEntries says whether u gives an example the entries that t does.
func (t *transform) sameEntries(u *transform) bool {
	return len(t.worded) == 0 && t.lists.same(&u.lists) // the weights of words change with any row
}

func (t *transform) codeSparse(c *codec.Coder) {
	if len(t.worded) > 0 {
		t.words.code(c)
	}
	if t.hasSparseLists() {
		t.lists.code(c)
	}
}
