package model

import (
	"errors"
	"fmt"
	"iter"
	"slices"
)

// reviser has the windows in which labels are revised: a Learner's, or all of a Fleet's.
type reviser interface {
	holds(id rowID) bool
	revise(late lateLabel, place int, report *reporter)
}

func (l *Learner) holds(id rowID) bool {
	return slices.ContainsFunc(l.data, func(d *trainingData) bool { return len(d.rows.withID(id)) > 0 })
}

// reviseOrJoin takes late labels under labels.revise. One whose row is waiting
// joins it, as ever. Any other replaces the label that its id has, wherever that is.
func (l *Learner) reviseOrJoin(labels iter.Seq2[int, lateLabel], windows reviser, report *reporter) (joined []arrival) {
	joinedAt := map[rowID]int{} // these are in no window yet
	for place, late := range labels {
		waiter := l.join.find(late.id)
		at, justJoined := joinedAt[late.id]
		switch {
		case waiter != nil && !waiter.isLabel():
			joinedAt[late.id] = len(joined)
			joined = l.join.meet(late.waiter(), place, l.columns.schema, joined, report)
		case justJoined:
			joined[at].label, joined[at].weight = late.label, late.weightOr(joined[at].weight)
			report.Accepted++
		case windows.holds(late.id):
			windows.revise(late, place, report)
		case waiter != nil:
			l.join.relabel(waiter, late)
			report.Accepted++
		case l.spec.Labels.Wait == 0:
			report.refuse(place, codeUnmatched, notInWindow(late.id))
		default:
			joined = l.join.meet(late.waiter(), place, l.columns.schema, joined, report)
		}
	}
	return joined
}

var errNoWindow = errors.New("no row has been learned yet, so there is no label to revise; for a label to wait for a scored row, set labels.wait")

func notInWindow(id rowID) error {
	return fmt.Errorf("no row with the id %s is in the window, so there is no label to revise; for a label to wait for a scored row, set labels.wait", quote(id.String()))
}

// revise gives a label to every row of its id, in each window.
func (l *Learner) revise(late lateLabel, place int, report *reporter) {
	if stores := l.servingStores(); l.columns.labelKind != Float && stores[0].byLabel[late.label] == nil {
		if labels := labelsOf(stores); !labels[late.label] && len(labels) >= l.spec.Limits.Classes {
			report.refuse(place, codeLimit, tooManyClasses(late.label, l.spec.Limits.Classes, len(stores) > 1))
			return
		}
	}
	changed := false
	for _, d := range l.data {
		for _, r := range slices.Clone(d.rows.withID(late.id)) {
			changed = d.revise(r, late.label, late.weightOr(r.weight), l.columns.labelKind) || changed
		}
	}
	if changed {
		l.join.revised++
		l.judge.serving.watch.Revise(l.widest().rows.len(), l.join.now)
		l.schedule.makeDue()
	}
	report.Accepted++
}

// revise gives a row a label and a weight, and says whether that changed it. A weight of 0 takes it out.
func (d *trainingData) revise(r *row, label string, weight float64, labelKind Kind) bool {
	switch {
	case weight == 0:
		d.features.leave(d.rows.remove(r.key))
	case label == r.label() && weight == r.weight:
		return false
	default:
		for _, m := range d.members {
			m.task.restartProblems(r.class.label, label)
		}
		d.rows.relabel(r, label, weight, labelKind)
	}
	return true
}
