package model

import (
	"fmt"
	"reflect"
	"time"

	"github.com/hinge/hinge/solver"
)

// Learner keeps a window of labelled rows, and a Model that is the optimum on
// it. What it holds depends only on the batches and times that it was given,
// not on when Update was called. It is for one goroutine at a time.
type Learner struct {
	spec   Spec // its choices resolved
	scaler Scaler
	window Window // nil for Fit, which keeps every row
	solver solver.Solver

	weighted []string // the labels that the solver's options name

	// The first batch settles these.
	schema            *schema
	labelKind, idKind Kind

	store   store
	nextKey uint64
	waiting waitingRoom

	frozen *transform // nil until there are rows
	drift  drift
	kernel solver.Kernel
	stale  bool // the rows' points are those of an earlier transform

	pairs   []*pair
	model   *Model
	fresh   int  // rows since the last update
	overdue bool // an update is due, however few rows are fresh
	problem string

	record      record
	calibration calibration
	lastLabel   string

	totals totals
	trends []trend // for each input
	warned map[string]bool
	uses   []ColumnUse // for State; nil when out of date
}

type totals struct{ seen, expired, unmatched, imputed, refused, rescales int64 }

// NewLearner returns a Learner with no rows. Its error names the config key at fault.
func NewLearner(spec Spec) (*Learner, error) {
	l, err := newLearner(spec)
	if err != nil {
		return nil, err
	}
	if l.window, err = NewWindow(spec.Window, spec.Limits); err != nil {
		return nil, err
	}
	if err := checkSolver(l.solver, spec.Kernel, pairCapacityOf(l.window)); err != nil {
		return nil, err
	}
	return l, nil
}

// newLearner returns a Learner without a window.
func newLearner(spec Spec) (l *Learner, err error) {
	if err := spec.checkValues(); err != nil {
		return nil, err
	}
	l = &Learner{
		spec: spec, store: store{byLabel: map[string]*class{}}, waiting: waitingRoom{byID: map[rowID]*waiter{}},
		record: newRecord(recentRows), warned: map[string]bool{}, problem: errNoRows.Error(),
	}
	if l.scaler, err = NewScaler(spec.Scaler); err != nil {
		return nil, err
	}
	if l.solver, err = solver.NewSolver(string(spec.Solver)); err != nil {
		return nil, err
	}
	l.spec.Scaler, l.spec.Window = spec.Scaler.resolved("scaler"), spec.Window.resolved("window")
	l.spec.Kernel, l.spec.Solver = spec.Kernel.resolved("kernel"), spec.Solver.resolved("solver")
	l.weighted = weightedClasses(l.spec.Solver)
	return l, nil
}

// capacityOf returns the most rows that a window holds, or 0 if it does not say.
func capacityOf(w Window) int {
	if sized, ok := w.(interface{ Capacity() int }); ok {
		return sized.Capacity()
	}
	return 0
}

// pairCapacityOf returns the most rows that a solver will be given, or 0 if that is unknown.
func pairCapacityOf(w Window) int {
	if each, ok := w.(*perClassWindow); ok {
		return 2 * each.size
	}
	return capacityOf(w)
}

// Learn tests the current Model on labelled rows that arrived at the given
// time, and then adds them to the window. A row of weight 0 counts as absent.
func (l *Learner) Learn(rows Rows, at time.Time) Report {
	var report reporter
	l.learn(rows, at, &report)
	return l.finish(&report)
}

func (l *Learner) learn(rows Rows, at time.Time, report *reporter) {
	firstKey := l.nextKey
	l.nextKey += uint64(rows.Len)
	batch, ok := l.open(rows, true, at, report)
	if !ok {
		return
	}
	labels, kind := l.readLabels(rows, report)
	if labels == nil {
		return
	}
	// Older predictions would fall off the record at once.
	guesses := l.guess(rows, max(rows.Len-recentRows, 0))
	arrivals := make([]arrival, 0, rows.Len)
	for i, r := range batch.read(func(i int) bool { return labels[i] != "" }) {
		r.key = firstKey + uint64(i)
		arrivals = append(arrivals, arrival{row: r, label: labels[i], guess: guesses.at(i), place: i})
	}
	if len(arrivals) > 0 {
		l.labelKind = kind
		l.adopt(batch, arrivals)
		l.admit(arrivals, report)
	}
}

// arrival is a row on its way into the window.
type arrival struct {
	*row
	label string
	guess *guess // nil if it was not predicted
	place int    // in the batch that the Report speaks of
}

// admit adds rows, whose keys rise, to the window.
func (l *Learner) admit(arrivals []arrival, report *reporter) {
	rows := make([]*row, 0, len(arrivals))
	for _, a := range arrivals {
		if a.class = l.store.byLabel[a.label]; a.class == nil {
			if len(l.store.classes) >= l.spec.Limits.Classes {
				report.refuse(a.place, codeLimit, fmt.Errorf("the label %s would be one class more than limits.classes, which is %d", quote(a.label), l.spec.Limits.Classes))
				continue
			}
			a.class = l.store.addClass(a.label, l.labelKind)
		}
		if a.guess != nil {
			l.record.add(outcome{guess: *a.guess, label: a.class.label})
			l.calibration.news++
		}
		l.store.add(a.row)
		rows, l.lastLabel = append(rows, a.row), a.class.label
	}
	l.fresh += len(rows)
	l.totals.seen += int64(len(rows))
	report.Accepted += len(rows)
	if l.window == nil {
		return
	}
	if len(rows) > 0 {
		l.slide(rows, report)
		l.warnOfClasses(report)
	} else if l.frozen == nil {
		l.refreeze(report) // the schema has grown
	}
}

// slide evicts what the window gives up for the newest rows, which are in the
// store already, and freezes anew if the window has drifted.
func (l *Learner) slide(newest []*row, report *reporter) {
	watching := l.frozen != nil
	evict := func(key uint64) {
		if r := l.store.remove(key); r != nil && watching && key < newest[0].key {
			l.drift.count(l.frozen, r.example, -1)
		}
	}
	for _, key := range l.window.Add(entriesOf(newest)) {
		evict(key)
	}
	limit := l.spec.Limits.WindowRows
	if l.store.rows.len() >= limit && capacityOf(l.window) != limit {
		l.warn(report, fmt.Sprintf("the window has reached limits.window_rows, which is %d, so its oldest rows leave early", limit))
	}
	for l.store.rows.len() > limit {
		evict(l.store.rows.items[0].key)
	}

	size := l.store.rows.len()
	if watching && !l.drift.outgrown(size) {
		for _, r := range newest {
			if !r.gone {
				l.drift.count(l.frozen, r.example, 1)
			}
		}
		if size == 0 || !l.drift.moved(l.frozen, size) {
			return
		}
	}
	l.refreeze(report)
}

func entriesOf(rows []*row) []Entry {
	entries := make([]Entry, len(rows))
	for i, r := range rows {
		entries[i] = Entry{Key: r.key, Class: r.class.label, Time: time.Unix(0, r.time)}
	}
	return entries
}

// refreeze sets the scaler, gamma and vocabulary from the window as it is. If
// that changes no point and no kernel value, the warm solvers carry on.
func (l *Learner) refreeze(report *reporter) {
	old, oldKernel := l.frozen, l.kernel
	if l.frozen, l.kernel, l.uses = nil, nil, nil; l.store.rows.len() == 0 {
		return
	}
	l.frozen, l.drift = freeze(l.schema, l.store.rows.all(), l.scaler, l.spec.Limits)
	// Update reports a kernel that cannot be made.
	l.kernel, _ = solver.NewKernel(string(l.spec.Kernel), l.frozen.shape())
	if old == nil || !old.samePoints(l.frozen, l.store.gappy > 0) || !reflect.DeepEqual(oldKernel, l.kernel) {
		l.stale, l.pairs = true, nil
		l.totals.rescales++
	}
	for i, use := range l.columnUses()[:len(l.schema.inputs)] {
		if l.schema.inputs[i].kind == Text && use.Note != "" {
			l.warnOfColumn(report, use)
		}
	}
}

// Due says whether the window has changed enough for an Update, or the last one left work undone.
func (l *Learner) Due() bool { return l.overdue || l.fresh >= l.spec.Retrain.Rows }

// Model returns the last Model that an Update made, or nil before the first.
func (l *Learner) Model() *Model { return l.model }

// State describes the Learner. Its Columns must not be changed.
func (l *Learner) State() State {
	s := State{
		RowsSeen: l.totals.seen, WindowRows: l.store.rows.len(),
		WaitingRows: l.waiting.queue.len() - l.waiting.labels, WaitingLabels: l.waiting.labels,
		Expired: l.totals.expired, Unmatched: l.totals.unmatched, Imputed: l.totals.imputed,
		Refused: l.totals.refused, Rescales: l.totals.rescales,
		Columns: l.columnUses(), Metrics: l.record.metrics(l.labelKind), Problem: l.problem,
	}
	if s.Problem == errNoRows.Error() && s.WindowRows > 0 {
		s.Problem = "the first update has not run yet"
	}
	for _, c := range l.store.classes {
		s.Classes = append(s.Classes, ClassRows{Class: c.label, Rows: c.rows.len()})
	}
	return s
}

func (l *Learner) columnUses() []ColumnUse {
	if l.uses == nil && l.schema != nil {
		l.uses = l.schema.uses(l.frozen)
		for i, t := range l.trends {
			if t.clock {
				l.uses[i].Note = clockNote
			}
		}
	}
	return l.uses
}
