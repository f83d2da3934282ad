package model

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/solver"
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
	delayed  delayLine
	schedule *schedule
	memory   memoryLimit
	model    *Model // the last that an Update made
}

// NewLearner returns a Learner with no rows. Its error names the config key at fault.
// It refuses a Spec with Columns.Key, which takes a Fleet.
func NewLearner(spec Spec) (*Learner, error) {
	if spec.Columns.Key != "" {
		return nil, setting.Errorf("columns.key", "a Learner has one window; use a Fleet, which has one for each key")
	}
	return newLearner(spec)
}

func newLearner(spec Spec) (*Learner, error) {
	p, err := newParts(spec, true)
	if err != nil {
		return nil, err
	}
	if most := p.data[0].servingCapacity(); spec.Retrain.MinRows > most {
		return nil, setting.Errorf("retrain.min_rows", "%d is more than the window holds, which is %d rows", spec.Retrain.MinRows, most)
	}
	return &Learner{parts: p, join: newLabelJoin(spec.Labels, spec.Limits), schedule: newSchedule(&spec), memory: newMemoryLimit(spec.Limits)}, nil
}

// Learn tests the current Model on labelled rows that arrived at the given
// time, and then adds them to the window. A detector's need no label. A row of weight 0 counts as absent.
func (l *Learner) Learn(rows Rows, at time.Time) Report {
	report := l.history.beginAt(at)
	firstKey := l.numbering().reserveKeys(rows.Len)
	batch := l.columns.openLabelled(rows, l.taken(), l.frozen(), at, &report)
	if batch == nil || !l.hasRoomFor(batch, 0, &report) {
		return report.finish()
	}
	// Older predictions would fall off the judge's record at once.
	guesses := l.guess(rows, max(rows.Len-recentRows, 0))
	if arrivals := l.read(batch, nil, &report); len(arrivals) > 0 {
		guesses.attach(arrivals)
		keyByPlace(arrivals, firstKey)
		l.admit(arrivals, at, &report)
	}
	l.warnOfColumns(&report)
	return report.finish()
}

// Await predicts rows that have an id but no label, and keeps them for
// labels.wait. Each is learned once its label has come, before or after it, and
// Metrics judges the prediction made now. If labels.wait is 0, it does nothing.
//
// A detector needs no id and no label. It learns each row once detect.delay more have come, unless that is part of a burst.
func (l *Learner) Await(rows Rows, at time.Time) Report {
	if !l.spec.LearnsScored() {
		return Report{}
	} else if l.spec.Task == solver.Detect {
		return l.learnScored(rows, at)
	}
	report := l.history.beginAt(at)
	l.join.expire(at, &report)
	batch := l.columns.openUnlabelled(rows, l.numbering().seen, l.frozen(), at, &report)
	if batch == nil || !l.hasRoomFor(batch, 0, &report) {
		return report.finish()
	}
	arrivals := l.read(batch, nil, &report)
	l.guess(rows, 0).attach(arrivals)
	l.admitJoined(l.join.addRows(arrivals, l.columns.schema, &report), at, &report)
	return report.finish()
}

// Label takes a batch with the id and label columns, and perhaps the weight
// column, which then overrides the rows' own. The first label for an id wins,
// unless labels.revise is on: a later one then replaces it, while its row is in the window.
func (l *Learner) Label(rows Rows, at time.Time) Report {
	report := l.history.beginAt(at)
	l.join.expire(at, &report)
	if err := l.refusesLabels(); err != nil {
		report.refuseAll(rows, codeUnmatched, err)
	} else {
		l.admitJoined(l.joinLabels(l.columns.lateLabels(rows, &report), l, &report), at, &report)
	}
	return report.finish()
}

// refusesLabels says why no late label can be of use. Such a one must not decide their kind.
func (l *Learner) refusesLabels() error {
	switch config := l.spec.Labels; {
	case l.spec.Task == solver.Detect:
		return errors.New("task detect learns from no labels; to teach it rows that are normal, send them to train")
	case config.Wait == 0 && !config.Revise:
		return errNoWait
	case config.Wait == 0 && l.numbering().seen == 0:
		return errNoWindow
	}
	return nil
}

// joinLabels returns the waiting rows that the labels are for.
func (l *Learner) joinLabels(labels iter.Seq2[int, lateLabel], windows reviser, report *reporter) []arrival {
	if l.spec.Labels.Revise {
		return l.reviseOrJoin(labels, windows, report)
	}
	return l.join.addLabels(labels, l.columns.schema, report)
}

// Expire gives up on the rows and labels that have waited longer than
// labels.wait by the given time. Await and Label do so too.
func (l *Learner) Expire(at time.Time) Report {
	report := l.history.beginAt(at)
	l.join.expire(at, &report)
	return report.finish()
}

// admitJoined is admit for rows that have just met their labels.
func (l *Learner) admitJoined(joined []arrival, at time.Time, report *reporter) (admitted []arrival) {
	joined = l.readHeld(joined, report)
	l.numbering().keyInOrder(joined)
	admitted = l.admit(joined, at, report)
	l.warnOfColumns(report)
	return admitted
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
	began := time.Now()
	err := l.update(ctx)
	l.schedule.ended(err)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(l.members, func(m *member) bool { return m.task.unfinished() }) {
		l.schedule.makeDue()
	}
	l.model = l.combine()
	l.model.judgeBy(l.judge)
	l.model.summary.FitSeconds = time.Since(began).Seconds()
	return l.model, nil
}

// Model returns the last Model that an Update made, or nil before the first.
func (l *Learner) Model() *Model { return l.model }

// State describes the Learner. Its Columns must not be changed.
func (l *Learner) State() State {
	widest, metrics := l.widest(), l.judge.metrics(l.columns.labelKind)
	s := State{
		Task:    l.spec.Task,
		Columns: l.columns.describe(l.frozen()), Imputed: l.columns.imputed,
		WaitingRows: l.join.waitingRows(), WaitingLabels: l.join.labels, Expired: l.join.expired, Unmatched: l.join.unmatched, Revised: l.join.revised,
		RowsSeen: l.numbering().seen, WindowRows: widest.rows.len(), Classes: widest.rows.classRows(),
		Rescales: widest.features.rescales, Relevance: l.relevance(), Members: l.describeMembers(),
		Metrics: metrics, Serving: l.judge.describeServing(metrics, l.columns.labelKind),
		Refused: l.history.refused,
		Problem: l.schedule.describeProblem(widest.rows.len()),
	}
	l.describeGates(&s)
	return s
}
