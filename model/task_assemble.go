package model

import (
	"math"
	"sort"

	"github.com/hinge/hinge/solver"
)

// assemble gathers the pairs' answers into a Model that is yet to be prepared.
func (t *classifier) assemble(set trainingSet) *Model {
	classes := set.classes
	m := &Model{
		frozen: set.frozen, kernel: set.kernel, positive: asClass(t.positive, set.labelKind),
		functions: make([]solver.Function, len(t.pairs)), margins: make([]pairMargins, len(t.pairs)),
		summary: Summary{
			LabelKind: set.labelKind, Pairs: make([]PairSummary, len(t.pairs)),
			Margins: Histogram{From: marginsFrom, Width: marginsWidth, Counts: marginCounts(t.pairs, classes)},
		},
	}
	s := &m.summary
	for _, c := range classes {
		s.Classes = append(s.Classes, c.label)
	}
	for i, p := range t.pairs {
		m.functions[i], m.margins[i], s.Pairs[i] = p.function, p.margins, p.summary
		if p.stop != solver.Converged {
			s.Advice = p.advice(set.frozen)
		}
	}
	t.listVectors(m, classes)
	return m
}

// listVectors gives m each support vector once, and each of its functions their places.
func (t *classifier) listVectors(m *Model, classes []*class) {
	support := t.pairs[0].support
	if len(t.pairs) > 1 {
		support = t.mergeSupport(m, classes)
	} else {
		m.functions[0].Vectors = countTo(len(support))
	}
	if t.bench != nil {
		m.vectors, m.points = t.bench.vectors.take(len(support)), t.bench.points.take(len(support))
	} else {
		m.vectors, m.points = make([]*example, len(support)), make(solver.Rows, len(support))
	}
	for j, r := range support {
		m.vectors[j], m.points[j] = r.example, r.x
	}
	end := 0
	for _, c := range classes {
		end += sort.Search(len(support)-end, func(j int) bool { return support[end+j].class != c })
		m.ends = append(m.ends, end)
	}
}

// counting is shared by small Models, of which there may be very many.
var counting = newCounting(1024)

// countTo returns 0 to n−1, which must not be changed.
func countTo(n int) []int {
	if n <= len(counting) {
		return counting[:n:n]
	}
	return newCounting(n)
}

func newCounting(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// mergeSupport returns the rows that support any pair, by class and then by key.
func (t *classifier) mergeSupport(m *Model, classes []*class) (support []*row) {
	uses := 0
	for _, p := range t.pairs {
		uses += len(p.support)
		for _, r := range p.support {
			r.slot = 1
		}
	}
	rows := 0
	for _, c := range classes {
		rows += c.rows.len()
	}
	support = make([]*row, 0, min(uses, rows))
	for _, c := range classes {
		for _, r := range c.rows.items {
			if r.slot != 0 {
				support = append(support, r)
				r.slot = len(support)
			}
		}
	}
	places := make([]int, uses)
	for i, p := range t.pairs {
		for j, r := range p.support {
			places[j] = r.slot - 1
		}
		m.functions[i].Vectors, places = places[:len(p.support):len(p.support)], places[len(p.support):]
	}
	for _, r := range support {
		r.slot = 0
	}
	return support
}

// advice says what to try for a pair that did not converge.
func (p *pair) advice(frozen *transform) string {
	// Without a dual there may be no c to lower, and no optimum to reach.
	if math.IsNaN(p.summary.Objective) {
		if p.stop == solver.Interrupted {
			return "the solver ran out of time: raise retrain.budget, or use the solver smo"
		}
		return "the solver reached its limit of steps: if the classes overlap, use the solver smo"
	}
	advice := "the solver could get no closer to the optimum: "
	if p.stop == solver.Interrupted {
		advice = "the solver ran out of time: raise retrain.budget, or "
	}
	if frozen.identity {
		return advice + "scale the features (scaler: standard), or lower solver.c"
	}
	return advice + "lower solver.c"
}
