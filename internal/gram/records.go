package gram

import (
	"slices"
	"sync/atomic"

	"github.com/hinge/hinge/internal/cores"
	"github.com/hinge/hinge/internal/simd"
)

// Records holds rows one after another, to be taken in any order. Rows that are
// mostly zeros, as one-hot columns make them, keep only their other values.
type Records[T simd.Float] struct {
	// Diagonal is K(x, x) for each row.
	Diagonal []float64
	// Roughness gauges each row's part in rounding: the error of K(xᵢ, xⱼ) is
	// about Epsilon × Roughness[i] × Roughness[j]. It is not finite if K overflows.
	Roughness []float64

	codec  *Codec[T]
	rows   [][]float64
	data   []T
	far    []bool
	fade   []float64
	width  int // values in each record
	sparse bool
	anyFar bool // spares looking through far for each tile
}

// Reset makes r hold exactly these rows, reusing its memory.
func (r *Records[T]) Reset(codec *Codec[T], rows [][]float64, workers int) {
	r.codec, r.rows = codec, rows
	r.packAll(codec.filled, workers)
}

// Update takes a list of rows, at least as long as the last, in which those at the given places are new.
func (r *Records[T]) Update(rows [][]float64, changed []int32, workers int) {
	r.rows = rows
	r.resize()
	for _, i := range changed {
		if !r.pack(int(i)) {
			r.packAll(r.mostFilled(), workers)
			return
		}
	}
	r.anyFar = slices.Contains(r.far, true)
}

// packAll lays the records out for rows with up to filled values, or more if it finds one.
func (r *Records[T]) packAll(filled, workers int) {
	features := len(r.codec.Centre)
	r.width, r.sparse = features, false
	if r.codec.sparse(filled) {
		r.width, r.sparse = max(filled, 1), true
	}
	r.resize()
	var overflowed atomic.Bool
	cores.Split(len(r.rows), packCost*features+50, workers, func(from, to int) {
		for i := from; i < to && !overflowed.Load(); i++ {
			if !r.pack(i) {
				overflowed.Store(true)
			}
		}
	})
	if overflowed.Load() {
		r.packAll(r.mostFilled(), workers)
	}
	r.anyFar = slices.Contains(r.far, true)
}

func (r *Records[T]) mostFilled() (most int) {
	for _, x := range r.rows {
		most = max(most, r.codec.countFilled(x))
	}
	return most
}

func (r *Records[T]) resize() {
	n := len(r.rows)
	r.Diagonal, r.Roughness, r.far = resized(r.Diagonal, n), resized(r.Roughness, n), resized(r.far, n)
	r.fade = resized(r.fade, n)
	if r.codec.Family != Custom {
		r.data = resized(r.data, n*r.recordLen())
	}
}

func resized[E any](s []E, n int) []E { return slices.Grow(s, max(0, n-len(s)))[:n] }

func (r *Records[T]) recordLen() int {
	if r.sparse {
		return 1 + 2*r.width
	}
	return 1 + r.width
}

func (r *Records[T]) pack(i int) (fits bool) {
	c, x, squares := r.codec, r.rows[i], 0.0
	if c.Family != Custom {
		record := r.data[i*r.recordLen():][:r.recordLen()]
		if !r.sparse {
			squares = c.narrow(record, 1, x)
		} else if squares, fits = c.narrowSparse(record, x); !fits {
			return false
		}
	}
	r.far[i], r.fade[i], r.Diagonal[i] = c.far(squares), c.fade(squares), c.diagonal(x, squares)
	r.Roughness[i] = c.roughness(squares, r.Diagonal[i], r.width)
	return true
}

// ManyFar reports whether so many rows lie far from the centre that they slow the work down.
func (r *Records[T]) ManyFar() bool {
	count := 0
	for _, far := range r.far {
		if far {
			count++
		}
	}
	return count > len(r.far)/16
}

// Cost is a guess at the processor cycles that one line of kernel values takes.
func (r *Records[T]) Cost() int {
	switch {
	case r.codec.Family == Custom:
		return r.codec.Ops.Lanes * (40 + len(r.codec.Centre))
	case r.sparse:
		return 14 + 5*r.width/2
	}
	return 14 + 3*r.width/2
}
