package sparse

import (
	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
)

// Sliding indexes points that keep their slots, and of which a few are replaced at a
// time. The newer have a small Index of their own, until making those has cost as much as a new one of all.
type Sliding struct {
	all, newer *Index
	slots      []int32 // of the newer points; where one comes twice, the later counts
	count      int     // of all the slots
	indexed    int     // points, in all the Indexes of newer ones since the last of all
}

// NewSliding indexes the points, whose slots are their places.
func NewSliding(form gram.Form, head Head, points [][]float64) *Sliding {
	s := &Sliding{all: newEmptyIndex(form, head), newer: newEmptyIndex(form, head)}
	s.indexAll(points)
	return s
}

// Update takes in the points at these slots, which are new or have changed.
func (s *Sliding) Update(points [][]float64, slots []int32) {
	s.slots, s.count = append(s.slots, slots...), len(points)
	if s.indexed += len(s.slots); s.indexed > len(points) {
		s.indexAll(points)
		return
	}
	for _, slot := range slots {
		s.newer.points, s.newer.numbers = append(s.newer.points, points[slot]), append(s.newer.numbers, nil)
	}
	s.newer.build()
}

func (s *Sliding) indexAll(points [][]float64) {
	s.all.points = append(s.all.points[:0], points...)
	s.all.numbers = append(s.all.numbers, make([][]int32, len(points)-len(s.all.numbers))...)
	for _, slot := range s.slots {
		s.all.numbers[slot] = nil
	}
	s.all.build()
	s.slots, s.count, s.indexed, s.newer.points, s.newer.numbers = s.slots[:0], len(points), 0, nil, nil
	s.newer.build()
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
