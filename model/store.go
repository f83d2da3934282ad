package model

import (
	"cmp"
	"slices"
	"strings"
)

// row is an example in a Learner's care.
type row struct {
	*example
	x      []float64 // its point; nil until an update needs it
	class  *class
	weight float64
	time   int64 // nanoseconds since 1970
	slot   int   // while a Model is built: its place among the support vectors, from 1
	gaps   bool  // a cell is missing
	gone   bool  // it has left the window
}

func (r *row) isGone() bool { return r.gone }

// class holds the window's rows of one label.
type class struct {
	label   string
	rows    queue[*row]
	changes int // rises whenever a row comes or goes
}

// queue keeps items in their order of arrival. Taking out the oldest is
// immediate; others stay, marked, until they are many or in the way.
type queue[T interface{ isGone() bool }] struct {
	items []T
	gone  int
}

func (q *queue[T]) len() int    { return len(q.items) - q.gone }
func (q *queue[T]) push(item T) { q.items = append(q.items, item) }

// dropped takes note that one of the items is now gone.
func (q *queue[T]) dropped() {
	for q.gone++; len(q.items) > 0 && q.items[0].isGone(); q.gone-- {
		clear(q.items[:1])
		q.items = q.items[1:]
	}
	if q.gone > len(q.items)/2 {
		q.all()
	}
}

// all returns the items, which stay valid until the queue changes.
func (q *queue[T]) all() []T {
	if q.gone > 0 {
		q.items, q.gone = slices.DeleteFunc(q.items, T.isGone), 0
	}
	return q.items
}

// store holds the rows of the window, by rising key.
type store struct {
	rows    queue[*row]
	classes []*class // in the order of their labels
	byLabel map[string]*class
	gappy   int // rows with gaps
}

// addClass makes the class for a new label.
func (s *store) addClass(label string, kind Kind) *class {
	c := &class{label: strings.Clone(label)}
	at, _ := slices.BinarySearchFunc(s.classes, label, func(c *class, label string) int { return compareLabels(kind, c.label, label) })
	s.classes, s.byLabel[c.label] = slices.Insert(s.classes, at, c), c
	return c
}

func (s *store) add(r *row) {
	s.rows.push(r)
	r.class.rows.push(r)
	r.class.changes++
	if r.gaps {
		s.gappy++
	}
}

// remove takes out the row with that key, and returns it, or nil if there is none.
func (s *store) remove(key uint64) *row {
	rows, at := s.rows.items, 0
	if len(rows) > 0 && rows[0].key != key {
		at, _ = slices.BinarySearchFunc(rows, key, func(r *row, key uint64) int { return cmp.Compare(r.key, key) })
	}
	if at == len(rows) || rows[at].key != key || rows[at].gone {
		return nil
	}
	r := rows[at]
	r.gone = true
	s.rows.dropped()
	r.class.rows.dropped()
	r.class.changes++
	if r.gaps {
		s.gappy--
	}
	if r.class.rows.len() == 0 {
		delete(s.byLabel, r.class.label)
		s.classes = slices.DeleteFunc(s.classes, func(c *class) bool { return c == r.class })
	}
	return r
}

// majority returns the commonest label, or "" if there are no rows.
func (s *store) majority() string {
	if len(s.classes) == 0 {
		return ""
	}
	return slices.MaxFunc(s.classes, func(a, b *class) int { return cmp.Compare(a.rows.len(), b.rows.len()) }).label
}

// slabRows is how many rows of that width share one allocation: enough to make
// allocating cheap, and so few that a row which outlives the rest pins little.
func slabRows(width int) int { return min(max(2048/max(width, 1), 1), 32) }
