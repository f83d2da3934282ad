package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"

	"github.com/hinge/hinge/model"
)

func init() {
	model.RegisterWindow("reservoir", "an even sample of every row so far", reservoirOptions{Size: 1000}, newReservoir)
}

type reservoirOptions struct {
	Size int `yaml:"size" doc:"rows in the sample"`
}

func newReservoir(o reservoirOptions, limits model.Limits) (model.Window, error) {
	if o.Size < 2 || o.Size > limits.WindowRows {
		return nil, fmt.Errorf("size must be from 2 to limits.window_rows, which is %d", limits.WindowRows)
	}
	return &reservoir{size: o.Size}, nil
}

// reservoir gives every row it has seen the same chance of being in the window.
// Its exported fields are its saved state.
type reservoir struct {
	size int
	Seen uint64
	Keys []uint64
}

// Add implements model.Window.
func (r *reservoir) Add(entries []model.Entry) (leaving []uint64) {
	for _, entry := range entries {
		r.Seen++
		if len(r.Keys) < r.size {
			r.Keys = append(r.Keys, entry.Key)
			continue
		}
		// The draw is seeded by the count, so a replay after a crash repeats it.
		key := entry.Key
		if slot := rand.New(rand.NewPCG(r.Seen, r.Seen)).Uint64N(r.Seen); slot < uint64(r.size) {
			key, r.Keys[slot] = r.Keys[slot], key
		}
		leaving = append(leaving, key)
	}
	return leaving
}

// Capacity lets a solver refuse too large a window before any row arrives.
func (r *reservoir) Capacity() int { return r.size }

// MarshalBinary implements model.Window.
func (r *reservoir) MarshalBinary() ([]byte, error) { return json.Marshal(r) }

// UnmarshalBinary implements model.Window.
func (r *reservoir) UnmarshalBinary(state []byte) error { return json.Unmarshal(state, r) }
