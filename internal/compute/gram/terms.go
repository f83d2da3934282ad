package gram

import (
	"slices"

	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// term is a record's part in a sum.
type term struct {
	record int32
	coef   float64
}

// termList puts the terms of a sum in the order that rounds least: each has the
// sign that brings the running sum back to zero, for as long as there is a choice.
type termList struct {
	terms      []term
	cancelling int // how many had that choice; the rest have one sign

	positive, negative []term
}

// A sum at the rows' precision takes so many terms before it goes into a float64.
// Rounding grows with the running total, so terms of one sign go in sooner.
const (
	cancellingRun = 64
	oneSignRun    = 8
	partialSums   = 4 // among which Accumulate distributes its terms
)

// arrange reorders l.terms. Those of one sign keep their order.
func (l *termList) arrange() {
	n := len(l.terms)
	l.positive, l.negative = scratch.Resized(l.positive, n), scratch.Resized(l.negative, n)
	negatives := 0
	for k, t := range l.terms { // writing both, and counting by a flag, leaves no branch to mispredict
		l.positive[k-negatives], l.negative[negatives] = t, t
		negative := 0
		if t.coef < 0 {
			negative = 1
		}
		negatives += negative
	}
	positive, negative := l.positive[:n-negatives], l.negative[:negatives]
	l.terms = l.terms[:0]
	for running := 0.0; len(positive) > 0 && len(negative) > 0; {
		side := &positive
		if running > 0 {
			side = &negative
		}
		t := (*side)[0]
		l.terms, running, *side = append(l.terms, t), running+t.coef, (*side)[1:]
	}
	l.cancelling = len(l.terms)
	l.terms = append(append(l.terms, positive...), negative...)
}

// sortByEntries brings records with as many entries together, since a group of them costs as much as the one with the most.
func sortByEntries[T simd.Float](l *termList, r *Records[T]) {
	if r.entryCap == 0 {
		return
	}
	starts := make([]int, r.entryCap+2)
	for _, t := range l.terms {
		starts[r.entries(t.record)+1]++
	}
	for n := range r.entryCap {
		starts[n+1] += starts[n]
	}
	l.positive = append(l.positive[:0], l.terms...)
	for _, t := range l.positive {
		at := &starts[r.entries(t.record)]
		l.terms[*at] = t
		*at++
	}
}

// tiled is a list of terms in the form that Tile and Accumulate take.
type tiled[T simd.Float] struct {
	index      []int32
	coef       []T
	cancelling int
}

func (w *tiled[T]) reset(l *termList) {
	w.index, w.coef, w.cancelling = slices.Grow(w.index[:0], len(l.terms)), slices.Grow(w.coef[:0], len(l.terms)), l.cancelling
	for k, t := range l.terms {
		// Signs that alternate would give each of Accumulate's sums one sign, so every other four swap in pairs.
		if k < l.cancelling&^1 {
			t = l.terms[k^(k/partialSums&1)]
		}
		w.add(t)
	}
}

func (w *tiled[T]) add(t term) {
	w.index, w.coef = append(w.index, t.record), append(w.coef, T(t.coef))
}

// run returns the terms from first on that Accumulate may take in one go.
func (w *tiled[T]) run(first int) []int32 {
	if first < w.cancelling {
		return w.index[first:min(first+min(partialSums*cancellingRun, Chunk), w.cancelling)]
	}
	return w.index[first:min(first+partialSums*oneSignRun, len(w.index))]
}
