package model

import (
	"fmt"
	"time"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/solver"
)

// delayLine holds a detector's scored rows for detect.delay further rows, so that a scorer seldom meets a Model that has learned them.
type delayLine struct {
	rows  []arrival // oldest first
	texts int64     // bytes of their ids, texts and guesses
}

// bytes estimates their memory, if they have that schema.
func (d *delayLine) bytes(s *schema) int64 {
	return d.texts + int64(len(d.rows))*(waiterBytes+rowBytes+s.valueBytes())
}

func (d *delayLine) add(a arrival) {
	a.place, a.scored = noPlace, true
	d.rows, d.texts = append(d.rows, a), d.texts+a.textLength()
}

// delay adds scored rows to the line, and returns those whose turn has come. At first no more wait
// than have been learned, since no row is scored until there is a Model.
func (l *Learner) delay(arrivals []arrival, report *reporter) (due []arrival) {
	d := &l.delayed
	for _, a := range arrivals {
		d.add(a)
	}
	stay := int(min(int64(l.spec.Detect.Delay), (l.numbering().seen+int64(len(d.rows)))/2))
	for len(d.rows) > stay || len(d.rows) > 0 && d.bytes(l.columns.schema) > l.memory.forWaiting() {
		due, d.texts = append(due, d.rows[0]), d.texts-d.rows[0].textLength()
		d.rows[0], d.rows = arrival{}, d.rows[1:]
	}
	report.Accepted += len(arrivals) - len(due) // which are counted as they are admitted
	return due
}

// learnScored is Await for a detector.
func (l *Learner) learnScored(rows Rows, at time.Time) Report {
	report := l.history.beginAt(at)
	batch := l.columns.openLabelled(rows, l.taken(), l.frozen(), at, &report)
	if batch == nil || !l.hasRoomFor(batch, 0, &report) {
		return report.finish()
	}
	guesses := l.guess(rows, max(rows.Len-recentRows, 0))
	arrivals := l.read(batch, nil, &report)
	guesses.attach(arrivals)
	for i := range arrivals { // at once, or a stream that stopped would hide its last alerts
		l.judge.observe(arrivals[i].guess, noLabel, nanoseconds(at))
		arrivals[i].guess = nil
	}
	l.admitJoined(l.delay(arrivals, &report), at, &report)
	return report.finish()
}

// gateStep returns how many of the arrivals to admit at once. A gate must see the
// window grow between scored rows, or a burst in one long message would pass with the rest.
func (l *Learner) gateStep(arrivals []arrival) int {
	if len(arrivals) == 0 || !arrivals[0].scored || l.spec.Task != solver.Detect {
		return len(arrivals)
	}
	return max(leastGateRows, l.widest().rows.len()/4)
}

// taken counts the rows that have had a say in the columns.
func (l *Learner) taken() int64 { return l.numbering().seen + int64(len(l.delayed.rows)) }

// waitingBytes estimates the memory of all the rows and labels that wait, if they have that schema.
func (l *Learner) waitingBytes(s *schema) int64 { return l.join.bytes(s) + l.delayed.bytes(s) }

func (d *delayLine) move(to relayout) {
	d.texts = 0
	for _, a := range d.rows {
		a.move(to)
		d.texts += a.textLength()
	}
}

// forget removes the rows whose id matches, and counts them.
func (d *delayLine) forget(matches func(rowID) bool) (removed int) {
	all := d.rows
	*d = delayLine{}
	for _, a := range all {
		if !matches(a.id) {
			d.add(a)
		}
	}
	return len(all) - len(d.rows)
}

// code takes the schema that the columns have, and the number of members.
func (d *delayLine) code(c *codec.Coder, s *schema, members int) {
	rows := d.rows
	codec.Slice(c, &rows, 14, func(c *codec.Coder, a *arrival) {
		if c.Reading() {
			a.row, a.label = new(row), noLabel
		}
		if a.code(c, s); codeOptional(c, &a.guess) {
			a.guess.codeWaiting(c, members)
		}
		if c.Reading() && c.OK() {
			d.add(*a)
		}
	})
}

// describeGates adds what a detector's windows keep out to its State.
func (l *Learner) describeGates(s *State) {
	s.DelayedRows = len(l.delayed.rows)
	if g := l.widest().gate; g != nil {
		s.KeptOut = g.keptOut
	}
	if text := l.pause(); text != "" {
		s.Serving.Findings = append(s.Serving.Findings, Finding{Code: "learning_paused", Text: text})
	}
}

// pause says for how long scored rows have been kept out of a window that serves, or nothing.
func (l *Learner) pause() string {
	for _, d := range l.data {
		if g := d.gate; g.paused() && d.serves() {
			return fmt.Sprintf("a burst of rows far from the window began %d rows ago, and none is learned until it ends or has lasted %d rows", g.burst.rows, min(g.burst.patience, g.adaptAfter))
		}
	}
	return ""
}
