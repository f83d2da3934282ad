package gram

import (
	"github.com/hinge/hinge/internal/cores"
	"github.com/hinge/hinge/internal/simd"
)

// Sum is a weighted sum of the kernel values of some records, ready to be evaluated at any rows.
type Sum[T simd.Float] struct {
	records *Records[T]
	// fused terms go through ExpSum, and the others through a tile.
	fused, tiled weighted[T]
	fusedData    []T // the records that fused.index points into
}

type weighted[T simd.Float] struct {
	index []int32
	coef  []T
}

// NewSum returns Σ coef[j]·K(·, record index[j]).
func NewSum[T simd.Float](r *Records[T], index []int32, coef []float64) Sum[T] {
	s := Sum[T]{records: r}
	most, run := &s.tiled, 4 // Accumulate deals terms out to four sums
	if r.codec.Family == RBF {
		most, run = &s.fused, 1
	}
	most.index, most.coef = make([]int32, 0, len(index)), make([]T, 0, len(index))
	// Taking terms from whichever side brings the running sum back to zero keeps
	// it small, and with it the rounding.
	var next [2]int
	running, side := 0.0, 0
	for taken := range index {
		if taken&(run-1) == 0 {
			side = sideOf(-running)
		}
		for ; ; side = 1 - side {
			for next[side] < len(index) && sideOf(coef[next[side]]) != side {
				next[side]++
			}
			if next[side] < len(index) {
				break
			}
		}
		j, list := next[side], most
		if r.far[index[j]] {
			list = &s.tiled
		}
		list.index, list.coef = append(list.index, index[j]), append(list.coef, T(coef[j]))
		running += coef[j]
		next[side]++
	}
	s.fusedData = r.data
	// The processor fetches ahead along a long record, but cannot guess where the next short one is.
	if size := r.recordLen(); size <= shortRecord {
		s.fusedData = make([]T, len(s.fused.index)*size)
		for j, i := range s.fused.index {
			copy(s.fusedData[j*size:], r.data[int(i)*size:][:size])
			s.fused.index[j] = int32(j)
		}
	}
	return s
}

const (
	shortRecord = 256
	// flush is how many terms are summed at the rows' precision before they go into a float64.
	flush = 64
)

func sideOf(v float64) int {
	if v < 0 {
		return 1
	}
	return 0
}

// AddTo adds the sum at row i of p to sums[i], which has p.Padded() elements.
func (s Sum[T]) AddTo(sums []float64, p *Panels[T], workers int) {
	r, ops := s.records, p.codec.Ops
	expSum := ops.ExpSum
	if r.sparse {
		expSum = ops.SparseExpSum
	}
	cores.Split(p.count(), len(s.fused.index)*r.Cost(), workers, func(from, to int) {
		for panel := from; panel < to; panel++ {
			for first := 0; first < len(s.fused.index); first += flush {
				chunk := s.fused.index[first:min(first+flush, len(s.fused.index))]
				expSum(sums[panel*ops.Lanes:][:ops.Lanes], p.data[panel*p.panelLen():], s.fusedData, chunk, s.fused.coef[first:], r.recordLen())
			}
		}
	})
	if len(s.tiled.index) == 0 {
		return
	}
	lines := Lines(ops.Lanes)
	EachTile(p, r, s.tiled.index, workers, func(row, first int, tile []T) {
		ops.Accumulate(sums[row:row+ops.Lanes], tile, lines[:len(tile)/ops.Lanes], s.tiled.coef[first:])
	})
}
