package model

import (
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
)

// keptOfOtherClass rows are enough to say where a class lies, and too few to outweigh a window.
const keptOfOtherClass = 10

// twoClassWindow is the Window of a shared Model. Beyond the rows that the user's keeps, it keeps the last few of the two latest classes.
//
// A partition may have only a few keys, all healthy. Without a second class its Model would stay as it was, while their rows drift away.
type twoClassWindow struct {
	Window
	latest [2]classTail // the newest row's class first
	spared []uint64     // the rows that only those keep
}

// classTail has the keys of a class's last rows.
type classTail struct {
	class string
	keys  []uint64
}

func (w *twoClassWindow) Add(entries []Entry) (leaving []uint64) {
	for _, e := range entries {
		tail := &w.latest[0]
		if e.Class != tail.class {
			if w.latest[0], w.latest[1] = w.latest[1], w.latest[0]; e.Class != tail.class {
				*tail = classTail{class: e.Class}
			}
		}
		if tail.keys = append(tail.keys, e.Key); len(tail.keys) > keptOfOtherClass {
			tail.keys = slices.Delete(tail.keys, 0, 1)
		}
	}
	given := slices.Concat(w.spared, w.Window.Add(entries))
	w.spared = w.spared[:0]
	for _, key := range given {
		if slices.Contains(w.latest[0].keys, key) || slices.Contains(w.latest[1].keys, key) {
			w.spared = append(w.spared, key)
		} else {
			leaving = append(leaving, key)
		}
	}
	return leaving
}

// Capacity is that of the user's, which is what each key has.
func (w *twoClassWindow) Capacity() int { return capacityOf(w.Window) }

func (w *twoClassWindow) elapse(sinceLastBatch uint64) {
	if clocked, ok := w.Window.(clockedWindow); ok {
		clocked.elapse(sinceLastBatch)
	}
}

func (w *twoClassWindow) warn(report *reporter) {
	if clocked, ok := w.Window.(clockedWindow); ok {
		clocked.warn(report)
	}
}

func (w *twoClassWindow) code(c *codec.Coder, inner *[]byte) {
	c.Bytes(inner)
	for i := range w.latest {
		codec.String(c, &w.latest[i].class)
		codec.Slice(c, &w.latest[i].keys, 1, codec.Int)
	}
	codec.Slice(c, &w.spared, 1, codec.Int)
}

func (w *twoClassWindow) MarshalBinary() ([]byte, error) {
	inner, err := w.Window.MarshalBinary()
	return codec.Encode(func(c *codec.Coder) { w.code(c, &inner) }), err
}

func (w *twoClassWindow) UnmarshalBinary(data []byte) error {
	var inner []byte
	if err := codec.Decode(data, func(c *codec.Coder) { w.code(c, &inner) }); err != nil {
		return err
	}
	return w.Window.UnmarshalBinary(inner)
}
