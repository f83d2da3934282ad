package gram

import (
	"slices"

	"github.com/hinge/hinge/internal/cores"
	"github.com/hinge/hinge/internal/scratch"
	"github.com/hinge/hinge/internal/simd"
)

// Sum is a weighted sum of the kernel values of some records, ready to be evaluated at any rows.
//
// Between two rows that are not far, RBF is 2^hᵢ · 2^(x̃ᵢ·x̃ⱼ) · 2^hⱼ. The last
// factor goes into the coefficient and the first multiplies the total, which
// leaves ExpSum the middle one. Everything else goes through a tile.
type Sum[T simd.Float] struct {
	records        *Records[T]
	all, far, near weighted[T]
	nearData       []T // the records that near.index points into
}

type weighted[T simd.Float] struct {
	index []int32
	coef  []T
}

func (w *weighted[T]) add(index int32, coef float64) {
	w.index, w.coef = append(w.index, index), append(w.coef, T(coef))
}

func withRoom[T simd.Float](n int) weighted[T] {
	return weighted[T]{make([]int32, 0, n), make([]T, 0, n)}
}

const (
	// flush is how many terms are summed at the rows' precision before they go into a float64.
	flush = 64
	// Records of up to shortRecord elements are copied into the order of their
	// use. The processor fetches ahead along a long one, but cannot guess where the next starts.
	shortRecord = 256
)

// NewSum returns Σ coef[j]·K(·, record index[j]).
func NewSum[T simd.Float](r *Records[T], index []int32, coef []float64) *Sum[T] {
	s := &Sum[T]{records: r, all: withRoom[T](len(index)), nearData: r.data}
	if r.codec.Family != RBF {
		for _, j := range cancelling(coef, 4) { // Accumulate deals terms out to four sums
			s.all.add(index[j], coef[j])
		}
		return s
	}
	s.near = withRoom[T](len(index))
	for _, j := range cancelling(coef, 1) {
		i := index[j]
		if s.all.add(i, coef[j]); r.far[i] {
			s.far.add(i, coef[j])
		} else {
			s.near.add(i, coef[j]*r.fade[i])
		}
	}
	if size := r.recordLen(); size <= shortRecord {
		s.nearData = make([]T, len(s.near.index)*size)
		for j, i := range s.near.index {
			copy(s.nearData[j*size:], r.data[int(i)*size:][:size])
			s.near.index[j] = int32(j)
		}
	}
	return s
}

// cancelling orders terms so that their running sum stays small, and with it the
// rounding: each run of terms has the sign that brings the sum back to zero.
func cancelling(coef []float64, run int) []int32 {
	// Positive terms fill the list from its front, and negative ones from its back.
	sides, order := make([]int32, len(coef)), make([]int32, 0, len(coef))
	front, back := 0, len(coef)-1
	for j, c := range coef {
		sides[front], sides[back] = int32(j), int32(j)
		negative := 0
		if c < 0 {
			negative = 1
		}
		front, back = front+1-negative, back-negative
	}
	positives, negatives := sides[:front], sides[front:]
	slices.Reverse(negatives)
	for running := 0.0; len(order) < len(coef); {
		side := &positives
		if len(positives) == 0 || running > 0 && len(negatives) > 0 {
			side = &negatives
		}
		taken := min(run, len(*side))
		for _, j := range (*side)[:taken] {
			order, running = append(order, j), running+coef[j]
		}
		*side = (*side)[taken:]
	}
	return order
}

// AddTo adds the sum at row i of p to sums[i], which has p.Padded() elements.
func (s *Sum[T]) AddTo(sums []float64, p *Panels[T], workers int) {
	if len(s.all.index) == 0 {
		return
	}
	lanes := p.codec.Ops.Lanes
	cores.Split(p.count(), len(s.all.index)*s.records.Cost()+100, workers, func(from, to int) {
		space := scratch.Get[sumSpace[T]]()
		defer scratch.Put(space)
		for panel := from; panel < to; panel++ {
			line, tiled := sums[panel*lanes:][:lanes], &s.all
			if p.codec.Family == RBF {
				if fade := p.fade[panel*lanes : min((panel+1)*lanes, len(p.fade))]; !slices.Contains(fade, 0) {
					s.addNear(line, fade, p.data[panel*p.panelLen():], space.near[:lanes])
					tiled = &s.far
				}
			}
			for first := 0; first < len(tiled.index); first += Chunk {
				chunk := tiled.index[first:min(first+Chunk, len(tiled.index))]
				Tile(space.tile[:], p, panel, s.records, chunk)
				p.codec.Ops.Accumulate(line, space.tile[:], Lines(lanes)[:len(chunk)], tiled.coef[first:])
			}
		}
	})
}

type sumSpace[T simd.Float] struct {
	tile tileBuffer[T]
	near [maxLanes]float64
}

func (s *Sum[T]) addNear(line, fade []float64, panel []T, near []float64) {
	r := s.records
	expSum := r.codec.Ops.ExpSum
	if r.sparse {
		expSum = r.codec.Ops.SparseExpSum
	}
	clear(near)
	for first := 0; first < len(s.near.index); first += flush {
		expSum(near, panel, s.nearData, s.near.index[first:min(first+flush, len(s.near.index))], s.near.coef[first:], r.recordLen())
	}
	for lane, f := range fade {
		line[lane] += f * near[lane]
	}
}
