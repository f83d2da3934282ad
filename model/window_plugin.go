package model

import (
	"encoding"
	"time"

	"github.com/hinge/hinge/internal/plugin"
)

// Window decides which rows a Learner keeps. Its choices must depend only on
// the entries it was given. A checkpoint holds what MarshalBinary returns, and
// gives it to UnmarshalBinary of a new Window with the same options.
//
// A Window that knows the most rows it can hold may also have a method
// Capacity() int, so that a solver can refuse too large a window in advance.
type Window interface {
	// Add takes in a batch of rows, and returns the keys of those that must
	// now leave, which may be among the new ones. It must not keep the slice.
	Add(entries []Entry) (leaving []uint64)

	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// Entry is what a Window knows of a row.
type Entry struct {
	Key   uint64 // rises from row to row, perhaps with gaps
	Class string
	Time  time.Time // from columns.time, or else when the row arrived
}

var windows = plugin.NewRegistry[Limits, Window]("window", "count")

// RegisterWindow makes a window available to configs under name, on the terms
// of solver.RegisterKernel. If it keeps more rows than Limits.WindowRows, the
// Learner drops the oldest.
func RegisterWindow[O any](name, doc string, defaults O, build func(O, Limits) (Window, error)) {
	plugin.Register(windows, name, doc, defaults, build)
}

// NewWindow makes a registered window.
func NewWindow(choice Choice, limits Limits) (Window, error) {
	return windows.New(string(choice), limits)
}

// capacityOf returns the most rows that a window holds, or 0 if it does not say.
func capacityOf(w Window) int {
	if sized, ok := w.(interface{ Capacity() int }); ok {
		return sized.Capacity()
	}
	return 0
}

// pairCapacityOf returns the most rows that a solver will be given, or 0 if that is unknown.
func pairCapacityOf(w Window) int {
	if each, ok := w.(*perClassWindow); ok {
		return 2 * each.size
	}
	return capacityOf(w)
}
