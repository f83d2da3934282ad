package model

import (
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
)

// keyRuns is a queue of rows' keys. They mostly rise by one, so it keeps runs of them, and nearly always a single one.
type keyRuns struct {
	runs []keyRun
	len  int
}

// keyRun is the keys from first up to end, which is not among them.
type keyRun struct{ first, end uint64 }

func (q *keyRuns) push(key uint64) {
	q.len++
	if last := len(q.runs) - 1; last >= 0 && q.runs[last].end == key {
		q.runs[last].end++
		return
	}
	q.runs = append(q.runs, keyRun{key, key + 1})
}

// pop moves the oldest n keys to the end of a slice.
func (q *keyRuns) pop(to []uint64, n int) []uint64 {
	to, q.len = slices.Grow(to, n), q.len-n
	for range n {
		run := &q.runs[0]
		to = append(to, run.first)
		if run.first++; run.first == run.end {
			q.runs = q.runs[1:]
		}
	}
	return to
}

// code covers each key on its own.
func (q *keyRuns) code(c *codec.Coder) {
	n := c.Count(q.len, 1)
	if !c.Reading() {
		for _, run := range q.runs {
			for key := run.first; key != run.end; key++ {
				codec.Int(c, &key)
			}
		}
		return
	}
	*q = keyRuns{}
	for range n {
		var key uint64
		codec.Int(c, &key)
		q.push(key)
	}
}
