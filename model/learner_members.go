package model

import (
	"fmt"
	"slices"
	"time"
)

// These methods keep a Learner's members in step with its rows.

// admit takes labelled rows into the members' windows, and lets the other parts follow. It returns those that it did not refuse.
func (l *Learner) admit(arrivals []arrival, at time.Time, report *reporter) (admitted []arrival) {
	for n := l.gateStep(arrivals); n < len(arrivals); n = l.gateStep(arrivals) {
		admitted, arrivals = append(admitted, l.admitAtOnce(arrivals[:n:n], at, report)...), arrivals[n:]
	}
	if admitted == nil {
		return l.admitAtOnce(arrivals, at, report)
	}
	return append(admitted, l.admitAtOnce(arrivals, at, report)...)
}

func (l *Learner) admitAtOnce(arrivals []arrival, at time.Time, report *reporter) []arrival {
	arrivals = l.store(arrivals, report, func(d *trainingData, own []arrival) {
		drifted := d.features.frozen == nil // as when the schema has grown
		if len(own) > 0 {
			d.window.slide(own, nanoseconds(at), d.features.leave, report)
			drifted = d.features.enter(own, d.rows.len())
		} else if d.gate.paused() { // it may have taken rows out
			drifted = d.features.enter(nil, d.rows.len())
		}
		if !d.serves() && d.window.shedClasses(d.features.leave) {
			report.warnWhileItLasts("limits.classes", fmt.Sprintf("the window of the shadow %s has reached limits.classes, so its oldest rows leave early; raise that limit", d.members[0].name))
			drifted = d.features.enter(nil, d.rows.len()) || drifted
		}
		if drifted {
			d.refreeze(report)
		} else {
			d.keepUp(len(own), report)
		}
	})
	l.judge.spellCosts(l.columns.labelKind)
	for _, a := range arrivals {
		l.judge.observe(a.guess, a.label, nanoseconds(at))
	}
	l.schedule.count(len(arrivals))
	// Points are made only by an update, so it is not too late if the features have just widened.
	for widened := true; widened; {
		widened = false
		for _, d := range l.shed(nil, report) {
			if d.features.enter(nil, d.rows.len()) {
				d.refreeze(report)
				widened = true
			}
		}
	}
	if len(arrivals) > 0 {
		for _, m := range l.members {
			m.reweigh(report)
		}
		l.warnOfSettings(l.numbering().seen >= joinRows, report)
	}
	return arrivals
}

// shed drops the windows' oldest rows if they have no room, now or in a wider schema that
// is about to be taken. Each gives up the same share. It returns those that gave up any.
func (l *Learner) shed(wider *schema, report *reporter) (shrunk []*trainingData) {
	layoutOf := func(d *trainingData) (s *schema, width int) {
		if wider == nil {
			return d.schema, d.features.width()
		}
		s = wider.restricted(d.own)
		return s, s.numbers
	}
	read, total := l.columns.schema, int64(0)
	if wider != nil {
		read = wider
	}
	for _, d := range l.data {
		total += d.window.bytes(layoutOf(d))
	}
	room := l.memory.forWindow(l.waitingBytes(read))
	for i := 0; total > room && i < len(l.data); i++ {
		d := l.data[i]
		s, width := layoutOf(d)
		share := float64(d.window.bytes(s, width)) / float64(total)
		if d.window.shed(int64(share*float64(room)), s, width, d.features.leave, report) {
			shrunk = append(shrunk, d)
			l.schedule.count(1)
		}
	}
	return shrunk
}

// guess predicts the rows from first on, if there is a Model.
func (l *Learner) guess(rows Rows, first int) guesses {
	m := l.model
	if m == nil {
		return guesses{}
	}
	l.judge.spellCosts(l.columns.labelKind)
	answer := m.answer(rows, first, true)
	all := l.judge.guesses(answer, first, l.widest().rows.majority())
	l.judge.serving.guess(all, rows, l.spec.Task)
	for i, said := range answer.members {
		// Just after a change of the config, the Model is still that of the old one.
		if at := slices.IndexFunc(l.members, func(member *member) bool { return member.task.model == m.pool.members[i].Model }); at >= 0 && l.isPool() {
			all.note(at, len(l.members), said)
		}
	}
	return all
}

// describeMembers returns nothing unless there is a Pool.
func (l *Learner) describeMembers() (all []MemberState) {
	for i := range l.judge.standings {
		m := l.members[i]
		s := MemberState{
			Name: m.name, Shadow: m.shadow, WindowRows: m.data.rows.len(), Comparison: l.judge.compare(i),
			Scaler: m.Scaler, Relevance: m.Relevance, Window: m.Window, Kernel: m.Kernel, Solver: m.Solver, Features: m.data.own,
		}
		if m.problem != nil {
			s.Problem = m.problem.Error()
		}
		if l.model != nil {
			if at := slices.IndexFunc(l.model.each(), func(p pooled) bool { return p.name == m.name }); at >= 0 {
				s.Weight = l.model.each()[at].weight
			}
		}
		all = append(all, s)
	}
	return all
}

// relevance says which columns matter: to the pool's Model, or as of the last round.
func (l *Learner) relevance() []ColumnShare {
	if l.isPool() && l.model != nil {
		return slices.Clone(l.model.summary.Relevance)
	}
	return l.data[0].features.shares()
}
