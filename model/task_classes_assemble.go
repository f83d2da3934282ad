package model

import (
	"sort"
	"sync/atomic"

	"github.com/hinge/hinge/solver"
)

// assemble gathers the pairs' answers into a Model that is yet to be prepared.
func (t *classifier) assemble(classes []*class, set trainingSet) *Model {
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
			s.Advice = adviceFor(p.stop, p.summary.Objective, set.frozen)
		}
	}
	t.listVectors(m, classes)
	return m
}

// listVectors gives m each support vector once, and each of its functions their places.
func (t *classifier) listVectors(m *Model, classes []*class) {
	if p := t.pairs[0]; len(t.pairs) == 1 {
		m.functions[0].Vectors = countTo(len(p.support))
		m.ends = []int{sort.Search(len(p.support), func(j int) bool { return p.y[p.support[j]] < 0 }), len(p.support)}
		giveVectors(t.task, m, p.rows, p.support)
		return
	}
	support, end := t.mergeSupport(m, classes), 0
	giveVectors(t.task, m, support, countTo(len(support)))
	for _, c := range classes {
		end += sort.Search(len(support)-end, func(j int) bool { return support[end+j].class != c })
		m.ends = append(m.ends, end)
	}
}

// counting is shared by all Models. It is replaced by a longer one when that is needed.
var counting atomic.Pointer[[]int]

// countTo returns 0 to n−1, which must not be changed.
func countTo(n int) []int {
	if numbers := counting.Load(); numbers != nil && n <= len(*numbers) {
		return (*numbers)[:n:n]
	}
	numbers := make([]int, 2*n)
	for i := range numbers {
		numbers[i] = i
	}
	counting.Store(&numbers)
	return numbers[:n:n]
}

// mergeSupport returns the rows that support any pair, by class and then by key.
func (t *classifier) mergeSupport(m *Model, classes []*class) (support []*row) {
	uses := 0
	for _, p := range t.pairs {
		uses += len(p.support)
		for _, at := range p.support {
			p.rows[at].slot = 1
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
		for j, at := range p.support {
			places[j] = p.rows[at].slot - 1
		}
		m.functions[i].Vectors, places = places[:len(p.support):len(p.support)], places[len(p.support):]
	}
	for _, r := range support {
		r.slot = 0
	}
	return support
}
