package model

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"
	"unique"

	"github.com/hinge/hinge/model/internal/codec"
)

// labelJoin is the part that brings late labels and their rows together. It
// holds the rows that have no label yet, and the labels that have no row.
type labelJoin struct {
	wait     time.Duration
	maxRows  int // of waiters
	maxBytes int64

	now    int64 // the latest time given; it never goes back while anything waits
	queue  queue[*waiter]
	byID   map[rowID]*waiter
	byBare map[rowID]*waiter // the rows again, by their ids without a key; nil unless a label may lack its key
	labels int               // how many of the waiters are labels
	texts  int64             // bytes of their ids, labels, texts and held cells

	held    int // how many of the rows have their cells held
	headers heldHeaders

	expired, unmatched int64 // rows and labels that waited in vain
	revised            int64 // labels that changed a row in the window
}

// waiter is a row with its guess, or else a label with its weight.
type waiter struct {
	lateLabel // of a row, only the id
	row       *row
	guess     guess

	since int64
	gone  bool
}

func (w *waiter) isGone() bool  { return w.gone }
func (w *waiter) isLabel() bool { return w.row == nil }

var errNoWait = errors.New("labels.wait is 0, so no row waits for a label; set it to how late a label may be")

var errWaitingFull = errors.New("the rows and labels that wait take their half of limits.state_bytes; raise it, or shorten labels.wait")

func newLabelJoin(labels Labels, limits Limits) *labelJoin {
	return &labelJoin{wait: labels.Wait, maxRows: limits.WaitingRows, maxBytes: newMemoryLimit(limits).forWaiting(), byID: map[rowID]*waiter{}, headers: heldHeaders{}}
}

func (j *labelJoin) waitingRows() int { return j.queue.len() - j.labels }

// bytes estimates the memory that the waiters take, if their rows have that schema.
func (j *labelJoin) bytes(s *schema) int64 {
	return j.texts + int64(j.queue.len())*waiterBytes + int64(j.waitingRows())*rowBytes + int64(j.waitingRows()-j.held)*s.valueBytes()
}

// held returns the cells that wait to be read, or nil.
func (w *waiter) held() *heldCells {
	if w.isLabel() {
		return nil
	}
	return w.row.held
}

// valueBytes is the size of a waiter's values: held, or else laid out by s.
func (w *waiter) valueBytes(s *schema) int64 {
	if held := w.held(); held != nil {
		return int64(len(held.cells) + len(held.header.Value()))
	}
	return s.valueBytes()
}

func (w *waiter) textLength() int64 {
	if w.isLabel() {
		return int64(len(w.id.text) + len(w.label))
	}
	return w.row.textLength() + w.guess.bytes()
}

// addRows returns those of the rows whose label is waiting. The others wait.
func (j *labelJoin) addRows(arrivals []arrival, s *schema, report *reporter) (joined []arrival) {
	for _, a := range arrivals {
		w := &waiter{lateLabel: lateLabel{id: a.id}, row: a.row}
		if a.guess != nil {
			w.guess = *a.guess
		}
		joined = j.meet(w, a.place, s, joined, report)
	}
	return joined
}

// addLabels returns the waiting rows that the labels are for. The other labels wait.
func (j *labelJoin) addLabels(labels iter.Seq2[int, lateLabel], s *schema, report *reporter) (joined []arrival) {
	for place, label := range labels {
		joined = j.meet(label.waiter(), place, s, joined, report)
	}
	return joined
}

// find returns what waits under an id, or nil.
func (j *labelJoin) find(id rowID) *waiter {
	switch w := j.byID[id]; {
	case w != nil || j.byBare == nil:
		return w
	case id.owner == "":
		return j.byBare[id]
	}
	return j.byID[id.bare()]
}

// meet makes w wait or, if its other half is waiting, appends the two to joined.
func (j *labelJoin) meet(w *waiter, place int, s *schema, joined []arrival, report *reporter) []arrival {
	other := j.find(w.id)
	switch {
	case other == nil && j.queue.len() >= j.maxRows:
		report.refuse(place, codeLimit, fmt.Errorf("%d rows and labels are waiting, which is limits.waiting_rows; raise it, or shorten labels.wait", j.queue.len()))
	case other == nil && j.bytes(s)+waiterBytes+rowBytes+w.valueBytes(s) > j.maxBytes:
		report.refuse(place, codeLimit, errWaitingFull)
	case other == nil:
		w.since = j.now
		j.add(w)
		report.Accepted++
	case other.isLabel() == w.isLabel():
		report.refuse(place, codeDuplicate, fmt.Errorf("the id %s is waiting already, and the first one counts", quote(w.id.String())))
	case w.isLabel():
		j.remove(other)
		joined = append(joined, other.labelled(w.lateLabel, place))
	default:
		j.remove(other)
		joined = append(joined, w.labelled(other.lateLabel, place))
	}
	return joined
}

// labelled returns a waiter's row with its label, whose weight overrides the row's own.
func (w *waiter) labelled(late lateLabel, place int) arrival {
	a := arrival{row: w.row, label: late.label, place: place}
	a.weight = late.weightOr(a.weight)
	if w.guess.class != "" || w.guess.details != nil {
		a.guess = &w.guess
	}
	return a
}

func (j *labelJoin) add(w *waiter) {
	j.queue.push(w)
	j.byID[w.id] = w
	if j.byBare != nil && !w.isLabel() && j.byBare[w.id.bare()] == nil {
		j.byBare[w.id.bare()] = w
	}
	j.count(w, 1)
}

func (j *labelJoin) remove(w *waiter) {
	w.gone = true
	j.queue.dropped()
	delete(j.byID, w.id)
	if j.byBare != nil && j.byBare[w.id.bare()] == w {
		delete(j.byBare, w.id.bare())
	}
	j.count(w, -1)
}

// relabel replaces a waiting label, which keeps its turn to expire.
func (j *labelJoin) relabel(w *waiter, late lateLabel) {
	j.count(w, -1)
	w.label, w.weight = late.label, late.weightOr(w.weight)
	j.count(w, 1)
}

// forget removes the rows and labels whose id matches, and counts them.
func (j *labelJoin) forget(matches func(rowID) bool) (removed int) {
	for _, w := range slices.Clone(j.queue.all()) {
		if matches(w.id) {
			j.remove(w)
			removed++
		}
	}
	return removed
}

// count takes note of a waiter that comes (sign +1) or goes (−1).
func (j *labelJoin) count(w *waiter, sign int) {
	j.texts += int64(sign) * w.textLength()
	if w.isLabel() {
		j.labels += sign
	} else if w.row.held != nil {
		j.held += sign
		j.texts += j.headers.count(w.row.held, sign)
	}
}

// expire moves the clock to at, and gives up on what has waited too long.
func (j *labelJoin) expire(at time.Time, report *reporter) {
	if now := nanoseconds(at); now > j.now || j.queue.len() == 0 {
		j.now = now
	}
	var cause error // a Refusal keeps only the first
	for j.queue.len() > 0 {
		w := j.queue.oldest()
		if uint64(j.now-w.since) <= uint64(j.wait) {
			return
		}
		j.remove(w)
		if !w.isLabel() {
			j.expired++
			continue
		}
		j.unmatched++
		report.Unmatched = append(report.Unmatched, UnmatchedLabel{ID: w.id.String(), Key: w.id.owner, Since: time.Unix(0, w.since)})
		if cause == nil {
			cause = fmt.Errorf("no unlabelled row with the id %s was scored within labels.wait, which is %v, of its label", quote(w.id.String()), j.wait)
		}
		report.refuse(noPlace, codeUnmatched, cause)
	}
}

// move lays the waiting rows out by another schema.
func (j *labelJoin) move(to relayout) {
	for _, w := range j.queue.all() {
		if !w.isLabel() && w.row.held == nil {
			w.row.move(to)
		}
	}
}

// regroup keeps what the members said of the waiting rows, as judge.regroup keeps their records.
func (j *labelJoin) regroup(sources []int) {
	for _, w := range j.queue.all() {
		for g := range w.guess.each {
			j.count(w, -1)
			g.regroup(sources)
			j.count(w, 1)
		}
	}
}

// forgetLabels drops the last label that each waiting row of a regression has for its baseline.
func (j *labelJoin) forgetLabels() {
	for _, w := range j.queue.all() {
		for g := range w.guess.each {
			if g.details != nil && g.estimates != nil {
				g.estimates.last = math.NaN()
			}
		}
	}
}

// forgetScores drops the scores that spoke of another positive class.
func (j *labelJoin) forgetScores() {
	for _, w := range j.queue.all() {
		for g := range w.guess.each {
			g.score = math.NaN()
		}
	}
}

// code takes the schema and the kind of label that the columns have, which may be none, and the number of members.
func (j *labelJoin) code(c *codec.Coder, s *schema, labelKind Kind, members int) {
	codeInts(c, &j.expired, &j.unmatched, &j.revised)
	j.codeWaiters(c, s, labelKind, members)
}

func (j *labelJoin) codeWaiters(c *codec.Coder, s *schema, labelKind Kind, members int) {
	codec.Int(c, &j.now)
	waiters, headers := j.queue.all(), headerTable{numbers: map[unique.Handle[string]]int{}}
	codec.Slice(c, &waiters, 14, func(c *codec.Coder, at **waiter) {
		if c.Reading() {
			*at = new(waiter)
		}
		w := *at
		w.id.code(c)
		w.id.codeOwner(c)
		codec.Int(c, &w.since)
		if codeOptional(c, &w.row) {
			layout := s
			if c.Version() != 1 && codeOptional(c, &w.row.held) {
				headers.code(c, w.row.held)
				layout = noInputs
			}
			w.row.code(c, layout)
			w.guess.codeWaiting(c, members)
		} else {
			codeClass(c, &w.label)
			c.Float(&w.weight)
			c.Check(isLabel(w.label, labelKind), "label")
		}
		if c.Reading() && c.Check(j.byID[w.id] == nil, "id") {
			j.add(w)
		}
	})
}
