package model

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/solver"
)

// Explanation breaks down the decision between a row's predicted class and its
// closest rival. Values above 0 speak for the prediction.
type Explanation struct {
	Class, Rival string // empty for a BadRow
	Bias         float64
	Vectors      []Contribution // the largest in size first
}

// Contribution is one support vector's term, α·y·K(x, vector), in a decision.
type Contribution struct {
	ID    string // the vector's id, or without one its position among the labelled rows
	Label string
	Value float64
}

// Explain gives for each row at most top of the support vectors that weighed
// most. It fails if the Model's solver works without support vectors.
func (m *Model) Explain(rows Rows, top int) ([]Explanation, error) {
	if m.summary.SupportVectors < 0 {
		return nil, errors.New("the model has no support vectors to explain with, since its solver finds only weights")
	}
	explanations := make([]Explanation, rows.Len)
	job := m.newScoring(rows, 0)
	defer job.release()
	if job.err != nil {
		return explanations, nil
	}
	const rowsPerTask = 64
	k, pairs := len(m.summary.Classes), len(m.functions)
	cores.Chunks(rows.Len, rowsPerTask, func(lo, hi int) {
		var space workspace
		decisions, votes := job.decide(&space, lo, hi), make([]int, k)
		for i := lo; i < hi; i++ {
			b := ballot{k, decisions[(i-lo)*pairs:][:pairs]}
			class, score := b.winner(votes)
			if job.out.Status[i] == BadRow || math.IsNaN(score) {
				continue
			}
			fade := 1.0
			if job.hasTail() {
				fade = job.fade(i)
			}
			_, rival := b.score(class)
			explanations[i] = m.explain(space.points[i-lo], class, rival, fade, top)
		}
	})
	return explanations, nil
}

func (m *Model) explain(x []float64, class, rival int, fade float64, top int) Explanation {
	classes := m.summary.Classes
	f, sign := m.functions[pairIndex(len(classes), min(class, rival), max(class, rival))], 1.0
	if rival < class {
		sign = -1
	}
	vectors, terms := make(solver.Rows, len(f.Vectors)), make([]float64, len(f.Vectors))
	for j, vector := range f.Vectors {
		vectors[j] = m.points[vector]
	}
	m.kernel.Gram(terms, solver.Rows{x}, vectors)
	for j := range terms {
		terms[j] *= sign * fade * f.Coef[j]
	}
	e := Explanation{Class: classes[class], Rival: classes[rival], Bias: sign * f.Bias}
	for _, j := range largest(terms, top) {
		vector := m.vectors[f.Vectors[j]]
		id := vector.id.String()
		if id == "" {
			id = strconv.FormatUint(vector.key, 10)
		}
		e.Vectors = append(e.Vectors, Contribution{ID: id, Label: m.classOf(f.Vectors[j]), Value: terms[j]})
	}
	return e
}

// largest returns the places of at most top values, the largest in size first.
func largest(values []float64, top int) (places []int) {
	for j, v := range values {
		at := len(places)
		for at > 0 && math.Abs(values[places[at-1]]) < math.Abs(v) {
			at--
		}
		if at < top {
			places = slices.Insert(places[:min(len(places), top-1)], at, j)
		}
	}
	return places
}
