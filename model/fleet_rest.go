package model

import (
	"slices"
	"strings"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// A key rests between updates. Its rows are then packed, at a seventh of the size and with next to nothing for
// the garbage collector to follow, and its Model has only their positions. It wakes on a workbench, which is reused.

// packedRows are a window's rows, oldest first.
type packedRows struct {
	rows    []packedRow
	numbers []float64
	texts   []string
	idTexts string    // end to end
	weights []float64 // nil if all are 1
}

type packedRow struct {
	key            uint64
	id             int64 // or, unless it is numbered, the length of its text
	time           int64
	class          int32 // among the store's
	numbered, gaps bool
}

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

// unpack fills a store, and leaves room for so many more rows.
func (p *packedRows) unpack(d *trainingData, more int, b *workbench) {
	if len(p.rows) == 0 {
		return
	}
	s, n, numbers, texts := d.rows, len(p.rows), d.schema.numbers, d.schema.texts
	rows, examples, idTexts := b.rows.take(n), b.examples.take(n), p.idTexts
	s.rows.items = b.queues.take(n + more)[:n]
	for _, c := range s.classes {
		c.rows.items = b.queues.take(c.resting + more)[:0]
	}
	for i, packed := range p.rows {
		e, r, c := &examples[i], &rows[i], s.classes[packed.class]
		*e = example{key: packed.key, numbers: p.numbers[i*numbers:][:numbers:numbers], texts: p.texts[i*texts:][:texts:texts]}
		if packed.numbered {
			e.id.number, e.id.numbered = packed.id, true
		} else {
			e.id.text, idTexts = idTexts[:packed.id], idTexts[packed.id:]
		}
		*r = row{example: e, weight: 1, time: packed.time, gaps: packed.gaps, class: c}
		if p.weights != nil {
			r.weight = p.weights[i]
		}
		s.rows.items[i], c.rows.items = r, append(c.rows.items, r)
	}
}

// placeOn gives the rows their points.
func (d *trainingData) placeOn(b *workbench) {
	t, rows := d.features.frozen, d.rows.all()
	values := b.values.take(len(rows) * t.width)
	for i, r := range rows {
		r.x = values[i*t.width:][:t.width:t.width]
		t.point(r.x, r.example)
	}
}

// wake finds a resting SVM's vectors among the rows. Both are by class, and then by position.
func (m *Model) wake(rows *rowStore, b *workbench) {
	m.vectors, m.points = b.vectors.take(len(m.restingKeys)), b.points.take(len(m.restingKeys))
	next := 0
	for at, class := range m.summary.Classes {
		for _, r := range rows.byLabel[class].rows.items {
			if next < m.ends[at] && m.restingKeys[next] == r.key {
				m.vectors[next], m.points[next] = r.example, r.x
				next++
			}
		}
	}
	m.decider = m.newLazyDecider(plainRows)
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
		svm.vectors, svm.points, svm.decider = nil, nil, nil
	}
}

// pack stores the rows as they are now.
func (k *keyed) pack() {
	for i, d := range k.learner.data {
		k.packed[i].pack(d)
	}
}

// pack reuses its memory, of which the rows may be views: each only moves towards the front.
func (p *packedRows) pack(d *trainingData) {
	s, rows := d.rows, d.rows.all()
	if len(rows) == 0 {
		*p = packedRows{}
		return
	}
	n, numbers, texts := len(rows), d.schema.numbers, d.schema.texts
	room := max(min(n+n/2, capacityOf(d.window.policy)), n)
	p.rows, p.numbers, p.texts = refit(p.rows, n, room), refit(p.numbers, n*numbers, room*numbers), refit(p.texts, n*texts, room*texts)
	for at, c := range s.classes {
		c.resting, c.place = c.rows.len(), int32(at)
	}
	var idTexts strings.Builder
	idTexts.Grow(len(p.idTexts))
	weighted := false
	for i, r := range rows {
		p.rows[i] = packedRow{key: r.key, id: r.id.number, time: r.time, class: r.class.place, numbered: r.id.numbered, gaps: r.gaps}
		if !r.id.numbered {
			p.rows[i].id = int64(len(r.id.text))
			idTexts.WriteString(r.id.text)
		}
		copy(p.numbers[i*numbers:], r.numbers)
		copy(p.texts[i*texts:], r.texts)
		weighted = weighted || r.weight != 1
	}
	if p.idTexts = idTexts.String(); idTexts.Cap() > idTexts.Len()+idTexts.Len()/8 {
		p.idTexts = strings.Clone(p.idTexts)
	}
	if !weighted {
		p.weights = nil
		return
	}
	p.weights = refit(p.weights, n, room)
	for i, r := range rows {
		p.weights[i] = r.weight
	}
}

// refit returns n items that hold anything: in the memory of s, unless that is too small or far too large.
func refit[T any](s []T, n, room int) []T {
	if cap(s) < n || cap(s) > 2*room {
		return make([]T, n, room)
	}
	return s[:n]
}

// rest takes a key whose rows are packed off its workbench.
func (k *keyed) rest(b *workbench) {
	l := k.learner
	l.model.rest()
	for _, m := range l.members {
		m.task.dropPairs()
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
