package model

import (
	"maps"
	"math"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
)

// record keeps the latest outcomes, and running counts of them.
type record struct {
	size     int
	outcomes []outcome // oldest first
	tallies  map[string]*tally

	right, majorityRight, repeatRight int
}

type tally struct{ labelled, predicted, right int }

func newRecord(size int) record { return record{size: size, tallies: map[string]*tally{}} }

func (r *record) full() bool { return len(r.outcomes) >= r.size }

func (r *record) add(o outcome) {
	if r.full() {
		r.count(r.outcomes[0], -1)
		r.outcomes = r.outcomes[1:]
	}
	r.outcomes = append(r.outcomes, o)
	r.count(o, 1)
}

func (r *record) count(o outcome, step int) {
	labelled := r.tally(o.label)
	predicted := labelled
	if o.class == o.label {
		labelled.right += step
		r.right += step
	} else {
		predicted = r.tally(o.class)
	}
	labelled.labelled += step
	predicted.predicted += step
	if o.majority == o.label {
		r.majorityRight += step
	}
	if o.repeat == o.label {
		r.repeatRight += step
	}
	if *labelled == (tally{}) {
		delete(r.tallies, o.label)
	}
	if *predicted == (tally{}) {
		delete(r.tallies, o.class)
	}
}

func (r *record) tally(class string) *tally {
	t := r.tallies[class]
	if t == nil {
		t = &tally{}
		r.tallies[class] = t
	}
	return t
}

func (r *record) metrics(kind Kind) Metrics {
	n := len(r.outcomes)
	m := Metrics{
		Rows: n, Accuracy: ratio(r.right, n),
		MajorityAccuracy: ratio(r.majorityRight, n), RepeatAccuracy: ratio(r.repeatRight, n),
	}
	chance := 0 // agreements to expect of unrelated guesses, times n
	for _, class := range slices.SortedFunc(maps.Keys(r.tallies), func(a, b string) int { return compareLabels(kind, a, b) }) {
		t := r.tallies[class]
		chance += t.labelled * t.predicted
		m.Classes = append(m.Classes, ClassMetrics{
			Class: class, Rows: t.labelled, Precision: ratio(t.right, t.predicted), Recall: ratio(t.right, t.labelled),
		})
	}
	m.Kappa = ratio(r.right*n-chance, n*n-chance)
	return m
}

func (r *record) code(c *codec.Coder) {
	outcomes := r.outcomes
	codec.Slice(c, &outcomes, 12, func(c *codec.Coder, o *outcome) {
		o.code(c)
		codeClass(c, &o.label)
		if c.Reading() {
			r.add(*o)
		}
	})
}

func ratio(part, total int) float64 {
	if total == 0 {
		return math.NaN()
	}
	return float64(part) / float64(total)
}
