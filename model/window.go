package model

import (
	"fmt"
	"time"

	"github.com/hinge/hinge/model/internal/codec"
)

// rowWindow is the part that decides which rows are kept. It stores them, and
// takes out those that its Window plugin gives up or that a limit has no room for.
type rowWindow struct {
	*rowStore
	policy  Window
	maxRows int
}

func newRowWindow(choice Choice, limits Limits) (*rowWindow, error) {
	policy, err := NewWindow(choice, limits)
	if err != nil {
		return nil, err
	}
	return &rowWindow{rowStore: newRowStore(limits), policy: policy, maxRows: limits.WindowRows}, nil
}

// slide evicts what must leave for the newest rows, which have been admitted.
// It shows left each older row that goes. A new one that goes at once is only marked.
func (w *rowWindow) slide(newest []arrival, left func(*row), report *reporter) {
	evict := func(key uint64) {
		if r := w.remove(key); r != nil && key < newest[0].key {
			left(r)
		}
	}
	entries := make([]Entry, len(newest))
	for i, a := range newest {
		entries[i] = Entry{Key: a.key, Class: a.class.label, Time: time.Unix(0, a.time)}
	}
	for _, key := range w.policy.Add(entries) {
		evict(key)
	}
	if w.len() >= w.maxRows && capacityOf(w.policy) != w.maxRows {
		report.warn(fmt.Sprintf("the window has reached limits.window_rows, which is %d, so its oldest rows leave early", w.maxRows))
	}
	for w.len() > w.maxRows {
		evict(w.rows.oldest().key)
	}
}

// refill gives all the stored rows to a policy that has seen none, and evicts what it gives up.
func (w *rowWindow) refill(report *reporter) {
	arrivals := make([]arrival, w.len())
	for i, r := range w.all() {
		arrivals[i].row = r
	}
	if len(arrivals) > 0 {
		w.slide(arrivals, func(*row) {}, report)
	}
}

// code leaves the policy's state as bytes, since it is of no use if the config names another window.
func (w *rowWindow) code(c *codec.Coder, s *schema, labelKind Kind, policyState *[]byte) {
	c.Bytes(policyState)
	codec.Int(c, &w.nextKey)
	codec.Int(c, &w.seen)
	w.codeRows(c, s, labelKind)
}
