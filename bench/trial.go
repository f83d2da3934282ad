package main

import (
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// slideRows is how many rows enter and leave in a slide.
const slideRows = 100

// scoringSeconds is the least time for which rows are scored, over and over, here and in peer.py.
const scoringSeconds = 0.3

// trial drives the worker's own Learner, so that its times hold all that a
// worker does: testing, the scaler's bookkeeping, solving, the summary and the servable model.
type trial struct {
	*bench
	table   *arrowio.Table
	learner *model.Learner
	next    int // row of the table
}

// svmSpec has no scaler, as the peers have none.
func svmSpec(job svmJob) model.Spec {
	spec := model.DefaultSpec()
	spec.Scaler, spec.Kernel = "none", model.Choice(job.Kernel)
	if job.Kernel == "rbf" {
		spec.Kernel = model.Choice(fmt.Sprintf("{type: rbf, gamma: %v}", job.Gamma))
	}
	if spec.Task = job.Task; job.Task != solver.Detect {
		spec.Solver = model.Choice(fmt.Sprintf("{type: smo, c: %v, tolerance: 0.001}", job.C))
	}
	return spec
}

// fit learns the table's first rows, from nothing.
func (b *bench) fit(spec model.Spec, table *arrowio.Table, window int) (t *trial, seconds float64) {
	spec.Window, spec.Retrain.Budget = model.Choice(fmt.Sprintf("{type: count, size: %d}", window)), 10*time.Minute
	t = &trial{bench: b, table: table, learner: must(model.NewLearner(spec))}
	runtime.GC()
	return t, t.learn(window)
}

func (t *trial) learn(count int) (seconds float64) {
	rows := span{t.next, t.next + count}.of(t.table)
	t.next += count
	return timed(func() {
		if report := t.learner.Learn(rows, time.Time{}); report.Accepted != count {
			check(fmt.Errorf("rows were refused: %+v", report.Refused))
		}
		if summary := must(t.learner.Update(t.ctx)).Summary(); !summary.Converged {
			check(fmt.Errorf("hinge did not converge: %s", summary.Advice))
		}
	})
}

// slide returns the mean time of so many slides.
func (t *trial) slide(count int) (seconds float64) {
	for range count {
		seconds += t.learn(slideRows) / float64(count)
	}
	return seconds
}

func (t *trial) score(s span) (o svmOutcome) {
	m, rows := t.learner.Model(), s.of(t.table)
	m.Predict(span{0, 100}.of(t.table))
	runtime.GC() // of what the benchmark has just allocated
	var predictions model.Predictions
	scored, seconds := 0, 0.0
	for ; seconds < scoringSeconds; scored += rows.Len {
		seconds += timed(func() { predictions = m.Predict(rows) })
	}
	o.RowsPerSecond = float64(scored) / seconds
	if predictions.Task == solver.Classify {
		o.Correct = countCorrect(predictions, labels(rows))
	}
	return o
}

func (t *trial) objective() float64 { return t.learner.Model().Summary().Objective }

// pairsSolved counts the class pairs that the last update gave to the solver.
func (t *trial) pairsSolved() (solved int) {
	for _, pair := range t.learner.Model().Summary().Pairs {
		if pair.FitSeconds > 0 {
			solved++
		}
	}
	return solved
}

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-4*math.Abs(want) }

func requireObjective(who string, got, want float64) {
	if !near(got, want) {
		check(fmt.Errorf("%s reached the objective %.4f, not %.4f", who, got, want))
	}
}

// agree allows for the few rows that lie within the tolerance of a boundary.
func agree(correct, other int, s span) bool {
	return math.Abs(float64(correct-other)) <= float64(s.To-s.From)/400
}

func requireAgreement(correct, other int, s span) {
	if !agree(correct, other, s) {
		check(fmt.Errorf("hinge predicted %d rows rightly, and its peer %d", correct, other))
	}
}
