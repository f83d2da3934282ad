package model

import (
	"math"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
)

// record keeps the latest outcomes, and running counts of them. Each key has one, so it is small and has few pointers.
type record struct {
	size    int
	entries []entry        // a ring, once it is full
	oldest  int            // its place there
	scores  [][]classScore // beside the entries; nil until an outcome has any

	tallies []tally           // of the classes that the entries name, in no order
	places  map[string]uint16 // among them; nil while a search is quicker

	right, majorityRight, repeatRight int
}

// entry is an outcome, with its classes as places among the tallies.
type entry struct {
	score                          float64
	label, class, majority, repeat uint16
}

// tally counts for one class. Its place is free while no entry names it.
type tally struct {
	class                             string
	named, labelled, predicted, right int
}

func newRecord(size int) record { return record{size: size} }

func (r *record) len() int   { return len(r.entries) }
func (r *record) full() bool { return r.len() >= r.size }

// at returns the ith oldest outcome.
func (r *record) at(i int) outcome {
	if i += r.oldest; i >= r.len() {
		i -= r.len()
	}
	e, t := r.entries[i], r.tallies
	o := outcome{guess{class: t[e.class].class, score: e.score, majority: t[e.majority].class, repeat: t[e.repeat].class}, t[e.label].class}
	if r.scores != nil && r.scores[i] != nil {
		o.detail().scores = r.scores[i]
	}
	return o
}

func (r *record) add(o outcome) {
	at := r.len()
	if r.full() {
		at, r.oldest = r.oldest, (r.oldest+1)%r.len()
		r.count(r.entries[at], -1)
		r.release(r.entries[at])
	} else {
		if at == cap(r.entries) { // append would overshoot the size
			r.entries = append(make([]entry, 0, min(2*at+8, r.size)), r.entries...)
		}
		r.entries = r.entries[:at+1]
	}
	r.entries[at] = entry{o.score, r.name(o.label), r.name(o.class), r.name(o.majority), r.name(o.repeat)}
	r.count(r.entries[at], 1)

	var scores []classScore
	if o.details != nil {
		scores = o.scores
	}
	if scores != nil || r.scores != nil {
		r.scores = append(r.scores, make([][]classScore, r.len()-len(r.scores))...)
		r.scores[at] = scores
	}
}

func (r *record) count(e entry, step int) {
	r.tallies[e.label].labelled += step
	r.tallies[e.class].predicted += step
	r.tallies[e.label].right += step * oneIf(e.class == e.label)
	r.right += step * oneIf(e.class == e.label)
	r.majorityRight += step * oneIf(e.majority == e.label)
	r.repeatRight += step * oneIf(e.repeat == e.label)
}

// find returns the place of a class that an entry names, or −1.
func (r *record) find(class string) int {
	if r.places == nil {
		return slices.IndexFunc(r.tallies, func(t tally) bool { return t.class == class && t.named > 0 })
	}
	if at, known := r.places[class]; known {
		return int(at)
	}
	return -1
}

// name returns a class's place, for one more entry.
func (r *record) name(class string) uint16 {
	at := r.find(class)
	if at < 0 {
		at = r.makePlace(class)
	}
	r.tallies[at].named++
	return uint16(at)
}

func (r *record) makePlace(class string) int {
	const few = 8
	at := slices.IndexFunc(r.tallies, func(t tally) bool { return t.named == 0 })
	if at < 0 {
		at, r.tallies = len(r.tallies), append(r.tallies, tally{})
	}
	r.tallies[at].class = class
	switch {
	case r.places != nil:
		r.places[class] = uint16(at)
	case at >= few: // so none is free
		r.places = map[string]uint16{}
		for i, t := range r.tallies {
			r.places[t.class] = uint16(i)
		}
	}
	return at
}

func (r *record) release(e entry) {
	for _, at := range [...]uint16{e.label, e.class, e.majority, e.repeat} {
		if r.tallies[at].named--; r.tallies[at].named == 0 {
			delete(r.places, r.tallies[at].class)
		}
	}
}

// hasLabel says whether any outcome had that label.
func (r *record) hasLabel(class string) bool {
	at := r.find(class)
	return at >= 0 && r.tallies[at].labelled > 0
}

func (r *record) forgetScores() {
	for i := range r.entries {
		r.entries[i].score = math.NaN()
	}
}

func (r *record) metrics(kind Kind) Metrics {
	n := r.len()
	m := Metrics{
		Rows: n, Accuracy: ratio(r.right, n),
		MajorityAccuracy: ratio(r.majorityRight, n), RepeatAccuracy: ratio(r.repeatRight, n),
	}
	chance := 0 // agreements to expect of unrelated guesses, times n
	for _, t := range r.tallies {
		if t.labelled+t.predicted > 0 {
			chance += t.labelled * t.predicted
			m.Classes = append(m.Classes, ClassMetrics{
				Class: t.class, Rows: t.labelled, Precision: ratio(t.right, t.predicted), Recall: ratio(t.right, t.labelled),
			})
		}
	}
	slices.SortFunc(m.Classes, func(a, b ClassMetrics) int { return compareLabels(kind, a.Class, b.Class) })
	m.Kappa = ratio(r.right*n-chance, n*n-chance)
	return m
}

func (r *record) code(c *codec.Coder) {
	const leastBytes = 12
	for i, n := 0, c.Count(r.len(), leastBytes); i < n && c.OK(); i++ {
		var o outcome
		if !c.Reading() {
			o = r.at(i)
		}
		o.code(c)
		codeClass(c, &o.label)
		if c.Reading() {
			r.add(o)
		}
	}
}

func ratio(part, total int) float64 {
	if total == 0 {
		return math.NaN()
	}
	return float64(part) / float64(total)
}
