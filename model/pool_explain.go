package model

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/hinge/hinge/internal/compute/cores"
)

// explainPool adds up the members' decisions between the pool's two best classes, each times
// its weight. A row that supports several members has one Contribution, which is their sum.
func (m *Model) explainPool(rows Rows, top int) []Explanation {
	explanations, k := make([]Explanation, rows.Len), len(m.summary.Classes)
	b := m.newBlending(m.pool.serving, rows, 0)
	defer b.release()
	cores.Chunks(rows.Len, explainRowsPerTask, func(lo, hi int) {
		var space workspace
		totals, terms := b.totals(&space, lo, hi), make([]map[uint64]term, hi-lo)
		for i := lo; i < hi; i++ {
			if scores := totals[(i-lo)*k:][:k]; !math.IsNaN(scores[0]) {
				class := highest(scores, -1)
				explanations[i].Class, explanations[i].Rival = m.summary.Classes[class], m.summary.Classes[highest(scores, class)]
				terms[i-lo] = map[uint64]term{}
			}
		}
		for at, job := range b.jobs {
			if job.err != nil {
				return
			}
			job.encode(&space, lo, hi)
			for i := lo; i < hi; i++ {
				job.addTerms(&explanations[i], terms[i-lo], space.points[i-lo], b.members[at].weight, job.fadeOf(i))
			}
		}
		for i := lo; i < hi; i++ {
			explanations[i].Vectors = largestTerms(terms[i-lo], top, rows, i)
		}
	})
	return explanations
}

// addTerms adds a member's share of an explanation, by the keys of its support vectors, if it has both classes.
func (m *Model) addTerms(e *Explanation, sums map[uint64]term, x []float64, weight, fade float64) {
	class, rival := slices.Index(m.summary.Classes, e.Class), slices.Index(m.summary.Classes, e.Rival)
	if class < 0 || rival < 0 {
		return
	}
	vectors, terms, bias := m.terms(x, class, rival, fade)
	e.Bias += weight * bias
	m.addContributions(sums, vectors, terms, weight)
}

func (m *Model) addContributions(sums map[uint64]term, vectors []int, terms []float64, weight float64) {
	for j, vector := range vectors {
		key := m.vectors[vector].key
		sum, known := sums[key]
		if !known {
			sum = term{svm: m, vector: vector}
		}
		sum.value += weight * terms[j]
		sums[key] = sum
	}
}

// largestTerms describes the top ones of a row.
func largestTerms(sums map[uint64]term, top int, rows Rows, row int) (largest []Contribution) {
	all := slices.SortedFunc(maps.Values(sums), func(a, b term) int {
		if bySize := cmp.Compare(math.Abs(b.value), math.Abs(a.value)); bySize != 0 {
			return bySize
		}
		return cmp.Compare(a.id(), b.id())
	})
	for _, t := range all[:min(len(all), max(top, 0))] {
		largest = append(largest, t.contribution(rows, row))
	}
	return largest
}
