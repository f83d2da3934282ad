package model

import (
	"slices"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// A key rests between updates. Its rows are then packed, at a small part of the size and with next to nothing for
// the garbage collector to follow, and its Model has only their positions. It wakes on a workbench, which is reused.

// workbench is the memory of a key that is awake.
type workbench struct {
	rows     slab[row]
	examples slab[example]
	arrivals slab[arrival]
	queues   slab[*row]
	vectors  slab[*example]
	points   slab[[]float64]
	values   slab[float64]
	places   slab[int32]

	join    labelJoin // always empty
	history *reportHistory
}

// slab hands out slices that hold anything, and are good until it is reset.
type slab[T any] struct {
	items []T
	used  int
}

func (s *slab[T]) take(n int) []T {
	if s.used+n > len(s.items) {
		s.items, s.used = make([]T, 2*len(s.items)+n), 0
	}
	s.used += n
	return s.items[s.used-n : s.used : s.used]
}

// borrowBench gives a key's Learner the parts that it has only while it is awake.
func (l *Learner) borrowBench() *workbench {
	b := scratch.Get[workbench]()
	if b.history == nil {
		b.history = newKeyHistory()
	}
	clear(b.history.given)
	b.rows.used, b.examples.used, b.arrivals.used, b.queues.used, b.vectors.used, b.points.used, b.values.used, b.places.used = 0, 0, 0, 0, 0, 0, 0, 0
	l.join, l.history = &b.join, b.history
	for _, m := range l.members {
		m.task.bench = b
	}
	return b
}

// visit shows a key's Learner awake. It must change no row.
func (k *keyed) visit(look func(*Learner)) {
	defer k.rest(k.wake())
	look(k.learner)
}

func (k *keyed) wake() *workbench {
	l := k.learner
	b := l.borrowBench()
	for i, d := range l.data {
		k.packed[i].unpack(d, len(k.pending), b)
		if slices.ContainsFunc(d.members, func(m *member) bool { return m.task.model != nil }) {
			d.placeOn(b)
		}
	}
	for _, m := range l.members {
		if m.task.model != nil {
			m.task.model.wake(m.data.rows, b)
		}
	}
	return b
}

// placeOn gives the rows their points.
func (d *trainingData) placeOn(b *workbench) {
	t, rows := d.features.frozen, d.rows.all()
	values := b.values.take(len(rows) * t.width)
	for i, r := range rows {
		r.x = t.point(values[i*t.width:][:t.width:t.width], r.example)
	}
}

// wake finds a resting SVM's vectors among the rows. Both are by class, and then by position.
func (m *Model) wake(rows *rowStore, b *workbench) {
	m.vectors, m.points = b.vectors.take(len(m.restingKeys)), b.points.take(len(m.restingKeys))
	next := 0
	for at, class := range m.groups() {
		// Whether a row is a vector is as good as random, so each is written, and only a vector is kept.
		for _, r := range rows.byLabel[class].rows.items {
			if next == m.ends[at] {
				break
			}
			m.vectors[next], m.points[next] = r.example, r.x
			next += oneIf(m.restingKeys[next] == r.key)
		}
	}
	_ = m.makeDecider(someRows) // it has been made before
}

// rest lets go of a Model's vectors, and keeps their positions. m may be nil.
func (m *Model) rest() {
	if m == nil {
		return
	}
	for _, svm := range m.each() {
		if svm.restingKeys == nil {
			svm.restingKeys = make([]uint64, len(svm.vectors))
			for i, e := range svm.vectors {
				svm.restingKeys[i] = e.key
			}
		}
		svm.vectors, svm.points, svm.decider, svm.windowScores = nil, nil, nil, nil
	}
}

// pack stores the rows as they are now.
func (k *keyed) pack() {
	for i, d := range k.learner.data {
		k.packed[i].pack(d)
	}
}

// rest takes a key whose rows are packed off its workbench.
func (k *keyed) rest(b *workbench) {
	l := k.learner
	l.model.rest()
	for _, m := range l.members {
		m.task.dropProblems()
		m.task.bench = nil
	}
	for _, d := range l.data {
		d.rows.rows, d.rows.byID = queue[*row]{}, nil
		for _, c := range d.rows.classes {
			c.rows = queue[*row]{}
		}
	}
	l.join, l.history = nil, nil
	scratch.Put(b)
}
