package sparse

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortedIsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{0, 1, 1000} {
		entries := make([]Entry, n)
		for i := range entries {
			entries[i] = Entry{random.Int64N(3)<<32 | random.Int64N(20)<<random.IntN(24), float64(i)}
		}
		want := slices.Clone(entries)
		slices.SortStableFunc(want, func(a, b Entry) int { return cmp.Compare(a.ID, b.ID) })
		if got := Sorted(entries); !slices.Equal(got, want) {
			t.Errorf("%d entries: got %v, want %v", n, got, want)
		}
	}
}
