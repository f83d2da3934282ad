package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/solver"
)

// wholeWindow is the one problem of Detect and of Regress.
type wholeWindow struct {
	*task
	kind      solver.Task
	alertRate float64
	epsilon   float64 // the solver's option

	running solver.Solver // nil until it has solved
	stop    solver.Stop
}

var errEmptyWindow = fmt.Errorf("%w, and there are none yet", ErrTooFewRows)

func (w *wholeWindow) check(rows *rowStore) error {
	if rows.len() == 0 {
		return errEmptyWindow
	}
	return nil
}

func (w *wholeWindow) unfinished() bool                          { return w.warm && w.stop == solver.Interrupted }
func (w *wholeWindow) dropProblems()                             { w.running, w.stop = nil, 0 }
func (w *wholeWindow) restartProblems(...string)                 { w.dropProblems() }
func (w *wholeWindow) warnOfSettings(*rowStore, Kind, *reporter) {}

func (w *wholeWindow) blankFor(t *task) problems {
	return &wholeWindow{task: t, kind: w.kind, alertRate: w.alertRate, epsilon: w.epsilon}
}

// problemSpace is the memory of a problem while it is solved.
type problemSpace struct {
	x                 solver.Rows
	y, weights, start []float64
	keys              []uint64
}

func (w *wholeWindow) train(ctx context.Context, set trainingSet) (*Model, error) {
	began, rows, space := time.Now(), set.rows.all(), scratch.Get[problemSpace]()
	defer func() { clear(space.x); scratch.Put(space) }()
	problem, cold := w.problem(rows, set, space), false
	if w.running, cold = w.solverFor(w.running); cold {
		problem.Start = space.seed(w.model)
	}
	result, err := w.running.Solve(ctx, problem)
	if err == nil {
		err = cmp.Or(checkResult(result, space.x), w.checkAnswer(result))
	}
	if w.stop = result.Stop; err != nil {
		w.dropProblems()
		return nil, err
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	m := w.assemble(rows, set, result)
	giveBack(w.running, result)
	m.summary.Pairs[0].FitSeconds = time.Since(began).Seconds()
	return m, nil
}

func (w *wholeWindow) checkAnswer(result solver.Result) error {
	switch {
	case result.Alpha == nil || result.Margins == nil:
		return fmt.Errorf("task %v needs the solver's alphas and margins, and it gave none", w.kind)
	case w.kind == solver.Detect && !(result.Bias < 0):
		return errors.New("the solver's boundary encloses everything; check the rows' weights")
	}
	return nil
}

func (w *wholeWindow) problem(rows []*row, set trainingSet, s *problemSpace) solver.Problem {
	n, weighted := len(rows), false
	s.x, s.y, s.weights, s.keys = scratch.Resized(s.x, n), scratch.Resized(s.y, n), scratch.Resized(s.weights, n), scratch.Resized(s.keys, n)
	for i, r := range rows {
		s.x[i], s.y[i], s.weights[i], s.keys[i] = r.x, (r.number-set.labels.Centre)*set.labels.Factor, r.weight, r.key
		weighted = weighted || r.weight != 1
	}
	p := solver.Problem{Task: w.kind, X: set.frozen.matrix(s.x), Kernel: set.kernel, Keys: s.keys, Peers: w.peers(1)}
	if weighted {
		p.Weights = s.weights
	}
	if w.kind == solver.Regress {
		p.Y = s.y
	}
	return p
}

// seed returns the alphas that an earlier Model, which may be nil, gave to the problem's rows.
func (s *problemSpace) seed(earlier *Model) []float64 {
	f, ok := earlier.function("", "")
	if !ok {
		return nil
	}
	s.start = scratch.Zeroed(s.start, len(s.keys))
	for i, j := 0, 0; i < len(s.keys) && j < len(f.Coef); {
		key := earlier.vectors[f.Vectors[j]].key
		if s.keys[i] == key {
			s.start[i] = f.Coef[j]
		}
		i, j = i+oneIf(s.keys[i] <= key), j+oneIf(key <= s.keys[i])
	}
	return s.start
}

// assemble turns a Result into a Model that is yet to be prepared.
func (w *wholeWindow) assemble(rows []*row, set trainingSet, result solver.Result) *Model {
	n := 0
	for _, alpha := range result.Alpha {
		n += oneIf(alpha != 0)
	}
	support, coef, margins := make([]int32, 0, n), make([]float64, 0, n), make([]float64, 0, n)
	for i, alpha := range result.Alpha {
		if alpha != 0 {
			support, coef, margins = append(support, int32(i)), append(coef, alpha), append(margins, 1-w.slack(result.Margins[i]))
		}
	}
	figures := summarise(result, len(rows))
	figures.SupportVectors, figures.AtBound, figures.VectorsAdded, figures.VectorsRemoved = n, result.AtBound, n, 0
	m := &Model{
		frozen: set.frozen, kernel: set.kernel, ends: []int{n},
		functions: []solver.Function{{Vectors: countTo(n), Coef: coef, W: result.W, Bias: result.Bias}},
		margins:   []pairMargins{{margins, result.Tolerance}},
		summary:   blankSummary(w.kind),
	}
	if m.summary.Pairs = []PairSummary{figures}; result.Stop != solver.Converged {
		m.summary.Advice = adviceFor(result.Stop, result.Objective, set.frozen)
	}
	if giveVectors(w.task, m, rows, support); w.kind == solver.Detect {
		m.gaugeScores(rows, result, w.alertRate)
	} else {
		m.gaugeErrors(rows, support, result, set.labels, w.epsilon)
	}
	return m
}

// slack is how far past the boundary or the tube a row of that margin lies.
func (w *wholeWindow) slack(margin float64) float64 {
	if w.kind == solver.Detect {
		return -margin
	}
	return math.Abs(margin) - w.epsilon
}

// gaugeErrors gives a regression its units, and describes its errors on the window.
func (m *Model) gaugeErrors(rows []*row, support []int32, result solver.Result, labels Scaling, epsilon float64) {
	const from, width = -1.5, 3.0 / marginBins // in the solver's units
	s := &m.summary
	m.units, m.labels = units{offset: labels.Centre, factor: 1 / labels.Factor}, make([]float64, len(support))
	for j, i := range support {
		m.labels[j] = rows[i].number
	}
	s.Epsilon, s.Margins = epsilon*m.units.factor, histogramOf(result.Margins, from, width)
	s.Margins.From, s.Margins.Width = from*m.units.factor, width*m.units.factor
}

func histogramOf(values []float64, from, width float64) Histogram {
	h := Histogram{From: from, Width: width, Counts: make([]int, marginBins)}
	for _, v := range values {
		bin := 0
		if at := (v - from) / width; at >= marginBins {
			bin = marginBins - 1
		} else if at > 0 {
			bin = int(at)
		}
		h.Counts[bin]++
	}
	return h
}
