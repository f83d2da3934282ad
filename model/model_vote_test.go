package model

import (
	"fmt"
	"slices"
	"testing"
)

func TestVotingIsLIBSVMs(t *testing.T) {
	r := newClouds(1)
	for range 3000 {
		k := 2 + r.IntN(5)
		votes, least := make([]int, k), slices.Repeat([]float64{9}, k)
		var decisions []float64
		for a := range k {
			for b := a + 1; b < k; b++ {
				g := float64(r.IntN(5) - 2)
				decisions, least[a], least[b] = append(decisions, g), min(least[a], g), min(least[b], -g)
				votes[map[bool]int{true: a, false: b}[g > 0]]++
			}
		}
		want := slices.Index(votes, slices.Max(votes))
		class, score := ballot{k, decisions}.winner(make([]int, k))
		if class != want || score != least[want] {
			t.Fatalf("%v: class %d with %v, want %d with %v", fmt.Sprint(decisions), class, score, want, least[want])
		}
	}
}
