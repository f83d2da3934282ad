package model

import (
	"math"
	"slices"
	"sync"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
	"github.com/hinge/hinge/internal/compute/sparse"
	"github.com/hinge/hinge/solver"
)

// Predict answers for each row. One that cannot be used is a BadRow with a
// reason, and leaves the others as they would be without it.
func (m *Model) Predict(rows Rows) Predictions { return m.PredictWithEffects(rows, 0) }

// answer classifies the rows from first on. If testing, it also has what each member of a pool says, the shadows too.
func (m *Model) answer(rows Rows, first int, testing bool) (a answer) {
	if m.pool != nil {
		a = m.votePool(rows, first, testing)
	} else {
		a = m.vote(rows, first, testing)
	}
	m.applyRule(&a)
	return a
}

// vote classifies the rows from first on, with one SVM.
func (m *Model) vote(rows Rows, first int, testing bool) answer {
	job := m.newScoring(rows, first)
	defer job.release()
	switch job.testing = testing; {
	case job.err != nil:
	case testing && 0 < rows.Len-first && rows.Len-first <= maxSweptRows: // a sweep takes them all at once
		job.score(&job.space, 0, rows.Len-first)
	default:
		m.eachChunk(rows.Len-first, &job.space, job.score)
	}
	return job.out
}

// eachChunk scores n rows: a few in the given space, and more on all cores.
func (m *Model) eachChunk(n int, space *workspace, score func(space *workspace, lo, hi int)) {
	switch size := m.chunkRows(); {
	case n == 0:
	case n < 2*size:
		score(space, 0, n)
	default:
		cores.Each(n/size, cores.Count(), func(chunk int) {
			space := scratch.Get[workspace]()
			defer scratch.Put(space)
			lo, hi := chunk*size, (chunk+1)*size
			if n-hi < size { // a few rows on their own would take the path that suits a lone row
				hi = n
			}
			score(space, lo, hi)
		})
	}
}

// chunkRows is how many rows are scored at a time: whole panels of the vector
// path, and few enough that their points and decisions stay in cache.
func (m *Model) chunkRows() int {
	panel := simd.For[float32]().Lanes
	return panel * max(min(1<<15/(m.frozen.pointCost()+len(m.functions)), 1536)/panel, 1)
}

// scoring is one batch on its way through a Model. Rows are counted from first.
type scoring struct {
	*Model
	batch   binding
	first   int
	testing bool  // the Learner asks
	err     error // why no row can be used
	space   workspace

	out     answer
	reasons sync.Mutex // guards out.Reasons and out.Unseen
}

// workspace is the memory that one chunk needs.
type workspace struct {
	values, decisions []float64
	points            solver.Rows
	entries           []float64 // the points of a sparse schema
	texts             []string
	votes             []int
	compact           gram.CompactSpace
	scores, totals    []float64 // of a pool: one row's from a member, and the sums
}

// scorings is a pool of its own, as every one-row message draws on it.
var scorings = sync.Pool{New: func() any { return new(scoring) }}

func (m *Model) newScoring(rows Rows, first int) *scoring {
	n := rows.Len - first
	job := scorings.Get().(*scoring)
	job.Model, job.first, job.out = m, first, m.blankAnswer(n)
	job.batch, job.err = m.frozen.bind(rows, m.frozen, job.batch.columns)
	if job.err != nil {
		reason := job.err.Error()
		for i := range n {
			job.mark(i, BadRow, reason)
		}
		return job
	}
	for row, reason := range job.batch.unreadable(m.frozen) {
		if row >= first && row < rows.Len {
			job.mark(row-first, BadRow, reason)
		}
	}
	return job
}

func (m *Model) blankPredictions(n int) Predictions {
	figures := make([]float64, 2*n)
	fill(figures, math.NaN())
	p := Predictions{
		Task: m.summary.Task, Version: m.summary.Version, LabelKind: m.summary.LabelKind, Classes: m.answers(), Positive: m.positive,
		Class: make([]int, n), Score: figures[:n:n], Probability: figures[n:], Status: make([]RowStatus, n),
	}
	if p.Task == solver.Regress {
		p.Value, p.Low, p.High = slices.Clone(p.Score), slices.Clone(p.Score), slices.Clone(p.Score)
	}
	return p
}

// subjectOf returns the class that a prediction's score and probability speak of, or −1 if the Model lacks it.
func (m *Model) subjectOf(predicted int) int {
	if m.positive != "" {
		return m.positiveAt
	}
	return predicted
}

// release gives the job's memory back, without its hold on the batch or the Model.
func (job *scoring) release() {
	clear(job.batch.columns)
	job.Model, job.batch, job.out, job.testing = nil, binding{columns: job.batch.columns}, answer{}, false
	scorings.Put(job)
}

// mark lowers a row's status. The first reason for a status is the one kept.
func (job *scoring) mark(i int, status RowStatus, reason string) {
	if status <= job.out.Status[i] {
		return
	}
	job.out.Status[i] = status
	if status == BadRow {
		job.out.Class[i] = -1
	}
	job.reasons.Lock()
	defer job.reasons.Unlock()
	if job.out.Reasons == nil {
		job.out.Reasons = map[int]string{}
	}
	job.out.Reasons[i] = clip(reason, MaxReasonBytes)
}

func (job *scoring) markMissing(i int, in *input) {
	row := job.first + i
	if job.out.Status[i] == OK && job.batch.lacksAll(row, job.frozen) {
		job.mark(i, BadRow, job.frozen.noFeatures)
	}
	if job.reject {
		if required := job.batch.requiredGap(in, row, job.frozen); required != nil {
			job.mark(i, BadRow, required.rejected())
		}
	}
	job.mark(i, Imputed, in.missing)
}

// countUnseen adds rows whose text in a column has no feature.
func (job *scoring) countUnseen(in *input, rows int) {
	job.reasons.Lock()
	defer job.reasons.Unlock()
	if job.out.Unseen == nil {
		job.out.Unseen = map[string]int{}
	}
	job.out.Unseen[in.name] += rows
}

const overflowReason = "the kernel overflows on this row, whose values are far larger than those in training"

func (job *scoring) score(space *workspace, lo, hi int) {
	defer func() { clear(space.points) }()
	job.count(space, job.decide(space, lo, hi), lo, hi)
}

// count turns the decision values of rows lo to hi into their predictions.
func (job *scoring) count(space *workspace, decisions []float64, lo, hi int) {
	if !job.classifies() {
		job.readValues(decisions, lo, hi)
		return
	}
	k, pairs, out := len(job.summary.Classes), len(job.functions), &job.out
	space.votes = scratch.Resized(space.votes, k)
	for i := lo; i < hi; i++ {
		if out.Status[i] == BadRow {
			continue
		}
		votes := ballot{k, decisions[(i-lo)*pairs:][:pairs]}
		class, score := votes.winner(space.votes)
		if math.IsNaN(score) {
			job.mark(i, BadRow, overflowReason)
			continue
		}
		if out.Class[i] = class; out.scores != nil && votes.scoreAll(out.scores[i*k:][:k]) < 0 {
			job.mark(i, BadRow, overflowReason)
			continue
		}
		subject := job.subjectOf(class)
		if subject < 0 {
			continue
		} else if subject != class {
			score, _ = votes.score(subject)
		}
		out.Score[i] = score
		if job.summary.Calibrated {
			out.Probability[i] = job.probability(subject, class, score, votes.decisions)
		}
	}
}

// decide returns the decision values of rows lo to hi, pair by pair for each.
func (job *scoring) decide(space *workspace, lo, hi int) []float64 {
	job.encode(space, lo, hi)
	pairs := len(job.functions)
	space.decisions = scratch.Resized(space.decisions, (hi-lo)*pairs)
	switch lazy, isLazy := job.decider.(*lazyDecider); {
	case job.testing && isLazy:
		lazy.test(space.decisions, space.points)
	case job.testing && job.frozen.isSparse() && hi-lo == len(job.out.Status): // chunks would race, and round differently from run to run
		job.decider.Decide(space.decisions, sparse.Matrix{Points: space.points, Head: sparse.Head(job.frozen.width), Tested: true})
	default:
		job.decider.Decide(space.decisions, space.points)
	}
	job.fadeTails(space.decisions, lo, hi)
	return space.decisions
}

func (job *scoring) fadeTails(decisions []float64, lo, hi int) {
	if job.hasTail() {
		for i := lo; i < hi; i++ {
			job.applyFade(decisions[(i-lo)*len(job.functions):], job.fade(i))
		}
	}
}

// applyFade shrinks the kernel's part of one row's decision values.
func (m *Model) applyFade(decisions []float64, fade float64) {
	for f, function := range m.functions {
		decisions[f] = fade*(decisions[f]-function.Bias) + function.Bias
	}
}

// encode sets space.points to the points of rows lo to hi. A BadRow's is 0.
func (job *scoring) encode(space *workspace, lo, hi int) {
	t := job.frozen
	space.values, space.points = scratch.Resized(space.values, (hi-lo)*t.width), scratch.Resized(space.points, hi-lo)
	view := job.batch.view()
	if view == nil {
		job.batch.gather(space.values, t.width, job.first+lo, job.first+hi)
	}
	for i := lo; i < hi; i++ {
		x := space.values[(i-lo)*t.width:][:t.width]
		numbers := x[:t.numbers]
		if view != nil {
			numbers = view[(job.first+i)*t.numbers:][:t.numbers]
		}
		space.points[i-lo] = job.scaleRow(i, x, numbers)
	}
	if t.categories > 0 {
		job.encodeTexts(space.points, lo)
		t.weighOneHot(space.points...)
	}
	if t.isSparse() {
		job.encodeSparse(space, lo)
	}
}

// scaleRow returns row i's point, which is x or, if they need no change, numbers.
func (job *scoring) scaleRow(i int, x, numbers []float64) []float64 {
	t := job.frozen
	if t.plain() && job.out.Status[i] == OK {
		if missing, wild := inspect(numbers); missing < 0 && wild < 0 {
			return numbers
		}
	}
	missing, wild := t.scale(x, numbers)
	if wild >= 0 {
		job.mark(i, BadRow, t.numberInput(wild).tooLarge())
	} else if missing >= 0 {
		job.markMissing(i, t.numberInput(missing))
	}
	if job.out.Status[i] == BadRow {
		clear(x)
	}
	return x
}

func (job *scoring) encodeTexts(points solver.Rows, lo int) {
	t := job.frozen
	for j, c := range job.batch.columns {
		in := &t.inputs[j]
		if in.kind != Text || t.leavesOut(j) {
			continue
		}
		v, unseen := t.vocabularyOf(in), 0
		for i, x := range points {
			text := c.category(job.first+lo+i, v)
			if t.oneHot(x, v, text) {
				unseen++
			} else if text == "" {
				job.markMissing(lo+i, in)
			}
		}
		if unseen > 0 {
			job.countUnseen(in, unseen)
		}
	}
}

// hasTail says whether a sparse list goes on past the features of training in
// a way that counts, or a detector may meet a new text. The support vectors are 0 there, so only a distance notices.
func (job *scoring) hasTail() bool {
	if job.frozen.novelty != nil {
		return true
	}
	if _, rbf := job.kernel.(solver.RBF); !rbf || job.frozen.beyond == 0 {
		return false
	}
	for j, c := range job.batch.columns {
		if job.frozen.inputs[j].hasTailIn(c) {
			return true
		}
	}
	return false
}

// hasTailIn says whether a column's lists are longer than a dense input's. c may be nil.
func (in *input) hasTailIn(c *Column) bool {
	return in.kind == List && c != nil && c.Kind == List && c.Width > in.width
}

// fadeOf is fade, or 1 if no row has a tail.
func (job *scoring) fadeOf(i int) float64 {
	if job.hasTail() {
		return job.fade(i)
	}
	return 1
}

// fade is the factor by which row i's tail shrinks each of its kernel values.
func (job *scoring) fade(i int) float64 { return job.fadeBut(i, -1) }

// fadeBut is fade without the part of one text input.
func (job *scoring) fadeBut(i, except int) float64 {
	row, t := job.first+i, job.frozen
	squares := t.novelSquares(func(at int) string {
		if at == except {
			return ""
		}
		return job.batch.columns[at].category(row, t.vocabularyOf(&t.inputs[at]))
	})
	for j, c := range job.batch.columns {
		if in := &t.inputs[j]; in.hasTailIn(c) {
			for _, v := range c.Floats[row*c.Width+in.width : (row+1)*c.Width] {
				v *= job.frozen.beyond
				if !math.IsNaN(v) {
					squares += v * v
				}
			}
		}
	}
	return math.Exp(-job.summary.Gamma * squares)
}
