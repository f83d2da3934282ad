package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/hinge/hinge/solver"
)

// FitOptions are the choices that only Fit has.
type FitOptions struct {
	// Probability calibrates the Model, and gives it Metrics, by five-fold
	// cross-validation, which takes about four times as long as the fit itself.
	Probability bool
}

// Fit trains one Model on all the rows, whatever spec.Window says. Rows that
// cannot be used are left out, and the Report numbers them from the start of
// the first batch. Missing columns, labels that are no classes, and input past
// a limit are errors.
func Fit(ctx context.Context, spec Spec, batches iter.Seq2[Rows, error], options FitOptions) (*Model, Report, error) {
	l, err := newLearner(spec)
	if err == nil {
		err = checkSolver(l.solver, spec.Kernel, 0)
	}
	if err != nil {
		return nil, Report{}, err
	}
	var report reporter
	busy, err := l.learnAll(ctx, batches, &report)
	if err != nil {
		return nil, report.Report, err
	}
	began := time.Now()
	l.refreeze(&report)
	l.warnOfClasses(&report)
	l.warnOfGaps(&report)
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(spec.Retrain.Budget, fitBudget))
	defer cancel()
	m, err := l.train(ctx)
	if errors.Is(err, ErrTooFewClasses) && len(report.Refused) > 0 {
		err = fmt.Errorf("%w; %d rows were refused, the first because %s", err, report.Refused[0].Count, report.Refused[0].Reason)
	}
	if err == nil && options.Probability {
		err = l.crossValidate(ctx, m, &report)
	}
	if err != nil {
		return nil, l.finish(&report), err
	}
	m.summary.FitSeconds = (busy + time.Since(began)).Seconds()
	return m, l.finish(&report), nil
}

// learnAll takes in every batch, and returns the time spent other than waiting for them.
func (l *Learner) learnAll(ctx context.Context, batches iter.Seq2[Rows, error], report *reporter) (busy time.Duration, err error) {
	for rows, err := range batches {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		began := time.Now()
		if limit := l.spec.Limits.WindowRows; l.store.rows.len()+rows.Len > limit {
			return 0, fmt.Errorf("there are more rows than limits.window_rows, which is %d", limit)
		}
		if l.learn(rows, time.Time{}, report); report.fatal != nil {
			return 0, report.fatal
		}
		report.offset += rows.Len
		busy += time.Since(began)
	}
	return busy, nil
}

// warnOfGaps tells of missing cells, which a Learner only counts in its State.
func (l *Learner) warnOfGaps(report *reporter) {
	if l.totals.imputed > 0 {
		l.warn(report, fmt.Sprintf("missing cells were filled in, in %d of the rows", l.totals.imputed))
	}
}

// crossValidate predicts each row with a model trained without it, and
// calibrates m, which nobody else has yet, on those predictions.
func (l *Learner) crossValidate(ctx context.Context, m *Model, report *reporter) error {
	const folds = 5
	rows := l.store.rows.all()
	foldOf, dealt := make([]int, len(rows)), map[*class]int{}
	for i, r := range rows {
		foldOf[i] = dealt[r.class] % folds
		dealt[r.class]++
	}
	guesses := make([]guess, len(rows))
	for fold := range folds {
		err := l.guessFold(ctx, func(i int) bool { return foldOf[i] == fold }, guesses)
		if err != nil && !errors.Is(err, ErrTooFewClasses) {
			return fmt.Errorf("cross-validation: %w", err)
		}
	}
	record, majority := newRecord(len(rows)), l.store.majority()
	for i, g := range guesses {
		if g.majority = majority; i > 0 {
			g.repeat = rows[i-1].class.label
		}
		if g.class != "" {
			record.add(outcome{guess: g, label: rows[i].class.label})
		}
	}
	fitted := calibration{news: len(rows)}
	fitted.refresh(m.question(), record.outcomes)
	m.curve, m.summary.Metrics = fitted.curve, record.metrics(l.labelKind)
	if m.completeSummary(); !m.summary.Calibrated {
		l.warn(report, "there are too few rows, or too little of retrain.budget, to calibrate probabilities, so they are null")
	}
	return nil
}

// guessFold trains on the rows that are not held out, and guesses the others.
func (l *Learner) guessFold(ctx context.Context, heldOut func(i int) bool, guesses []guess) error {
	part := &Learner{
		spec: l.spec, solver: l.solver, labelKind: l.labelKind, frozen: l.frozen, kernel: l.kernel,
		store: store{byLabel: map[string]*class{}},
	}
	var places []int
	var points solver.Rows
	for i, r := range l.store.rows.all() {
		if heldOut(i) {
			places, points = append(places, i), append(points, r.x)
			continue
		}
		twin := *r
		if twin.class = part.store.byLabel[r.class.label]; twin.class == nil {
			twin.class = part.store.addClass(r.class.label, l.labelKind)
		}
		part.store.add(&twin)
	}
	m, err := part.train(ctx)
	if err != nil || ctx.Err() != nil {
		return err // a model that was cut short would mislead
	}
	m.eachBallot(points, func(i int, b ballot, class int, score float64) {
		if m.positive != "" {
			if score = math.NaN(); m.positiveAt >= 0 {
				score, _ = b.score(m.positiveAt)
			}
		}
		guesses[places[i]] = guess{class: m.summary.Classes[class], score: score}
	})
	return nil
}

// eachBallot decides the points, and visits each with its winner and that one's score.
func (m *Model) eachBallot(points solver.Rows, visit func(i int, b ballot, class int, score float64)) {
	k, pairs, size := len(m.summary.Classes), len(m.functions), m.chunkRows()
	decisions, votes := make([]float64, min(size, len(points))*pairs), make([]int, k)
	for lo := 0; lo < len(points); lo += size {
		chunk := points[lo:min(lo+size, len(points))]
		m.decider.Decide(decisions[:len(chunk)*pairs], chunk)
		for i := range chunk {
			b := ballot{k, decisions[i*pairs:][:pairs]}
			class, score := b.winner(votes)
			visit(lo+i, b, class, score)
		}
	}
}
