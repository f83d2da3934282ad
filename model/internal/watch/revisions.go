package watch

import (
	"fmt"

	"github.com/hinge/hinge/model/internal/codec"
)

// revisedShare of the window, and at least leastOwn rows, is more than corrections usually are.
const revisedShare = 0.25

// revisions follows the labels that replace others. No prediction tests those, so wrong ones would change the model unseen.
type revisions struct {
	count  float64 // which fades as the window slides
	window int
	since  int64
	last   Finding // of the latest time that they were many; no Code with none
}

// Revise takes note of a label that replaced another, in a window of so many rows.
func (w *Watch) Revise(windowRows int, at int64) {
	r := &w.revisions
	if r.count < 1 {
		r.since = at
	}
	r.count, r.window = r.count+1, max(windowRows, 1)
	if r.count < max(revisedShare*float64(r.window), leastOwn) {
		return
	}
	if r.last.Code == "" || r.last.Since != r.since {
		r.last = Finding{Code: "labels_revised", Since: r.since}
	}
	r.last.Text = fmt.Sprintf("about %.0f labels were replaced, in a window of %d rows", r.count, r.window)
	r.last.Noticed, r.last.Until = at, at
}

// slide takes note of a new row.
func (r *revisions) slide() {
	if r.count > 0 {
		r.count -= r.count / float64(r.window)
	}
}

func (r *revisions) code(c *codec.Coder) {
	c.Float(&r.count)
	codec.Int(c, &r.window)
	codec.Int(c, &r.since)
	codeFinding(c, &r.last)
	c.Check(r.count == 0 || r.count > 0 && r.window > 0, "count of revisions")
}
