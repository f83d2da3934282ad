package model

import (
	"cmp"
	"fmt"
	"time"
)

// rowWindow is the part that decides which rows are kept. It stores them, and
// takes out those that its Window plugin gives up or that a limit has no room for.
type rowWindow struct {
	*rowStore
	policy  Window
	maxRows int
	arrived int64 // when the last rows did, or 0
}

// clockedWindow is a Window that weighs the rows' times against their arrival, and tells of those that it doubts.
type clockedWindow interface {
	elapse(sinceLastBatch uint64)
	warn(report *reporter)
}

func newRowWindow(choice Choice, limits Limits) (*rowWindow, error) {
	policy, err := NewWindow(choice, limits)
	if err != nil {
		return nil, err
	}
	return &rowWindow{rowStore: newRowStore(limits), policy: policy, maxRows: limits.WindowRows}, nil
}

// slide evicts what must leave for the newest rows, which have been admitted at a time.
// It shows left each older row that goes. A new one that goes at once is only marked.
func (w *rowWindow) slide(newest []arrival, at int64, left func(*row), report *reporter) {
	evict := func(key uint64) {
		if r := w.remove(key); r != nil && key < newest[0].key {
			left(r)
		}
	}
	entries := make([]Entry, len(newest))
	for i, a := range newest {
		entries[i] = Entry{Key: a.key, Class: a.class.label, Time: time.Unix(0, a.time)}
	}
	if clocked, ok := w.policy.(clockedWindow); ok {
		clocked.elapse(distance(cmp.Or(w.arrived, at), at))
		defer clocked.warn(report)
	}
	w.arrived = at
	for _, key := range w.policy.Add(entries) {
		evict(key)
	}
	if w.len() >= w.maxRows && capacityOf(w.policy) != w.maxRows {
		report.warnWhileItLasts("limits.window_rows", fmt.Sprintf("the window has reached limits.window_rows, which is %d, so its oldest rows leave early", w.maxRows))
	}
	for w.len() > w.maxRows {
		evict(w.rows.oldest().key)
	}
}

// shedClasses evicts the oldest rows until the rest have no more classes than the limit, and shows left each one.
// It says whether there were any.
func (w *rowWindow) shedClasses(left func(*row)) bool {
	before := w.len()
	for len(w.classes) > w.maxClasses {
		left(w.remove(w.rows.oldest().key))
	}
	return w.len() < before
}

// bytes estimates the memory that the rows take with that schema, and points of
// that width. Each pair of classes has its rows' points twice more, in float32.
func (w *rowWindow) bytes(s *schema, width int) int64 {
	point, pairs := 8*int64(width), int64(max(len(w.classes)-1, 1))
	return w.texts + s.entryBytes(w.texts)*(1+pairs) + int64(w.len())*(rowBytes+s.valueBytes()+point+pairs*(pairBytes+point))
}

// shed evicts the oldest rows until the rest fit in room, and shows left each one. It says whether there were any.
func (w *rowWindow) shed(room int64, s *schema, width int, left func(*row), report *reporter) bool {
	before := w.len()
	for w.len() > 1 && w.bytes(s, width) > room {
		left(w.remove(w.rows.oldest().key))
	}
	if w.len() < before {
		warnOfShedding(report, w.len())
	}
	return w.len() < before
}

func warnOfShedding(report *reporter, keptRows int) {
	report.warnWhileItLasts("limits.state_bytes", fmt.Sprintf("the window has reached its share of limits.state_bytes, so its oldest rows leave early; raise that limit, or shrink the window to %d rows", keptRows))
}
