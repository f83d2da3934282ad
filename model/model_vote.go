package model

import (
	"iter"
	"math"

	"github.com/hinge/hinge/solver"
)

// classPair is two positions among the classes, a before b.
type classPair struct{ a, b int }

// classPairs numbers the pairs of k classes: (0,1), (0,2) … (1,2) …
func classPairs(k int) iter.Seq2[int, classPair] {
	return func(yield func(int, classPair) bool) {
		for a := range k {
			for b := a + 1; b < k; b++ {
				if !yield(pairIndex(k, a, b), classPair{a, b}) {
					return
				}
			}
		}
	}
}

func pairIndex(k, a, b int) int { return a*(2*k-a-1)/2 + b - a - 1 }

// ballot is one row's decision value for each pair of k classes.
type ballot struct {
	k         int
	decisions []float64
}

// winner returns the class with the most votes, and its score. As in LIBSVM, a
// value above 0 votes for a pair's first class, any other for its second, and a
// tie goes to the earliest class. votes is space for k counts.
func (b ballot) winner(votes []int) (class int, score float64) {
	// Nearly always one class beats all others, and a knockout finds it in k steps.
	for rival := 1; rival < b.k; rival++ {
		if !(b.decisions[pairIndex(b.k, class, rival)] > 0) {
			class = rival
		}
	}
	score, _ = b.score(class)
	if score > 0 {
		return class, score
	}
	clear(votes)
	for i, pair := range classPairs(b.k) {
		voted := pair.b
		if b.decisions[i] > 0 {
			voted = pair.a
		}
		votes[voted]++
	}
	class = 0
	for c, count := range votes {
		if count > votes[class] {
			class = c
		}
	}
	score, _ = b.score(class)
	return class, score
}

// score returns a class's smallest decision value against another, and that
// rival. It is NaN if any of them is not finite.
func (b ballot) score(class int) (score float64, rival int) {
	score = math.Inf(1)
	for other := range b.k {
		var g float64
		switch {
		case other < class:
			g = 0 - b.decisions[pairIndex(b.k, other, class)] // not −g, which would print as -0
		case other > class:
			g = b.decisions[pairIndex(b.k, class, other)]
		default:
			continue
		}
		if !finite(g) {
			return math.NaN(), other
		}
		if g < score {
			score, rival = g, other
		}
	}
	return score, rival
}

// scoreAll writes each class's score, and returns the first class with the highest, or −1 if a decision value is not finite.
func (b ballot) scoreAll(scores []float64) int {
	fill(scores, math.Inf(1))
	decisions, sum := b.decisions, 0.0
	for a := range b.k - 1 {
		least, later := scores[a], scores[a+1:]
		for i, g := range decisions[:len(later)] {
			sum += g
			if g < least {
				least = g
			}
			if against := 0 - g; against < later[i] {
				later[i] = against
			}
		}
		scores[a], decisions = least, decisions[len(later):]
	}
	if !finite(sum) {
		return -1
	}
	return highest(scores, -1)
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// eachBallot decides the points, and visits each with its winner and that one's score.
func (m *Model) eachBallot(points solver.Rows, visit func(i int, b ballot, class int, score float64)) {
	k, pairs, size := len(m.summary.Classes), len(m.functions), m.chunkRows()
	decisions, votes := make([]float64, min(size, len(points))*pairs), make([]int, k)
	for lo := 0; lo < len(points); lo += size {
		chunk := points[lo:min(lo+size, len(points))]
		m.decider.Decide(decisions[:len(chunk)*pairs], chunk)
		for i := range chunk {
			b := ballot{k, decisions[i*pairs:][:pairs]}
			class, score := b.winner(votes)
			visit(lo+i, b, class, score)
		}
	}
}
