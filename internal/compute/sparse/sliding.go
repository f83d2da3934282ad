package sparse

import (
	"slices"

	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
)

// Sliding indexes points that keep their slots, and of which a few are replaced at a
// time. The newer have a small Index of their own, until making those has cost as much as a new one of all.
type Sliding struct {
	all, newer *Index
	slots      []int32 // of the newer points
	count      int     // of all the slots
	indexed    int     // points, in all the Indexes of newer ones since the last of all
}

// NewSliding indexes the points, whose slots are their places.
func NewSliding(form gram.Form, head Head, points [][]float64) *Sliding {
	return &Sliding{all: NewIndex(form, head, slices.Clone(points)), newer: NewIndex(form, head, nil), count: len(points)}
}

// Update takes in the points at these slots, which are new or have changed.
func (s *Sliding) Update(points [][]float64, slots []int32) {
	s.slots = append(s.slots, slots...)
	if s.indexed += len(s.slots); s.indexed > len(points) {
		s.all.reset(slices.Clone(points))
		s.slots, s.indexed = s.slots[:0], 0
	}
	newer := make([][]float64, len(s.slots))
	for k, slot := range s.slots {
		newer[k] = points[slot]
	}
	s.newer.reset(newer)
	s.count = len(points)
}

// Work is a guess at the processor cycles that a row takes.
func (s *Sliding) Work() int { return s.all.Work() + s.newer.Work() }

// RowSpace is the memory of a row.
type RowSpace struct{ all, newer []float64 }

// Row returns the kernel's value at a point and each slot.
func (s *Sliding) Row(space *RowSpace, point []float64) []float64 {
	space.all, space.newer = s.all.Row(space.all, point), s.newer.Row(space.newer, point)
	space.all = s.merge(space.all, space.newer)
	return space.all
}

// Products returns the dot product of the weights with the point at each slot.
func (s *Sliding) Products(w Weights) []float64 {
	return s.merge(s.all.Products(w), s.newer.Products(w))
}

func (s *Sliding) merge(all, newer []float64) []float64 {
	all = scratch.Resized(all, s.count)
	for k, slot := range s.slots {
		all[slot] = newer[k]
	}
	return all
}
