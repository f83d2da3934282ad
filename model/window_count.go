package model

import (
	"maps"
	"slices"

	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model/internal/codec"
)

type sizeOptions struct {
	Size int `yaml:"size" doc:"how many rows"`
}

func init() {
	register := func(name, doc string, size, least int, build func(size int) Window) {
		RegisterWindow(name, doc, sizeOptions{Size: size}, func(o sizeOptions, limits Limits) (Window, error) {
			if o.Size < least {
				return nil, setting.Errorf("size", "must be at least %d, not %d", least, o.Size)
			}
			if o.Size > limits.WindowRows {
				return nil, setting.Errorf("size", "%d is more than limits.window_rows, which is %d", o.Size, limits.WindowRows)
			}
			return build(o.Size), nil
		})
	}
	register("count", "the newest rows", 1000, 2,
		func(size int) Window { return &countWindow{size: size} })
	register("tumbling", "fills up to its size, then starts again from empty", 1000, 2,
		func(size int) Window { return &tumblingWindow{countWindow{size: size}} })
	register("per_class", "the newest rows of each class, so that rare classes survive", 500, 1,
		func(size int) Window { return &perClassWindow{size: size, keys: map[string][]uint64{}} })
}

type countWindow struct {
	size int
	keys keyRuns
}

func (w *countWindow) Add(entries []Entry) (leaving []uint64) {
	for _, e := range entries {
		w.keys.push(e.Key)
	}
	return w.keys.pop(nil, max(w.keys.len-w.size, 0))
}

func (w *countWindow) Capacity() int                     { return w.size }
func (w *countWindow) code(c *codec.Coder)               { w.keys.code(c) }
func (w *countWindow) MarshalBinary() ([]byte, error)    { return codec.Encode(w.code), nil }
func (w *countWindow) UnmarshalBinary(data []byte) error { return codec.Decode(data, w.code) }

type tumblingWindow struct{ countWindow }

func (w *tumblingWindow) Add(entries []Entry) (leaving []uint64) {
	for _, e := range entries {
		if w.keys.len >= w.size {
			leaving = w.keys.pop(leaving, w.keys.len)
		}
		w.keys.push(e.Key)
	}
	return leaving
}

type perClassWindow struct {
	size int
	keys map[string][]uint64
}

func (w *perClassWindow) Add(entries []Entry) (leaving []uint64) {
	for _, e := range entries {
		keys := w.keys[e.Class]
		keys = append(keys, e.Key)
		if len(keys) > w.size {
			leaving, keys = append(leaving, keys[0]), keys[1:]
		}
		w.keys[e.Class] = keys
	}
	return leaving
}

func (w *perClassWindow) code(c *codec.Coder) {
	classes := slices.Sorted(maps.Keys(w.keys))
	codec.Slice(c, &classes, 2, func(c *codec.Coder, class *string) {
		codec.String(c, class)
		keys := w.keys[*class]
		codec.Slice(c, &keys, 1, codec.Int)
		w.keys[*class] = keys
	})
}

func (w *perClassWindow) MarshalBinary() ([]byte, error)    { return codec.Encode(w.code), nil }
func (w *perClassWindow) UnmarshalBinary(data []byte) error { return codec.Decode(data, w.code) }
