package model

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/solver"
)

// Fleet keeps a window and an exact Model for each key of one Partition, and a shared Model of all their
// latest rows, which answers for a key that has none. As with a Learner, its windows depend only on
// the batches and times that it was given. It is for one goroutine at a time, but for Keys.
//
// Give each Partition's Fleet every batch, whole. It takes the rows of its own keys, and all agree on the columns.
type Fleet struct {
	partition Partition
	config    Keys

	// shared reads the columns and joins the labels for all keys. Its window and its Model are the shared ones.
	shared       *Learner
	sharedNeeded bool  // since its last update, a row has come whose key it answers for
	labelled     int64 // rows of all partitions, up to joinRows

	keys    keyTable
	served  fleetJudge
	changes fleetChanges
}

// NewFleet returns a Fleet with no rows, which has an equal share of the Spec's limits. Its error names the config key at fault.
func NewFleet(spec Spec, partition Partition) (*Fleet, error) {
	if spec.Columns.Key == "" {
		return nil, setting.Errorf("columns.key", "a Fleet needs the column whose values each get a model")
	}
	shared, err := newLearner(spec)
	if err != nil {
		return nil, err
	}
	partition.Of = max(partition.Of, 1)
	f := &Fleet{partition: partition, config: spec.Keys.WithDefaults(), shared: shared, changes: newFleetChanges()}
	shared.judge.serving.off = true // f.served judges what users get
	for _, d := range shared.data {
		d.window.policy = &twoClassWindow{Window: d.window.policy}
	}
	shared.memory.total /= int64(partition.Of)
	shared.join.maxBytes, shared.join.maxRows = shared.memory.forWaiting(), partition.share(spec.Limits.WaitingRows)
	if partition.Of == 1 {
		shared.join.byBare = map[rowID]*waiter{}
	}
	f.keys.byName, f.served.judge = map[string]*keyed{}, shared.judge.blank(recentRows)
	f.keys.troubled = map[*keyed]string{}
	return f, nil
}

// share returns the partition's of a limit, rounded up.
func (p Partition) share(limit int) int { return (limit-1)/p.Of + 1 }

// part is the rows of a batch that are a Fleet's own.
type part struct {
	Rows
	all    *KeyedRows
	places []int32
}

func (p part) keyOf(place int) string { return p.all.keyOf(int(p.places[place])) }

// begin starts a Report on a batch, and returns the Fleet's part of it. Partition 0 refuses what is no
// partition's: the rows without a key, and all of them if there is a fault in the batch as a whole.
func (f *Fleet) begin(batch *KeyedRows, at time.Time, fault error) (part, reporter) {
	report := f.shared.history.beginAt(at)
	f.dropIdle(at)
	own, keyless := batch.split(f.partition)
	switch fault = cmp.Or(batch.err, fault); {
	case fault != nil:
		if own = nil; f.partition.Number == 0 {
			report.refuseAll(batch.Rows, codeColumns, fault)
		}
	case f.partition.Number == 0:
		for _, row := range keyless {
			report.refuse(int(row), codeRow, batch.whyNoKey(int(row)))
		}
	}
	return f.partOf(batch, own, &report), report
}

func (f *Fleet) partOf(batch *KeyedRows, places []int32, report *reporter) part {
	p := part{all: batch, places: places}
	if report.places = places; len(places) > 0 {
		p.Rows, f.changes.unsaved = batch.Rows.pick(places), true
	}
	return p
}

func (f *Fleet) finish(report *reporter) Report {
	if f.keys.pendingRows > maxPendingRows {
		f.settle(context.Background(), f.keys.withPending(), report)
	}
	for _, refusal := range report.Refused {
		slices.Sort(refusal.Rows)
		f.changes.unsaved = true
	}
	return report.finish()
}

// Learn is Learner.Learn for the Fleet's own rows. A key's Model is tested on them as it is next updated.
func (f *Fleet) Learn(batch *KeyedRows, at time.Time) Report {
	l := f.shared
	return f.learn(batch, at, func(opened *intake, own part, guesses []guess, report *reporter) {
		f.admit(f.own(l.read(opened, nil, report), own, guesses), &own.Rows, at, report)
	})
}

// learnScored is Await for a detector.
func (f *Fleet) learnScored(batch *KeyedRows, at time.Time) Report {
	l := f.shared
	return f.learn(batch, at, func(opened *intake, own part, guesses []guess, report *reporter) {
		f.guessByKey(own, guesses, at)
		arrivals := f.own(l.read(opened, nil, report), own, guesses)
		f.tellAtOnce(arrivals, at)
		f.admit(l.delay(arrivals, report), nil, at, report)
	})
}

// learn opens the Fleet's part of a batch that needs no later label, and has take read it.
func (f *Fleet) learn(batch *KeyedRows, at time.Time, take func(*intake, part, []guess, *reporter)) Report {
	l := f.shared
	_, errLabel := l.columns.labelColumn(batch.Rows)
	own, report := f.begin(batch, at, cmp.Or(errLabel, l.columns.findRoles(new(intake), batch.Rows, true)))
	labelled := f.labelled
	if batch.err == nil {
		f.decideColumns(batch.Rows, at, &report)
	}
	opened := l.columns.openLabelled(own.Rows, labelled, l.frozen(), at, &report)
	if opened != nil && l.hasRoomFor(opened, 0, &report) {
		take(opened, own, f.guess(own), &report)
	}
	return f.finish(&report)
}

// decideColumns takes on what a whole batch shows of the columns and of the label's kind, as every other partition does.
func (f *Fleet) decideColumns(rows Rows, at time.Time, report *reporter) {
	l, cr := f.shared, f.shared.columns
	proposed, err := cr.propose(rows, f.labelled)
	if err != nil {
		return // the Fleet's own rows will be refused for it
	}
	if proposed != cr.schema || cr.labelKind == Empty {
		whole, imputed := l.history.begin(), cr.imputed
		opened := cr.openLabelled(rows, f.labelled, l.frozen(), at, &whole)
		if opened == nil || !l.hasRoomFor(opened, 0, &whole) || len(l.read(opened, nil, &whole)) == 0 {
			return
		}
		report.Warnings, cr.imputed, f.changes.unsaved = append(report.Warnings, whole.Warnings...), imputed, true
		cr.forgetValues() // its own rows are about to be read again
	}
	if f.labelled < joinRows {
		f.labelled, f.changes.unsaved = f.labelled+int64(rows.Len), true
	}
}

// own gives each arrival its key and its guess.
func (f *Fleet) own(arrivals []arrival, rows part, guesses []guess) []arrival {
	for i := range arrivals {
		a := &arrivals[i]
		a.id.owner, a.guess = f.keys.spell(rows.keyOf(a.place)), &guesses[a.place]
	}
	return arrivals
}

// admit takes labelled rows into the shared window, and hands them to their keys. If they have yet to be tested, untested has them.
func (f *Fleet) admit(arrivals []arrival, untested *Rows, at time.Time, report *reporter) {
	if len(arrivals) > 0 {
		f.deliver(f.shared.admitJoined(arrivals, at, report), untested, at, report)
	}
}

// Await is Learner.Await for the Fleet's own rows.
func (f *Fleet) Await(batch *KeyedRows, at time.Time) Report {
	l := f.shared
	if !l.spec.LearnsScored() {
		return Report{}
	} else if l.spec.Task == solver.Detect {
		return f.learnScored(batch, at)
	}
	own, report := f.begin(batch, at, l.columns.findRoles(new(intake), batch.Rows, false))
	f.expire(at, &report)
	opened := l.columns.openUnlabelled(own.Rows, max(f.labelled, l.numbering().seen), l.frozen(), at, &report)
	if opened != nil && l.hasRoomFor(opened, 0, &report) {
		guesses := f.guess(own)
		f.guessByKey(own, guesses, at)
		arrivals := f.own(l.read(opened, nil, &report), own, guesses)
		f.admit(l.join.addRows(arrivals, l.columns.schema, &report), nil, at, &report)
	}
	return f.finish(&report)
}

// Label is Learner.Label for the Fleet's own rows. A label needs its key as well as its id, unless there is one partition and the batch has no such column.
func (f *Fleet) Label(batch *KeyedRows, at time.Time) Report {
	l := f.shared
	own, report := f.beginLabels(batch, at)
	f.expire(at, &report)
	if err := l.refusesLabels(); err != nil {
		report.refuseAll(own.Rows, codeUnmatched, err)
		return f.finish(&report)
	}
	if l.columns.labelKind == Empty && (batch.err == nil || own.Len > 0) { // the whole batch decides it
		for range l.columns.lateLabels(batch.Rows, new(l.history.begin())) {
			f.changes.unsaved = true
			break
		}
	}
	labels := func(yield func(int, lateLabel) bool) {
		for place, late := range l.columns.lateLabels(own.Rows, &report) {
			if late.id.owner = f.keys.spell(own.keyOf(place)); !yield(place, late) {
				return
			}
		}
	}
	if own.Len > 0 {
		f.admit(l.joinLabels(labels, f, &report), nil, at, &report)
	}
	return f.finish(&report)
}

func (f *Fleet) beginLabels(batch *KeyedRows, at time.Time) (part, reporter) {
	config := &f.shared.columns.config
	if f.partition.Of > 1 || batch.column != nil {
		_, errLabel := batch.Rows.role("label", config.Label, true)
		_, errID := batch.Rows.role("id", config.ID, true)
		return f.begin(batch, at, cmp.Or(errLabel, errID))
	}
	report, all := f.shared.history.beginAt(at), make([]int32, batch.Rows.Len)
	for i := range all {
		all[i] = int32(i)
	}
	f.dropIdle(at)
	return f.partOf(batch, all, &report), report
}

// Expire is Learner.Expire. It also drops the keys that have been idle for Keys.Idle, as the other methods do.
func (f *Fleet) Expire(at time.Time) Report {
	report := f.shared.history.beginAt(at)
	f.dropIdle(at)
	f.expire(at, &report)
	return report.finish()
}

func (f *Fleet) expire(at time.Time, report *reporter) {
	waiting := f.shared.join.queue.len()
	f.shared.join.expire(at, report)
	f.changes.unsaved = f.changes.unsaved || f.shared.join.queue.len() < waiting
}

// Due says whether any key has changed enough for an Update.
func (f *Fleet) Due() bool { return len(f.keys.due) > 0 || f.sharedDue() }

// sharedDue lets the shared Model lag by up to a quarter of its window, while only keys that do not need it send rows.
func (f *Fleet) sharedDue() bool {
	l := f.shared
	return l.Due() && (f.sharedNeeded || l.model == nil || l.schedule.overdue || 4*l.schedule.fresh >= l.widest().rows.len())
}

// Update moves the Model of each key that is due to the optimum of its window, on all cores, and returns
// any warnings. A key that can have no Model goes back to the shared one. It fails only if ctx is cancelled.
func (f *Fleet) Update(ctx context.Context) (warnings []string, err error) {
	report := f.shared.history.begin()
	if f.sharedDue() {
		if _, err := f.shared.Update(ctx); err == nil {
			f.changes.shared = true
		}
		f.sharedNeeded, f.changes.unsaved = false, true
	}
	f.settle(ctx, f.keys.takeDue(), &report)
	if errors.Is(ctx.Err(), context.Canceled) {
		return report.Warnings, ctx.Err()
	}
	return report.Warnings, nil
}

// Model returns a key's own Model, or nil while the shared one answers for it. For "" it returns that one, or nil before the first.
func (f *Fleet) Model(key string) (m *Model) {
	if key == "" {
		return f.shared.model
	}
	if k := f.keys.byName[key]; k != nil && k.own {
		k.visit(func(l *Learner) {
			if l.model != nil {
				file, _ := l.model.MarshalBinary() // it never fails
				m, _ = decode(file, someRows)      // and this program has just made it
			}
		})
	}
	return m
}

// Sample is Learner.Sample for the shared window.
func (f *Fleet) Sample(most int) func() Rows { return f.shared.Sample(most) }

// causeOf returns what stays the same of a warning that many keys may give.
func causeOf(warning string) string {
	return warning[:strings.IndexAny(warning+";", ",;")]
}
