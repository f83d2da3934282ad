package gram

import (
	"math"
	"slices"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// Sum is a weighted sum of the kernel values of some records, ready to be evaluated at any rows.
//
// Between two rows that are not far, RBF is 2^hᵢ · 2^(x̃ᵢ·x̃ⱼ) · 2^hⱼ. The last
// factor goes into the coefficient and the first multiplies the total, which
// leaves ExpSum the middle one. Everything else goes through a tile.
type Sum[T simd.Float] struct {
	records   *Records[T]
	all, rest tiled[T] // the rest is what is not in groups
	groups    []T      // for ExpSum; empty if it has no part
	unit      float64  // of the coefficients in groups
}

// ExpSum needs a copy of the records. It saves enough to pay for that on up to
// maxGroupedColumns dense columns, and from minGroupedPanels on.
const (
	maxGroupedColumns = 256
	minGroupedPanels  = 12
)

// AddSum adds Σ coef[j]·K(row i of p, record index[j]) to each sums[i], of which there are p.Padded().
func AddSum[T simd.Float](sums []float64, p *Panels[T], r *Records[T], index []int32, coef []float64, workers int) {
	s := scratch.Get[Sum[T]]()
	defer scratch.Put(s)
	s.reset(r, index, coef, p.count() >= minGroupedPanels)
	s.AddTo(sums, p, workers)
	s.records = nil
}

// Reset makes s the sum Σ coef[j]·K(·, record index[j]), reusing its memory.
func (s *Sum[T]) Reset(r *Records[T], index []int32, coef []float64) { s.reset(r, index, coef, true) }

func (s *Sum[T]) reset(r *Records[T], index []int32, coef []float64, manyPanels bool) {
	list := scratch.Get[termList]()
	defer scratch.Put(list)
	list.terms = scratch.Resized(list.terms, len(index))
	for j, i := range index {
		list.terms[j] = term{i, coef[j]}
	}
	sortByEntries(list, r)
	list.arrange()
	s.records, s.groups, s.rest = r, s.groups[:0], tiled[T]{index: s.rest.index[:0], coef: s.rest.coef[:0]}
	s.all.reset(list)
	if c := r.codec; manyPanels && c.Family == RBF && !c.fixed && c.dense <= maxGroupedColumns {
		s.group(list)
	}
}

// In the unit of a Sum, its largest coefficient is about 2^largestExponent. Those
// from minGroupedCoef up then stay in ExpSum's range, for any rows that are not far.
const (
	largestExponent = 50
	minGroupedCoef  = 0x1p-20
)

func (s *Sum[T]) group(list *termList) {
	r, largest, entries := s.records, 0.0, 0
	for _, t := range list.terms {
		largest, entries = max(largest, math.Abs(t.coef)), entries+r.entries(t.record)
	}
	_, exponent := math.Frexp(largest)
	s.unit = math.Ldexp(1, exponent-largestExponent)
	near, cancelling, perUnit := list.terms[:0], 0, 1/s.unit
	for k, t := range list.terms {
		if size := math.Abs(t.coef * perUnit); size >= minGroupedCoef && size <= 1<<largestExponent && !r.far(t.record) {
			near = append(near, t)
			if k < list.cancelling {
				cancelling++
			}
		} else {
			s.rest.add(t)
		}
	}

	s.groups = slices.Grow(s.groups, (len(near)+simd.Group)*(r.codec.dense+5)+5*entries/2)
	var group [simd.Group]simd.Term[T]
	for first, run := 0, 0; first < len(near); first += simd.Group {
		end := min(first+simd.Group, len(near))
		for k, t := range near[first:end] {
			group[k] = simd.Term[T]{Record: r.record(t.record), Coef: t.coef * perUnit * r.offsetFactor[t.record]}
		}
		run += simd.Group
		flush := end == len(near) || run >= cancellingRun || end >= cancelling && run >= oneSignRun
		s.groups = simd.AppendGroup(s.groups, group[:end-first], r.codec.dense, flush)
		if flush {
			run = 0
		}
	}
}

// AddTo adds the sum at row i of p to sums[i], which has p.Padded() elements.
func (s *Sum[T]) AddTo(sums []float64, p *Panels[T], workers int) {
	if len(s.all.index) == 0 {
		return
	}
	ops := p.codec.Ops
	cores.Split(p.count(), len(s.all.index)*s.records.Cost()+100, workers, func(from, to int) {
		space := scratch.Get[sumSpace[T]]()
		defer scratch.Put(space)
		for panel := from; panel < to; panel++ {
			line, terms := sums[panel*ops.Lanes:][:ops.Lanes], &s.all
			if len(s.groups) > 0 && s.addGroups(line, p, panel, space.near[:ops.Lanes]) {
				terms = &s.rest
			}
			for first := 0; first < len(terms.index); {
				run := terms.run(first)
				Tile(space.tile[:], p, panel, s.records, run)
				ops.Accumulate(line, space.tile[:], p.codec.lineStarts[:len(run)], terms.coef[first:])
				first += len(run)
			}
		}
	})
}

type sumSpace[T simd.Float] struct {
	tile tileBuffer[T]
	near [maxLanes]float64
}

// addGroups adds nothing, and reports false, if the panel has a far row.
func (s *Sum[T]) addGroups(line []float64, p *Panels[T], panel int, near []float64) (added bool) {
	offsetFactor := p.offsetFactor[panel*len(line) : min((panel+1)*len(line), len(p.offsetFactor))]
	if slices.Contains(offsetFactor, 0) {
		return false
	}
	clear(near)
	p.codec.Ops.ExpSum(near, p.data[panel*p.panelLen():], s.groups, p.codec.dense)
	for lane, f := range offsetFactor {
		line[lane] += f * near[lane] * s.unit
	}
	return true
}
