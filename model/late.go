package model

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// waitingRoom holds rows that have no label yet, and labels that have no row.
type waitingRoom struct {
	now    int64 // the latest time given; it never goes back
	queue  queue[*waiter]
	byID   map[rowID]*waiter
	labels int // how many of the waiters are labels
}

// waiter is a row with its guess, or else a label with its weight.
type waiter struct {
	id    rowID
	since int64
	gone  bool

	row   *row
	guess guess

	label  string
	weight float64 // noWeight if it brought none
}

const noWeight = -1

func (w *waiter) isGone() bool { return w.gone }

func (room *waitingRoom) add(w *waiter) {
	room.queue.push(w)
	if room.byID[w.id] = w; w.row == nil {
		room.labels++
	}
}

func (room *waitingRoom) remove(w *waiter) {
	w.gone = true
	room.queue.dropped()
	if delete(room.byID, w.id); w.row == nil {
		room.labels--
	}
}

var errNoWait = errors.New("labels.wait is 0, so no row waits for a label; set it to how late a label may be")

// Await predicts rows that have an id but no label, and keeps them for
// labels.wait. Each is learned once its label has come, before or after it, and
// Metrics judges the prediction made now. If labels.wait is 0, it does nothing.
func (l *Learner) Await(rows Rows, at time.Time) Report {
	var report reporter
	if l.spec.Labels.Wait == 0 {
		return report.Report
	}
	l.expire(at, &report)
	batch, ok := l.open(rows, false, at, &report)
	if !ok {
		return l.finish(&report)
	}
	guesses := l.guess(rows, 0)
	var read, joined []arrival
	for i, r := range batch.read(func(int) bool { return true }) {
		read = append(read, arrival{row: r, guess: guesses.at(i), place: i})
	}
	if len(read) > 0 {
		l.adopt(batch, read)
	}
	for _, a := range read {
		w := &waiter{id: a.id, row: a.row}
		if a.guess != nil {
			w.guess = *a.guess
		}
		joined = l.meet(w, a.place, joined, &report)
	}
	l.admit(joined, &report)
	return l.finish(&report)
}

// Label takes a batch with the id and label columns, and perhaps the weight
// column, which then overrides the rows' own. The first label for an id wins.
func (l *Learner) Label(rows Rows, at time.Time) Report {
	var report reporter
	l.expire(at, &report)
	columns := l.spec.Columns
	_, errLabel := rows.role("label", columns.Label, true)
	ids, errID := rows.role("id", columns.ID, true)
	weights, errWeight := rows.role("weight", columns.Weight, false)
	if l.spec.Labels.Wait == 0 {
		report.refuseAll(rows, codeUnmatched, errNoWait)
		return l.finish(&report)
	}
	if err := cmp.Or(errLabel, errID, errWeight); err != nil {
		report.refuseAll(rows, codeColumns, err)
		return l.finish(&report)
	}
	labels, kind := l.readLabels(rows, &report)
	var joined []arrival
	for i, label := range labels {
		if label == "" {
			continue
		}
		w, code, err := waitingLabel(label, ids, weights, i)
		if err != nil {
			report.refuse(i, code, err)
			continue
		}
		l.labelKind = kind
		joined = l.meet(w, i, joined, &report)
	}
	l.admit(joined, &report)
	return l.finish(&report)
}

func waitingLabel(label string, ids, weights *Column, place int) (w *waiter, code string, err error) {
	w = &waiter{label: strings.Clone(label), weight: noWeight}
	if w.id, err = ids.id(place); err != nil || weights == nil {
		return w, codeID, err
	}
	w.weight, err = weights.weight(place)
	return w, codeWeight, err
}

// meet makes w wait or, if its other half is waiting, appends the two to joined.
func (l *Learner) meet(w *waiter, place int, joined []arrival, report *reporter) []arrival {
	room := &l.waiting
	other := room.byID[w.id]
	switch {
	case other == nil && room.queue.len() >= l.spec.Limits.WaitingRows:
		report.refuse(place, codeLimit, fmt.Errorf("%d rows and labels are waiting, which is limits.waiting_rows; raise it, or shorten labels.wait", room.queue.len()))
		return joined
	case other == nil:
		w.since = room.now
		room.add(w)
		report.Accepted++
		return joined
	case (other.row == nil) == (w.row == nil):
		report.refuse(place, codeDuplicate, fmt.Errorf("the id %s is waiting already, and the first one counts", quote(w.id.String())))
		return joined
	}
	room.remove(other)
	features, label := w, other
	if w.row == nil {
		features, label = other, w
	}
	a := arrival{row: features.row, label: label.label, place: place}
	if label.weight != noWeight {
		a.weight = label.weight
	}
	if features.guess.class != "" {
		a.guess = &features.guess
	}
	if a.key, l.nextKey = l.nextKey, l.nextKey+1; a.weight == 0 {
		return joined
	}
	return append(joined, a)
}

// Expire gives up on the rows and labels that have waited longer than
// labels.wait by the given time. Await and Label do so too.
func (l *Learner) Expire(at time.Time) Report {
	var report reporter
	l.expire(at, &report)
	return l.finish(&report)
}

func (l *Learner) expire(at time.Time, report *reporter) {
	room, wait := &l.waiting, l.spec.Labels.Wait
	if now := nanoseconds(at); now > room.now || room.queue.len() == 0 {
		room.now = now
	}
	for room.queue.len() > 0 {
		w := room.queue.items[0]
		if uint64(room.now-w.since) <= uint64(wait) {
			return
		}
		if room.remove(w); w.row != nil {
			l.totals.expired++
			continue
		}
		l.totals.unmatched++
		report.refuse(noPlace, codeUnmatched, fmt.Errorf("no unlabelled row with the id %s was scored within labels.wait, which is %v, of its label", quote(w.id.String()), wait))
	}
}
