package model

import (
	"cmp"
	"container/heap"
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
// It doubts a time more than a span ahead until a few rows in a run agree. If
// an ordinary row comes first, the doubted ones count as of now. And if the
// clock was set wrongly all the same, the rows that follow are all too old:
// once they outnumber the window's, the clock goes back to them.
type timeWindow struct {
	span  uint64
	limit int

	now     int64
	rows    stampHeap
	doubted []stamp
	tooOld  int // rows in a run
}

// witnesses is how many rows in a run it takes to move the clock by more than a span.
const witnesses = 3

type stamp struct {
	time int64
	key  uint64
}

func (w *timeWindow) Add(entries []Entry) (leaving []uint64) {
	for _, e := range entries {
		leaving = w.add(stamp{time: e.Time.UnixNano(), key: e.Key}, leaving)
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
	if w.farAhead(s.time) {
		w.doubted, w.tooOld = append(w.doubted, s), 0
		if len(w.doubted) == witnesses {
			w.now = slices.MinFunc(w.doubted, compareStamps).time
			w.settle()
		}
		return leaving
	}
	if w.passed(s.time) {
		w.tooOld++
		if w.tooOld < witnesses || w.tooOld <= len(w.rows) {
			return append(leaving, s.key)
		}
		for _, ahead := range w.rows {
			leaving = append(leaving, ahead.key)
		}
		w.rows, w.now = w.rows[:0], s.time
	}
	w.now, w.tooOld = max(w.now, s.time), 0
	heap.Push(&w.rows, s)
	w.settle()
	return leaving
}

// settle takes the doubted rows in: at their own time if that is now credible, else as of now.
func (w *timeWindow) settle() {
	for _, s := range w.doubted {
		if w.farAhead(s.time) {
			s.time = w.now
		}
		w.now = max(w.now, s.time)
		heap.Push(&w.rows, s)
	}
	w.doubted = w.doubted[:0]
}

// These subtract without sign, since two times may be further apart than an int64 can say.
func (w *timeWindow) passed(t int64) bool   { return t < w.now && uint64(w.now-t) >= w.span }
func (w *timeWindow) farAhead(t int64) bool { return t > w.now && uint64(t-w.now) >= w.span }

func (w *timeWindow) code(c *codec.Coder) {
	codeStamp := func(c *codec.Coder, s *stamp) {
		codec.Int(c, &s.time)
		codec.Int(c, &s.key)
	}
	codec.Int(c, &w.now)
	codec.Int(c, &w.tooOld)
	codec.Slice(c, (*[]stamp)(&w.rows), 2, codeStamp)
	codec.Slice(c, &w.doubted, 2, codeStamp)
	c.Check(len(w.doubted) < witnesses, "count")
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
