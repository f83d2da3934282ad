package model

import (
	"cmp"
	"context"
	"time"

	"github.com/hinge/hinge/internal/setting"
)

// Learner keeps a window of labelled rows, and a Model that is the optimum on
// it. What it holds depends only on the batches and times that it was given,
// not on when Update was called. It is for one goroutine at a time.
//
// With Spec.Relevance, a call that adds rows also solves the window once half
// of it or more is new, and so may take as long as an Update.
type Learner struct {
	parts
	join     *labelJoin
	window   *rowWindow
	schedule *schedule
	memory   memoryLimit
}

// NewLearner returns a Learner with no rows. Its error names the config key at fault.
func NewLearner(spec Spec) (*Learner, error) {
	p, err := newParts(spec, true)
	if err != nil {
		return nil, err
	}
	window, err := newRowWindow(spec.Window, spec.Limits)
	if err != nil {
		return nil, err
	}
	if err := checkSolver(p.task.solver, spec.Kernel, pairCapacityOf(window.policy)); err != nil {
		return nil, err
	}
	if most := cmp.Or(capacityOf(window.policy), spec.Limits.WindowRows); spec.Retrain.MinRows > most {
		return nil, setting.Errorf("retrain.min_rows", "%d is more than the window holds, which is %d rows", spec.Retrain.MinRows, most)
	}
	return &Learner{parts: p, join: newLabelJoin(spec.Labels, spec.Limits), window: window, schedule: newSchedule(spec.Retrain), memory: newMemoryLimit(spec.Limits)}, nil
}

// Learn tests the current Model on labelled rows that arrived at the given
// time, and then adds them to the window. A row of weight 0 counts as absent.
func (l *Learner) Learn(rows Rows, at time.Time) Report {
	report := l.history.beginAt(at)
	firstKey := l.window.reserveKeys(rows.Len)
	batch := l.columns.openLabelled(rows, l.features.frozen, at, &report)
	if batch == nil || !l.hasRoomFor(batch, rows, &report) {
		return report.finish()
	}
	// Older predictions would fall off the judge's record at once.
	guesses := l.guess(rows, max(rows.Len-recentRows, 0))
	if arrivals := l.read(batch, guesses, &report); len(arrivals) > 0 {
		keyByPlace(arrivals, firstKey)
		l.admit(arrivals, at, &report)
	}
	l.columns.warnOfClocks(&report)
	return report.finish()
}

// Await predicts rows that have an id but no label, and keeps them for
// labels.wait. Each is learned once its label has come, before or after it, and
// Metrics judges the prediction made now. If labels.wait is 0, it does nothing.
func (l *Learner) Await(rows Rows, at time.Time) Report {
	if l.spec.Labels.Wait == 0 {
		return Report{}
	}
	report := l.history.beginAt(at)
	l.join.expire(at, &report)
	batch := l.columns.openUnlabelled(rows, l.features.frozen, at, &report)
	if batch == nil || !l.hasRoomFor(batch, rows, &report) {
		return report.finish()
	}
	joined := l.join.addRows(l.read(batch, l.guess(rows, 0), &report), l.columns.schema, &report)
	l.window.keyInOrder(joined)
	l.admit(joined, at, &report)
	l.columns.warnOfClocks(&report)
	return report.finish()
}

// Label takes a batch with the id and label columns, and perhaps the weight
// column, which then overrides the rows' own. The first label for an id wins.
func (l *Learner) Label(rows Rows, at time.Time) Report {
	report := l.history.beginAt(at)
	l.join.expire(at, &report)
	if l.spec.Labels.Wait == 0 {
		report.refuseAll(rows, codeUnmatched, errNoWait)
		return report.finish()
	}
	joined := l.join.addLabels(l.columns.lateLabels(rows, &report), l.columns.schema, &report)
	l.window.keyInOrder(joined)
	l.admit(joined, at, &report)
	return report.finish()
}

// Expire gives up on the rows and labels that have waited longer than
// labels.wait by the given time. Await and Label do so too.
func (l *Learner) Expire(at time.Time) Report {
	report := l.history.beginAt(at)
	l.join.expire(at, &report)
	return report.finish()
}

// guess predicts the rows from first on, if there is a Model.
func (l *Learner) guess(rows Rows, first int) guesses {
	if l.Model() == nil {
		return guesses{}
	}
	return l.judge.guesses(l.Model().predict(rows, first), first, l.window.majority())
}

// hasRoomFor refuses a batch that limits.state_bytes has no room for, before any of it is read.
func (l *Learner) hasRoomFor(batch *intake, rows Rows, report *reporter) bool {
	err := l.memory.checkBatch(rows.Len, batch.schema)
	if err == nil && l.columns.outgrownBy(batch) {
		err = l.memory.checkWidening(l.join.bytes(batch.schema))
	}
	if err != nil {
		report.refuseAll(rows, codeLimit, err)
	}
	return err == nil
}

// shed drops the window's oldest rows if they have no room with that schema and width of point. It says whether it did.
func (l *Learner) shed(s *schema, width int, report *reporter) bool {
	dropped := l.window.shed(l.memory.forWindow(l.join.bytes(s)), s, width, l.features.leave, report)
	if dropped {
		l.schedule.count(1)
	}
	return dropped
}

// read returns a batch's usable rows. If they have a wider schema, it moves the kept rows to that.
func (l *Learner) read(batch *intake, guesses guesses, report *reporter) []arrival {
	arrivals := batch.read()
	if len(arrivals) == 0 {
		return nil
	}
	guesses.attach(arrivals)
	if l.columns.outgrownBy(batch) {
		l.shed(batch.schema, batch.numbers, report)
		l.join.widen(l.columns.schema, batch.schema)
		l.window.widen(l.columns.schema, batch.schema)
		l.features.thaw()
	}
	l.columns.adopt(batch, arrivals, report)
	return arrivals
}

// admit takes labelled rows into the window, and lets the other parts follow.
func (l *Learner) admit(arrivals []arrival, at time.Time, report *reporter) {
	arrivals = l.window.admit(arrivals, l.columns.labelKind, report)
	drifted := l.features.frozen == nil // as when the schema has grown
	if len(arrivals) > 0 {
		for _, a := range arrivals {
			l.judge.observe(a.guess, a.class.label)
		}
		l.schedule.count(len(arrivals))
		l.window.slide(arrivals, nanoseconds(at), l.features.leave, report)
		drifted = l.features.enter(arrivals, l.window.len())
	}
	if drifted {
		l.refreeze(l.window.rowStore, report)
	}
	// Points are made only by an update, so it is not too late if the features have just widened.
	for l.shed(l.columns.schema, l.features.width(), report) && l.features.enter(nil, l.window.len()) {
		l.refreeze(l.window.rowStore, report)
	}
	if len(arrivals) > 0 {
		l.reweigh(l.window.rowStore, report)
		l.task.warnOfClasses(l.window.rowStore, l.columns.labelKind, report)
	}
}

// Due says whether the window has changed enough for an Update, or the last one left work undone.
func (l *Learner) Due() bool { return l.schedule.due() }

// Update moves the Model to the optimum of the window as it is now. If
// retrain.budget or the context's deadline comes first, the Model says that it
// has not converged, and the next Update carries on. After an error, which
// includes a cancelled context, the last Model stays.
func (l *Learner) Update(ctx context.Context) (*Model, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(l.spec.Retrain.Budget, updateBudget))
	defer cancel()
	m, err := l.train(ctx, l.window.rowStore)
	l.schedule.ended(err)
	if err != nil {
		return nil, err
	}
	l.task.keep(m)
	if l.task.unfinished() {
		l.schedule.makeDue()
	}
	return m, nil
}

// Model returns the last Model that an Update made, or nil before the first.
func (l *Learner) Model() *Model { return l.task.model }

// State describes the Learner. Its Columns must not be changed.
func (l *Learner) State() State {
	return State{
		Columns: l.columns.describe(l.features.frozen), Imputed: l.columns.imputed,
		WaitingRows: l.join.waitingRows(), WaitingLabels: l.join.labels, Expired: l.join.expired, Unmatched: l.join.unmatched,
		RowsSeen: l.window.seen, WindowRows: l.window.len(), Classes: l.window.classRows(),
		Rescales: l.features.rescales, Relevance: l.features.shares(),
		Metrics: l.judge.metrics(l.columns.labelKind),
		Refused: l.history.refused,
		Problem: l.schedule.describeProblem(l.window.len()),
	}
}
