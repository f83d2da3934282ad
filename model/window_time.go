package model

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"
	"time"

	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model/internal/codec"
)

type timeOptions struct {
	Span time.Duration `yaml:"span" doc:"how far back from the newest row, by columns.time or else by arrival"`
}

func init() {
	RegisterWindow("time", "the rows of the latest span of time", timeOptions{Span: time.Hour},
		func(o timeOptions, limits Limits) (Window, error) {
			if o.Span <= 0 {
				return nil, setting.Errorf("span", "must be above 0")
			}
			return &timeWindow{span: uint64(o.Span), limit: limits.WindowRows}, nil
		})
}

// timeWindow keeps the rows that are less than a span older than its clock,
// which is the latest time that it believes.
//
// It doubts a jump ahead that would cost it many rows, unless as much time has
// really passed since the last batch, or enough rows agree. If an ordinary row
// comes first, the doubted ones count as of now. And if the clock was set
// wrongly all the same, most rows that follow are too old: once they lead by
// more than the window holds, the clock goes back to them.
type timeWindow struct {
	span  uint64
	limit int

	now     int64
	rows    stampHeap
	doubted []stamp
	// lead is by how many the rows that were too old (above 0) or doubted
	// (below 0) have lately outnumbered the ordinary ones.
	lead int

	// These last from one batch to the next call of warn.
	elapsed       uint64 // since the last batch arrived
	ahead, behind uint64 // how far off a row was that was not believed, or 0
}

const (
	// It takes half as many rows as the window holds to make it believe a jump, within these bounds.
	// More would resist a longer burst from a wrong clock, but keep stale rows for longer after a real gap.
	minWitnesses, maxWitnesses = 3, 200
	// A step of up to one part in so many of the span is always believed.
	stepsInSpan = 10
	// So is a step of less than the span that costs no more rows than this, as in a window of a few rows.
	cheapStepRows = 10
)

type stamp struct {
	time int64
	key  uint64
}

func (w *timeWindow) Add(entries []Entry) (leaving []uint64) {
	for _, e := range entries {
		before := w.now
		leaving = w.add(stamp{time: e.Time.UnixNano(), key: e.Key}, leaving)
		w.elapsed -= min(w.elapsed, distance(before, w.now))
		for len(w.rows) > 0 && (w.passed(w.rows[0].time) || len(w.rows)+len(w.doubted) > w.limit) {
			leaving = append(leaving, heap.Pop(&w.rows).(stamp).key)
		}
	}
	return leaving
}

func (w *timeWindow) add(s stamp, leaving []uint64) []uint64 {
	if len(w.rows) == 0 {
		w.now = s.time
	}
	switch {
	case w.doubts(s.time):
		w.doubted, w.lead = append(w.doubted, s), min(w.lead, 0)-1
		if -w.lead >= min(max(len(w.rows)/2, minWitnesses), maxWitnesses) {
			w.now, w.lead = slices.MinFunc(w.doubted, compareStamps).time, 0
			w.settle(w.span)
		}
		return leaving
	case w.passed(s.time):
		w.lead = max(w.lead, 0) + 1
		if w.lead < minWitnesses || w.lead <= len(w.rows) {
			w.behind = distance(s.time, w.now)
			return append(leaving, s.key)
		}
		for _, ahead := range w.rows {
			leaving = append(leaving, ahead.key)
		}
		w.rows, w.now, w.lead = w.rows[:0], s.time, 0
	}
	w.now, w.lead = max(w.now, s.time), w.lead-cmp.Compare(w.lead, 0)
	heap.Push(&w.rows, s)
	w.settle(w.span / stepsInSpan)
	return leaving
}

func (w *timeWindow) doubts(t int64) bool {
	jump := distance(w.now, t)
	if jump <= w.span/stepsInSpan || jump-w.span/stepsInSpan <= w.elapsed {
		return false
	}
	return jump >= w.span || w.rows.countUpTo(0, t-int64(w.span), cheapStepRows+1) > cheapStepRows
}

// settle takes the doubted rows in: at their own time if that is less than a step ahead, else as of now.
func (w *timeWindow) settle(step uint64) {
	for _, s := range w.doubted {
		if jump := distance(w.now, s.time); jump >= step {
			s.time, w.ahead = w.now, jump
		}
		w.now = max(w.now, s.time)
		heap.Push(&w.rows, s)
	}
	w.doubted = w.doubted[:0]
}

// distance is how far to lies after from, or 0. Two times may be further apart than an int64 can say.
func distance(from, to int64) uint64 {
	if to <= from {
		return 0
	}
	return uint64(to - from)
}

func (w *timeWindow) passed(t int64) bool { return distance(t, w.now) >= w.span }

func (w *timeWindow) elapse(sinceLastBatch uint64) { w.elapsed = sinceLastBatch }

func (w *timeWindow) warn(report *reporter) {
	inWords := func(d uint64) time.Duration { return time.Duration(min(d, 1<<62)).Round(time.Second) }
	if len(w.doubted) > 0 {
		w.ahead = distance(w.now, w.doubted[0].time)
	}
	if w.ahead > 0 {
		report.warnWhileItLasts("clock ahead", fmt.Sprintf("some rows are stamped ahead of the rest; the window keeps them, but does not move on until most rows agree; check columns.time and the producers' clocks, of which one is %v ahead", inWords(w.ahead)))
	}
	if w.behind > 0 {
		report.warnWhileItLasts("clock behind", fmt.Sprintf("some rows are stamped more than window.span before the newest, so they are not learned; check columns.time and the producers' clocks, of which one is %v behind", inWords(w.behind)))
	}
	w.ahead, w.behind = 0, 0
}

func (w *timeWindow) code(c *codec.Coder) {
	codeStamp := func(c *codec.Coder, s *stamp) {
		codec.Int(c, &s.time)
		codec.Int(c, &s.key)
	}
	codec.Int(c, &w.now)
	codec.Int(c, &w.lead)
	codec.Slice(c, (*[]stamp)(&w.rows), 2, codeStamp)
	codec.Slice(c, &w.doubted, 2, codeStamp)
	c.Check(len(w.doubted) < maxWitnesses, "count")
}

func (w *timeWindow) MarshalBinary() ([]byte, error)    { return codec.Encode(w.code), nil }
func (w *timeWindow) UnmarshalBinary(data []byte) error { return codec.Decode(data, w.code) }

func compareStamps(a, b stamp) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.key, b.key))
}

// stampHeap has the oldest stamp first.
type stampHeap []stamp

func (h stampHeap) Len() int           { return len(h) }
func (h stampHeap) Less(i, j int) bool { return compareStamps(h[i], h[j]) < 0 }
func (h stampHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *stampHeap) Push(s any)        { *h = append(*h, s.(stamp)) }

func (h *stampHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// countUpTo counts the stamps from node i down that are no later than t, and stops at most.
func (h stampHeap) countUpTo(i int, t int64, most int) int {
	if most == 0 || i >= len(h) || h[i].time > t {
		return 0
	}
	n := 1 + h.countUpTo(2*i+1, t, most-1)
	return n + h.countUpTo(2*i+2, t, most-n)
}
