package model

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/solver"
)

// pair is the two-class problem of classes a (+1) and b (−1), and its last answer.
type pair struct {
	a, b    *class
	solver  solver.Solver // nil until it has solved
	changes [2]int        // of the classes, when it was solved
	weights [2]float64    // of the classes, likewise

	// The problem, by rising key. These are only cut from the front and
	// appended to, so what a solver has seen of them never changes.
	rows     []*row
	x        solver.Rows
	y        []float64
	keys     []uint64
	weighted bool // some row has had a weight other than 1

	start []float64 // the memory of seed, if the pair is a key's

	pairResult
}

// pairResult is what a Model needs of a solver's Result.
type pairResult struct {
	support  []int32 // among the rows: a's by key, then b's
	function solver.Function
	margins  pairMargins
	bins     []uint8 // for each row, its bin of Summary.Margins; nil if the solver gives no margins
	summary  PairSummary
	stop     solver.Stop
}

// solved says whether the answer stands, given the classes' present weights.
func (p *pair) solved(weights [2]float64) bool {
	return p.stop == solver.Converged && p.weights == weights && p.changes == [2]int{p.a.changes, p.b.changes}
}

// follow brings the problem up to date with the classes' rows. When only the
// oldest rows have left, that takes no more than the new ones do.
func (p *pair) follow() {
	a, b := p.a.rows.items, p.b.rows.items
	oldA, oldB, left := 0, 0, 0
	if len(p.keys) > 0 {
		next := p.keys[len(p.keys)-1] + 1
		oldA, oldB = countBefore(a, next), countBefore(b, next)
		left = len(p.keys) - oldA - oldB
	}
	if left < len(p.keys) && p.keys[left] == min(a[0].key, b[0].key) {
		p.rows, p.x, p.y, p.keys = p.rows[left:], p.x[left:], p.y[left:], p.keys[left:]
		a, b = a[oldA:], b[oldB:]
	} else if len(p.keys) > 0 {
		p.rows, p.x, p.y, p.keys = nil, nil, nil, nil
	}
	p.merge(a, b)
	p.changes = [2]int{p.a.changes, p.b.changes}
}

// merge appends rows of the two classes, by rising key.
func (p *pair) merge(a, b []*row) {
	old, n := len(p.keys), len(p.keys)+len(a)+len(b)
	p.rows, p.x, p.y, p.keys = scratch.Resized(p.rows, n), scratch.Resized(p.x, n), scratch.Resized(p.y, n), scratch.Resized(p.keys, n)
	rows, nextA, nextB := p.rows[old:], 0, 0
	for nextA < len(a) && nextB < len(b) { // which comes next is as good as random, so not worth a branch
		heads := [2]*row{a[nextA], b[nextB]}
		inB := oneIf(heads[1].key < heads[0].key)
		rows[nextA+nextB], nextA, nextB = heads[inB], nextA+1-inB, nextB+inB
	}
	copy(rows[nextA+nextB:], a[nextA:])
	copy(rows[len(a)+nextB:], b[nextB:])
	x, y, keys := p.x[old:], p.y[old:], p.keys[old:]
	for i, r := range rows {
		x[i], y[i], keys[i] = r.x, float64(2*oneIf(r.class == p.a)-1), r.key
		p.weighted = p.weighted || r.weight != 1
	}
}

// countBefore counts the rows with a lower key. It looks from the end, where the few others are.
func countBefore(rows []*row, key uint64) int {
	n := len(rows)
	for n > 0 && rows[n-1].key >= key {
		n--
	}
	return n
}

// rowWeights returns nil if all are 1.
func (p *pair) rowWeights() []float64 {
	if !p.weighted && p.weights == [2]float64{1, 1} {
		return nil
	}
	weights := make([]float64, len(p.rows))
	for i, r := range p.rows {
		weights[i] = r.weight * p.weights[oneIf(p.y[i] < 0)]
	}
	return weights
}

// seed returns the alphas that an earlier Model, which may be nil, gave to these rows.
func (p *pair) seed(earlier *Model) []float64 {
	f, ok := earlier.function(p.a.label, p.b.label)
	if !ok || len(f.Vectors) == 0 {
		return nil
	}
	alphas, i, last := scratch.Zeroed(p.start, len(p.keys)), 0, uint64(0)
	for j, vector := range f.Vectors {
		key := earlier.vectors[vector].key
		if key < last { // the second class begins
			i = 0
		}
		if last = key; key-p.keys[0] < uint64(len(p.keys)) && p.keys[key-p.keys[0]] == key { // as when the pair has all the rows
			i = int(key - p.keys[0])
		}
		for i < len(p.keys) && p.keys[i] < key {
			i++
		}
		if i < len(p.keys) && p.keys[i] == key {
			alphas[i] = math.Abs(f.Coef[j])
		}
	}
	return alphas
}

// solve finds the pair's answer.
func (t *classifier) solve(ctx context.Context, p *pair, set trainingSet) error {
	began := time.Now()
	p.follow()
	problem, cold := solver.Problem{X: set.frozen.matrix(p.x), Y: p.y, Kernel: set.kernel, Weights: p.rowWeights(), Keys: p.keys, Peers: t.peers(len(t.pairs))}, false
	if p.solver, cold = t.solverFor(p.solver); cold {
		problem.Start = p.seed(t.model)
	}
	if t.forKey && problem.Start != nil {
		p.start = problem.Start
	}
	result, err := p.solver.Solve(ctx, problem)
	if err == nil {
		err = p.take(result)
		giveBack(p.solver, result)
	}
	if err != nil {
		p.solver, p.pairResult = nil, pairResult{}
		return err
	}
	p.summary.FitSeconds = time.Since(began).Seconds()
	return nil
}

// take turns a Result into the pair's answer.
func (p *pair) take(result solver.Result) error {
	if err := checkResult(result, p.x); err != nil {
		return err
	}
	lastBins := p.bins
	p.pairResult = pairResult{
		function: solver.Function{W: result.W, Bias: result.Bias}, stop: result.Stop,
		margins: pairMargins{tolerance: result.Tolerance}, summary: summarise(result, len(p.rows)),
		support: p.support[:0],
	}
	s := &p.summary
	s.Margin = 1 / result.Norm
	if !finite(s.Margin) {
		s.Margin = math.NaN()
	}
	if result.Margins != nil {
		p.bins = binMargins(lastBins, result.Margins, p.margins.slop())
	}
	if result.Alpha != nil {
		p.takeSupport(result)
	}
	return nil
}

func (p *pair) takeSupport(result solver.Result) {
	// Whether a row is a support vector, and of which class, is as good as
	// random, so these loops count and place without branching on it.
	space := scratch.Get[[]int32]()
	defer scratch.Put(space)
	alphas, y := result.Alpha, p.y[:len(result.Alpha)]
	*space = scratch.Resized(*space, 2*len(alphas)+1)
	ofA, ofB, a, b := (*space)[:len(alphas)], (*space)[len(alphas):], 0, 0
	for i, alpha := range alphas {
		isVector, inB := oneIf(math.Float64bits(alpha)<<1 != 0), int(math.Float64bits(y[i])>>63)
		ofA[a], ofB[b] = int32(i), int32(i)
		a, b = a+isVector&^inB, b+isVector&inB
	}
	p.support = append(append(p.support, ofA[:a]...), ofB[:b]...)
	total := a + b
	coef := make([]float64, total)
	for j, i := range p.support {
		coef[j] = alphas[i] * y[i]
	}
	s := &p.summary
	p.function.Coef, s.SupportVectors, s.AtBound, s.VectorsAdded, s.VectorsRemoved = coef, total, result.AtBound, total, 0
	if result.Margins == nil {
		return
	}
	values, slop := make([]float64, total), p.margins.slop()
	var counts [Misclassified + 1]int
	for j, i := range p.support {
		values[j] = result.Margins[i]
		counts[regionOf(values[j], slop)]++
	}
	p.margins.values = values
	s.OnMargin, s.InsideMargin, s.OnBoundary, s.Misclassified = counts[OnMargin], counts[InsideMargin], counts[OnBoundary], counts[Misclassified]
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !finite(v) })
}

// unknownPair has every figure unknown.
func unknownPair() PairSummary {
	nan := math.NaN()
	return PairSummary{
		Rows: -1, SupportVectors: -1, OnMargin: -1, InsideMargin: -1, OnBoundary: -1, Misclassified: -1,
		AtBound: -1, VectorsAdded: -1, VectorsRemoved: -1, Iterations: -1,
		Margin: nan, Objective: nan, KKTGap: nan, DualityGap: nan, FitSeconds: nan,
	}
}
