package model

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/solver"
)

// Explanation breaks down the decision between a row's predicted class and its
// closest rival. Values above 0 speak for the prediction.
//
// A detector or a regression has no rival. The Bias and all the Contributions then sum to its score, or to its prediction.
type Explanation struct {
	Class, Rival string // empty for a BadRow
	Bias         float64
	Vectors      []Contribution // the largest in size first
}

// Contribution is one support vector's term, α·y·K(x, vector), in a decision. With words,
// K is counted from its least value over the vectors, and the Bias takes the rest.
type Contribution struct {
	ID    string // the vector's id, or without one its position among the labelled rows
	Label string
	Value float64
	Words string // up to five that it shares with the row, those of most weight first, with spaces between
}

// term is a Contribution that is yet to be described.
type term struct {
	svm    *Model
	vector int
	value  float64
}

const explainRowsPerTask = 64

// Explain gives for each row at most top of the support vectors that weighed
// most. It fails if the Model's solver works without support vectors.
func (m *Model) Explain(rows Rows, top int) ([]Explanation, error) {
	if m.summary.SupportVectors < 0 {
		return nil, errors.New("the model has no support vectors to explain with, since its solver finds only weights")
	}
	if m.keys != nil {
		return m.explainByKey(rows, top)
	}
	if !m.classifies() {
		return m.explainValues(rows, top), nil
	}
	if m.pool != nil && !m.pool.alone {
		return m.explainPool(rows, top), nil
	}
	m = m.Member("")
	explanations := make([]Explanation, rows.Len)
	job := m.newScoring(rows, 0)
	defer job.release()
	if job.err != nil {
		return explanations, nil
	}
	k, pairs := len(m.summary.Classes), len(m.functions)
	cores.Chunks(rows.Len, explainRowsPerTask, func(lo, hi int) {
		var space workspace
		decisions, votes := job.decide(&space, lo, hi), make([]int, k)
		for i := lo; i < hi; i++ {
			b := ballot{k, decisions[(i-lo)*pairs:][:pairs]}
			class, score := b.winner(votes)
			if job.out.Status[i] == BadRow || math.IsNaN(score) {
				continue
			}
			_, rival := b.score(class)
			vectors, terms, bias := m.terms(space.points[i-lo], class, rival, job.fadeOf(i))
			e := &explanations[i]
			e.Class, e.Rival, e.Bias = m.summary.Classes[class], m.summary.Classes[rival], bias
			for _, j := range largest(terms, top) {
				e.Vectors = append(e.Vectors, term{m, vectors[j], terms[j]}.contribution(rows, i))
			}
		}
	})
	return explanations, nil
}

// terms returns the support vectors of the decision between two classes, and its terms, which are above 0 for the first.
func (m *Model) terms(x []float64, class, rival int, fade float64) (vectors []int, terms []float64, bias float64) {
	f, sign := m.functions[pairIndex(len(m.summary.Classes), min(class, rival), max(class, rival))], 1.0
	if rival < class {
		sign = -1
	}
	return m.termsOf(f, x, sign*fade, sign)
}

// termsOf returns a function's support vectors, its terms at x times one factor, and its bias times another.
func (m *Model) termsOf(f solver.Function, x []float64, termFactor, biasFactor float64) (vectors []int, terms []float64, bias float64) {
	terms = make([]float64, len(f.Vectors))
	m.frozen.kernelValues(terms, m.kernel, x, m.pointsOf(f))
	// Texts that share nothing are still about as alike as any, which would rank the terms by their alphas alone.
	unrelated := 0.0
	if len(m.frozen.worded) > 0 && len(terms) > 0 {
		unrelated = slices.Min(terms)
	}
	for j := range terms {
		terms[j] = (terms[j] - unrelated) * termFactor * f.Coef[j]
	}
	return f.Vectors, terms, biasFactor*f.Bias + unrelated*termFactor*floats.Sum(f.Coef)
}

func (m *Model) pointsOf(f solver.Function) solver.Rows {
	points := make(solver.Rows, len(f.Vectors))
	for j, vector := range f.Vectors {
		points[j] = m.points[vector]
	}
	return points
}

func (t term) id() string {
	e := t.svm.vectors[t.vector]
	if e.id.isNone() {
		return strconv.FormatUint(e.key, 10)
	}
	return e.id.String()
}

// contribution describes the term of one of the rows.
func (t term) contribution(rows Rows, row int) Contribution {
	c := Contribution{ID: t.id(), Label: t.svm.labelOf(t.vector), Value: t.value}
	if len(t.svm.frozen.worded) > 0 {
		c.Words = t.svm.sharedWords(t.vector, rows, row)
	}
	return c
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
