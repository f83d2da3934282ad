package cores

import (
	"slices"
	"testing"
	"time"
)

func TestSplitCoversEachItemOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 1000} {
		for _, cost := range []int{0, 900, 10 * minWork} {
			for workers := range 5 {
				visits := make([]int, n)
				Split(n, cost, workers, func(from, to int) {
					for i := from; i < to; i++ {
						visits[i]++
					}
				})
				if !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
					t.Errorf("%d items of cost %d on %d workers were visited %v times", n, cost, workers, visits)
				}
			}
		}
	}
}

func TestBackgroundLeavesACoreWhileOneIsWanted(t *testing.T) {
	spareUntil.Store(int64(time.Since(started) + time.Hour))
	if got, want := Background(), max(1, Count()-1); got != want {
		t.Errorf("%d cores while requests arrive; want %d", got, want)
	}
	spareUntil.Store(0)
	if Background() != Count() {
		t.Errorf("%d cores afterwards; want %d", Background(), Count())
	}
	Spare()
	if spareUntil.Load() < int64(spareFor) {
		t.Error("Spare reserved nothing")
	}
}
