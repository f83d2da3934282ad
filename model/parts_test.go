package model

import (
	"testing"

	"github.com/hinge/hinge/model/internal/codec"
)

// Helpers for the tests of single parts, which use no Learner.

func newReporter() *reporter {
	report := newReportHistory().begin()
	return &report
}

func newColumnReader() *columnReader {
	spec := DefaultSpec()
	return &columnReader{config: spec.Columns, limits: spec.Limits}
}

// oneNumber is the schema of the rows that arrivalsOf makes.
var oneNumber = newSchema([]input{{name: "x", kind: Float, width: 1}}, nil, false)

// arrivalsOf makes a row of each value, with one letter of labels, and the value as its id.
func arrivalsOf(labels string, values ...float64) []arrival {
	arrivals := make([]arrival, len(values))
	for i, v := range values {
		e := &example{id: rowID{number: int64(v), numbered: true}, numbers: []float64{v}}
		arrivals[i] = arrival{row: &row{example: e, weight: 1}, label: labels[i : i+1], place: i}
	}
	return arrivals
}

// storeIn admits what arrivalsOf makes.
func storeIn(s *rowStore, labels string, values ...float64) []arrival {
	arrivals := arrivalsOf(labels, values...)
	s.keyInOrder(arrivals)
	arrivals = admissible(arrivals, []*rowStore{s}, Text, newReporter())
	s.addAll(arrivals, Text)
	return arrivals
}

// copyState reads with one walk what another writes.
func copyState(t *testing.T, write, read func(*codec.Coder)) {
	t.Helper()
	if err := codec.Decode(codec.Encode(write), read); err != nil {
		t.Fatal(err)
	}
}
