package cores

import (
	"slices"
	"testing"
)

func TestSplitCoversEachItemOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 1000} {
		for _, cost := range []int{0, 900, 10 * grain} {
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
