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

// weighted is a list of terms. The first of them cancel as they go; the rest have one sign.
type weighted[T simd.Float] struct {
	index      []int32
	coef       []T
	cancelling int
}

func withRoom[T simd.Float](n int) weighted[T] {
	return weighted[T]{index: make([]int32, 0, n), coef: make([]T, 0, n)}
}

func (w *weighted[T]) add(index int32, coef float64, cancels bool) {
	if w.index, w.coef = append(w.index, index), append(w.coef, T(coef)); cancels {
		w.cancelling = len(w.index)
	}
}

// A sum at the rows' precision takes so many terms before it goes into a float64.
// Rounding grows with the running total, so terms of one sign go in sooner.
const (
	cancellingRun = 64
	oneSignRun    = 8
	partialSums   = 4 // among which Accumulate deals out its terms
)

// run returns the terms from first on that so many sums may take in one go.
func (w *weighted[T]) run(first, sums int) []int32 {
	if first < w.cancelling {
		return w.index[first:min(first+min(sums*cancellingRun, Chunk), w.cancelling)]
	}
	return w.index[first:min(first+sums*oneSignRun, len(w.index))]
}

// Records of up to shortRecord elements are copied into the order of their use. The
// processor fetches ahead along a long one, but cannot guess where the next starts.
const shortRecord = 256

// NewSum returns Σ coef[j]·K(·, record index[j]).
func NewSum[T simd.Float](r *Records[T], index []int32, coef []float64) *Sum[T] {
	s := &Sum[T]{records: r, all: withRoom[T](len(index)), nearData: r.data}
	order, cancelling := cancellingOrder(coef)
	for k := range order {
		// Signs that alternate would give each of Accumulate's sums one sign, so every other four swap in pairs.
		j := order[k]
		if swapped := k ^ (k / partialSums & 1); k < cancelling&^1 {
			j = order[swapped]
		}
		s.all.add(index[j], coef[j], k < cancelling)
	}
	if r.codec.Family != RBF {
		return s
	}
	s.near = withRoom[T](len(index))
	for k, j := range order {
		if i := index[j]; r.far[i] {
			s.far.add(i, coef[j], false)
		} else {
			s.near.add(i, coef[j]*r.fade[i], k < cancelling)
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

// cancellingOrder gives each term the sign that brings the running sum back to
// zero, and says for how many it had the choice.
func cancellingOrder(coef []float64) (order []int32, cancelling int) {
	// Positive terms fill the list from its front, and negative ones from its back.
	sides := make([]int32, len(coef))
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
	order = make([]int32, 0, len(coef))
	for running := 0.0; len(positives) > 0 && len(negatives) > 0; {
		side := &positives
		if running > 0 {
			side = &negatives
		}
		j := (*side)[0]
		order, running, *side = append(order, j), running+coef[j], (*side)[1:]
	}
	return append(append(order, positives...), negatives...), len(order)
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
			for first := 0; first < len(tiled.index); {
				run := tiled.run(first, partialSums)
				Tile(space.tile[:], p, panel, s.records, run)
				p.codec.Ops.Accumulate(line, space.tile[:], lineStartsFor(lanes)[:len(run)], tiled.coef[first:])
				first += len(run)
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
	for first := 0; first < len(s.near.index); {
		run := s.near.run(first, 1)
		expSum(near, panel, s.nearData, run, s.near.coef[first:], r.recordLen())
		first += len(run)
	}
	for lane, f := range fade {
		line[lane] += f * near[lane]
	}
}
