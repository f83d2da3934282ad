package model

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/hinge/hinge/solver"
)

// folds is the number that LIBSVM uses for its probabilities.
const folds = 5

// crossValidate predicts each row with a model trained without it, and
// calibrates m, which nobody else has yet, on those predictions.
func (f *fitting) crossValidate(ctx context.Context, m *Model, report *reporter) error {
	rows := f.rows.all()
	foldOf, dealt := make([]int, len(rows)), map[*class]int{}
	for i, r := range rows {
		foldOf[i] = dealt[r.class] % folds
		dealt[r.class]++
	}
	guesses := make([]guess, len(rows))
	for fold := range folds {
		err := f.guessFold(ctx, func(i int) bool { return foldOf[i] == fold }, guesses)
		if err != nil && !errors.Is(err, ErrTooFewClasses) {
			return fmt.Errorf("cross-validation: %w", err)
		}
	}
	judge, majority := newJudge(len(rows)), f.rows.majority()
	for i, r := range rows {
		g := &guesses[i]
		g.majority, g.repeat = majority, judge.lastLabel
		if g.class == "" {
			g = nil
		}
		judge.observe(g, r.class.label)
	}
	m.curve, m.summary.Metrics = judge.curve(m.question()), judge.metrics(f.columns.labelKind)
	m.completeSummary()
	if !m.summary.Calibrated {
		report.warn("there are too few rows, or too little of retrain.budget, to calibrate probabilities, so they are null")
	}
	return nil
}

// guessFold trains on the rows that are not held out, and guesses the others.
// The fold has its own rows and task, and shares the features of the whole unless those learn from labels.
func (f *fitting) guessFold(ctx context.Context, heldOut func(i int) bool, guesses []guess) error {
	fold := fitting{parts: f.parts, rows: newRowStore(f.spec.Limits)}
	fold.task, fold.spec.Retrain.MinRows = f.task.blank(), 0
	var places []int
	var points solver.Rows
	var others []*row
	for i, r := range f.rows.all() {
		if heldOut(i) {
			places, points, others = append(places, i), append(points, r.x), append(others, r)
			continue
		}
		twin := *r
		fold.rows.add(&twin, r.class.label, f.columns.labelKind)
	}
	if f.spec.Relevance > 0 && fold.rows.len() > 0 {
		points = fold.relearnRelevance(ctx, others)
	}
	m, err := fold.train(ctx, fold.rows)
	if err != nil || ctx.Err() != nil {
		return err // a model that was cut short would mislead
	}
	m.eachBallot(points, func(i int, b ballot, class int, score float64) {
		if m.positiveAt >= 0 {
			score, _ = b.score(m.positiveAt)
		} else if m.positive != "" {
			score = math.NaN()
		}
		guesses[places[i]] = guess{class: m.summary.Classes[class], score: score}
	})
	return nil
}
