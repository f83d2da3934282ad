package plugintest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hinge/hinge/model"
)

// Window checks a registered window on a stream of some thousands of rows, with
// a rare class, gaps in its keys, and times out of order. It must evict only
// rows that it holds, keep some, and stay within its Capacity if it has one. A
// window restored from its saved state must go on exactly as the original does,
// and damaged state must not make it panic.
func Window(t testing.TB, choice string) {
	t.Helper()
	conform(t, "window", choice, func(choice string) error {
		return checkWindow(func() (model.Window, error) { return model.NewWindow(model.Choice(choice), model.DefaultSpec().Limits) })
	})
}

func checkWindow(fresh func() (model.Window, error)) error {
	original, err := fresh()
	if err != nil {
		return err
	}
	restored, held, everHeld := original, map[uint64]bool{}, false
	for n, batch := range batches() {
		// The copy is made anew every few batches, and runs by itself in between.
		if n%5 == 0 {
			if restored, err = restore(original, fresh); err != nil {
				return fmt.Errorf("before batch %d: %w", n, err)
			}
		}
		leaving := add(original, batch)
		if err := account(held, batch, leaving); err != nil {
			return fmt.Errorf("in batch %d: %w", n, err)
		}
		if bounded, ok := original.(interface{ Capacity() int }); ok && bounded.Capacity() > 0 && len(held) > bounded.Capacity() {
			return fmt.Errorf("it holds %d rows, but its Capacity is %d", len(held), bounded.Capacity())
		}
		if !slices.Equal(leaving, add(restored, batch)) {
			return fmt.Errorf("in batch %d, a copy restored from its saved state evicts other rows than it does", n)
		}
		everHeld = everHeld || len(held) > 0
	}
	if !everHeld {
		return errors.New("it never keeps a row")
	}
	return loadDamaged(original, fresh)
}

// add wipes the slice after the call, as a Learner that reuses it would.
func add(w model.Window, batch []model.Entry) (leaving []uint64) {
	lent := slices.Clone(batch)
	defer clear(lent)
	return slices.Sorted(slices.Values(w.Add(lent)))
}

func account(held map[uint64]bool, batch []model.Entry, leaving []uint64) error {
	for _, entry := range batch {
		held[entry.Key] = true
	}
	for _, key := range leaving {
		if !held[key] {
			return fmt.Errorf("it evicts the key %d, which it does not hold", key)
		}
		delete(held, key)
	}
	return nil
}

func restore(from model.Window, fresh func() (model.Window, error)) (model.Window, error) {
	state, err := from.MarshalBinary()
	if err != nil {
		return nil, fmt.Errorf("MarshalBinary: %w", err)
	}
	w, err := fresh()
	if err != nil {
		return nil, err
	}
	if err := w.UnmarshalBinary(state); err != nil {
		return nil, fmt.Errorf("UnmarshalBinary: %w", err)
	}
	return w, nil
}

// loadDamaged allows UnmarshalBinary any answer but a panic.
func loadDamaged(from model.Window, fresh func() (model.Window, error)) error {
	state, err := from.MarshalBinary()
	if err != nil {
		return fmt.Errorf("MarshalBinary: %w", err)
	}
	for _, damaged := range [][]byte{nil, state[:len(state)/2], state[:max(0, len(state)-1)], []byte("not a window")} {
		w, err := fresh()
		if err != nil {
			return err
		}
		if err := guarded(func() error { _ = w.UnmarshalBinary(damaged); return nil }); err != nil {
			return fmt.Errorf("given damaged state: %w", err)
		}
	}
	return nil
}

// batches spans several days, at a row a minute.
func batches() [][]model.Entry {
	random := rand.New(rand.NewPCG(1, 0))
	key, clock := uint64(0), time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	all := make([][]model.Entry, 42)
	for n := range all {
		for range []int{1, 7, 0, 100, 30, 1200, 2}[n%7] {
			key, clock = key+1+random.Uint64N(2), clock.Add(time.Minute)
			entry := model.Entry{Key: key, Class: []string{"a", "b"}[random.IntN(2)], Time: clock}
			switch random.IntN(50) {
			case 0:
				entry.Class = "rare"
			case 1:
				entry.Time = clock.Add(-time.Duration(random.IntN(600)) * time.Minute)
			}
			all[n] = append(all[n], entry)
		}
	}
	all[21][0].Time = clock.AddDate(50, 0, 0)
	return all
}
