package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// keyed is one key of a Fleet: a Learner whose rows are packed between updates, and the rows that wait for the next.
type keyed struct {
	name    string
	learner *Learner     // nil once the key is dropped
	packed  []packedRows // for each of its data
	pending []pendingRow

	keyFacts
	demand       int64 // of limits.state_bytes
	older, newer *keyed
	due          bool // it is on that list
}

// keyFacts are what is known of a key while it rests.
type keyFacts struct {
	seen       int64 // labelled rows, the pending ones too
	lastRow    int64 // when the last arrived
	windowRows int
	own        bool   // its own Model answers
	problem    string // why its last update gave no Model or not the optimum, unless it only lacks rows
	standing   keyStanding
}

// delivery is what the rows of one batch have in common.
type delivery struct {
	rows              *Rows // nil if they were predicted as they came, before their labels
	schema            *schema
	labelKind, idKind Kind
	at                time.Time
	maxRows           int // that a window has room for
	replayed          bool
	told              bool // their outcomes were judged as they came
}

// pendingRow is a labelled row as the shared window took it.
type pendingRow struct {
	*example
	weight float64
	time   int64
	label  string
	guess  *guess // the shared Model's; may be nil
	from   *delivery
	order  uint64 // among all the Fleet's rows
	place  int32  // among from.rows
	gaps   bool
}

// keyRecordRows is the least that a key's Metrics and calibration look back on. With a longer window it is more, up to recentRows.
const keyRecordRows = 200

func (f *Fleet) newKey(name string) *keyed {
	l := f.shared
	outcomes := min(max(l.data[0].servingCapacity(), keyRecordRows), recentRows)
	return &keyed{
		name: name, packed: make([]packedRows, len(l.data)),
		learner: &Learner{parts: l.blankForKey(outcomes), schedule: newSchedule(l.spec), memory: memoryLimit{total: math.MaxInt64}},
	}
}

// blankForKey returns parts for one of many keys. They keep no solver, which would take several times the room of their rows.
func (p *parts) blankForKey(outcomes int) parts {
	b := p.blank(outcomes)
	b.judge.serving.off = true
	for _, m := range b.members {
		m.task.forKey, m.task.warm = true, false
	}
	return b
}

// follow makes a key's columns those of the reader that its rows come from.
func (cr *columnReader) follow(from *columnReader) {
	cr.schema, cr.labelKind, cr.idKind = from.schema, from.labelKind, from.idKind
	cr.trends = scratch.Resized(cr.trends, len(cr.schema.inputs)) // only that reader follows them
}

// newKeyHistory leaves the warnings that are given only once to the shared Model.
func newKeyHistory() *reportHistory { return &reportHistory{given: map[string]time.Time{}} }

// canServe is false for a key's Model that lacks the probabilities for costs or a threshold. The shared one decides better than a vote.
func (m *Model) canServe(d Decision) bool {
	return m != nil && (!d.overrulesVote() || m.summary.Decides != byVote)
}

// settled is the outcome of a key's update, for its Fleet to take in.
type settled struct {
	before     *Model // the last one, resting; may be nil
	updated    bool   // false if it was cancelled
	serves     bool
	problem    string
	windowRows int
	told       []told
	warnings   []string
}

// settle tests the key's Model on the pending rows, takes them in, calls do, and updates the Model. It changes none of the facts.
func (k *keyed) settle(ctx context.Context, minRows int64, do func(*Learner)) settled {
	l, bench := k.learner, k.wake()
	s := settled{before: l.model, told: make([]told, 0, len(k.pending))}
	report := l.history.begin()
	for left := k.pending; len(left) > 0; {
		n := 1
		for n < len(left) && left[n].from == left[0].from {
			n++
		}
		s.told = k.admit(left[:n], bench, s.told, &report)
		left = left[n:]
	}
	do(l)
	s.updated, s.problem = k.update(ctx, minRows)
	s.serves, s.windowRows, s.warnings = l.model.canServe(l.spec.Decision), l.widest().rows.len(), report.Warnings
	for _, refusal := range report.Refused {
		s.warnings = append(s.warnings, fmt.Sprintf("rows are not learned; %s", refusal.Reason))
	}
	s.before.rest()
	k.pack()
	k.rest(bench)
	return s
}

// admit is Learner.Learn for the rows of one delivery, whose cells have been read.
func (k *keyed) admit(rows []pendingRow, bench *workbench, all []told, report *reporter) []told {
	l, d := k.learner, rows[0].from
	var tested guesses
	if d.rows != nil && l.model != nil {
		places := bench.places.take(len(rows))
		for i := range rows {
			places[i] = rows[i].place
		}
		tested = l.guess(d.rows.pick(places), 0)
	}
	arrivals, copies, examples := bench.arrivals.take(len(rows)), bench.rows.take(len(rows)), bench.examples.take(len(rows))
	for i := range rows {
		p := &rows[i]
		own, serves := p.guess.ofKey()
		if tested.list != nil {
			own, serves = &tested.list[i], k.own
		}
		examples[i] = example{id: p.id.bare(), numbers: p.numbers, texts: p.texts}
		copies[i] = row{example: &examples[i], weight: p.weight, time: p.time, gaps: p.gaps}
		arrivals[i] = arrival{row: &copies[i], label: p.label, guess: own, place: noPlace, scored: d.rows == nil}
		all = append(all, p.told(k, own, serves))
	}
	l.follow(d.schema, nil)
	l.columns.follow(&columnReader{schema: d.schema, labelKind: d.labelKind, idKind: d.idKind})
	l.numbering().keyInOrder(arrivals)
	l.admit(arrivals, d.at, report)
	l.keepAtMost(d.maxRows, report)
	return all
}

// keepAtMost drops each window's oldest rows beyond a number.
func (l *Learner) keepAtMost(rows int, report *reporter) {
	for _, d := range l.data {
		if d.rows.len() <= rows {
			continue
		}
		for d.rows.len() > rows {
			d.features.leave(d.rows.remove(d.rows.rows.oldest().key))
		}
		if d.features.enter(nil, rows) {
			d.refreeze(report)
		}
		warnOfShedding(report, rows)
	}
}

// update leaves the key with Models of its windows as they are now, or with none. Only those can rest.
func (k *keyed) update(ctx context.Context, minRows int64) (updated bool, problem string) {
	l := k.learner
	err := ctx.Err()
	if err == nil && k.seen < minRows {
		err = ErrTooFewRows
	}
	if err == nil {
		_, err = l.Update(ctx)
	}
	switch {
	case err == nil && !l.model.summary.Converged:
		return true, "its model has not converged; " + l.model.summary.Advice
	case err == nil:
		return true, ""
	}
	l.dropModel()
	if l.schedule.ended(err); errors.Is(err, context.Canceled) {
		return false, ""
	}
	if errors.Is(err, ErrTooFewClasses) || errors.Is(err, ErrTooFewRows) {
		return true, ""
	}
	return true, "it has no model; " + err.Error()
}
