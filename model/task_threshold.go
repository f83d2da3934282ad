package model

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/solver"
)

// A detector's score is 1 − ΣαK/ρ: 0 on the boundary, and 1 far from every row. It flags the scores above a threshold,
// which is a quantile of those of its window. As that owes nothing to the rows being scored, a burst is not rationed.

const (
	// leastAlertRows are needed to tell what is strange. A Model of fewer flags nothing.
	leastAlertRows = 30
	// tailRows give the slope of the scores' tail, for a rate that is below one row of the window.
	tailRows = 10
	// tieRoom is above the rounding of a score, so that a row which ties with the threshold is never flagged.
	tieRoom = 1e-5
	// maxThreshold leaves room for a row that is like no other.
	maxThreshold = 1 - 1e-9
)

// windowScores are the scores that the window's rows would get, were each not in it. They live until a Model is published.
type windowScores struct {
	keys   []uint64
	scores []float64
	slop   float64 // what the solver's tolerance leaves open in a score
}

// gaugeScores gives a detector its units and its threshold.
func (m *Model) gaugeScores(rows []*row, result solver.Result, alertRate float64) {
	m.units = units{factor: 1 / result.Bias}
	w := &windowScores{make([]uint64, len(rows)), make([]float64, len(rows)), -2 * result.Tolerance / result.Bias}
	for i, r := range rows {
		w.keys[i], w.scores[i] = r.key, m.units.of(result.Margins[i]-result.Alpha[i]) // K(x, x) is 1
	}
	s := &m.summary
	s.AlertRate, s.Threshold, m.windowScores = alertRate, thresholdOf(w.scores, alertRate, w.slop), w
	top := min(max(2*s.Threshold, 0.01), 1)
	s.Margins = histogramOf(w.scores, -top/2, 1.5*top/marginBins)
}

// thresholdOf returns the score that a share of new rows would pass, if they were like those with these scores.
func thresholdOf(scores []float64, share, slop float64) float64 {
	if len(scores) < leastAlertRows {
		return math.Inf(1)
	}
	rank := min(share*float64(len(scores)+1), float64(len(scores)-1)) // from 1, among the highest
	top := highestOf(scores, max(int(rank), tailRows)+1)
	var threshold float64
	if whole, part := math.Modf(rank); rank >= 1 {
		threshold = top[int(whole)-1] + part*(top[int(whole)]-top[int(whole)-1])
	} else {
		threshold = top[0] - math.Log(rank)*(floats.Sum(top[:tailRows])/tailRows-top[tailRows])
	}
	return min(threshold+tieRoom+slop, maxThreshold)
}

// highestOf returns so many of the highest values, the highest first.
func highestOf(values []float64, n int) []float64 {
	top, floor := make([]float64, 0, 2*n), math.Inf(-1)
	trim := func() {
		slices.Sort(top)
		slices.Reverse(top)
		top = top[:n]
	}
	for _, v := range values {
		if v > floor {
			if top = append(top, v); len(top) == cap(top) {
				trim()
				floor = top[n-1]
			}
		}
	}
	trim()
	return top
}

// threshold returns that of a pool's scores, on the rows that all its serving members have.
// Without enough of those, it is the mean of the members' own.
func (p *pool) threshold(alertRate float64) float64 {
	var sum windowScores
	mean := 0.0
	for i, member := range p.serving {
		mean += member.weight * member.summary.Threshold
		own := cmp.Or(member.windowScores, new(windowScores))
		if i == 0 {
			sum.keys, sum.scores = slices.Clone(own.keys), make([]float64, len(own.keys))
		}
		sum.add(own, member.weight)
	}
	if len(sum.scores) < leastAlertRows {
		return mean
	}
	return thresholdOf(sum.scores, alertRate, sum.slop)
}

// add adds another's scores, times a weight, and keeps only the rows that both have.
func (w *windowScores) add(other *windowScores, weight float64) {
	kept := 0
	for i, j := 0, 0; i < len(w.keys) && j < len(other.keys); {
		mine, theirs := w.keys[i], other.keys[j]
		if mine == theirs {
			w.keys[kept], w.scores[kept] = mine, w.scores[i]+weight*other.scores[j]
			kept++
		}
		i, j = i+oneIf(mine <= theirs), j+oneIf(theirs <= mine)
	}
	w.keys, w.scores, w.slop = w.keys[:kept], w.scores[:kept], w.slop+weight*other.slop
}
