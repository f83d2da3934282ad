package model

import "math"

// pairMargins holds y·g(x) for each of a pair's support vectors, or nothing if that is unknown.
type pairMargins struct {
	values    []float64
	tolerance float64 // may be NaN
}

// slop is how near a margin must be to 1 or 0 to count as on it.
func (m pairMargins) slop() float64 {
	if m.tolerance > 0 {
		return min(m.tolerance, 0.25)
	}
	return 0
}

func (m pairMargins) region(vector int) Region {
	if m.values == nil {
		return UnknownRegion
	}
	margin, slop := m.values[vector], m.slop()
	return OnMargin + Region(oneIf(margin < 1-slop)+oneIf(margin <= slop)+oneIf(margin < -slop))
}

func (m pairMargins) slack(vector int) float64 {
	if m.values == nil {
		return math.NaN()
	}
	return max(1-m.values[vector], 0)
}

// The bins of Summary.Margins.
const (
	marginsFrom  = -2
	marginsWidth = 0.25
	marginBins   = 24
)

// countMargins bins the margins. Adding slop puts those on the margin into the bin that starts at 1.
func countMargins(margins []float64, slop float64) []int {
	// Neighbours often share a bin, and would wait for each other on one counter.
	var lanes [4][marginBins]int32
	for i, margin := range margins {
		lanes[i&3][min(max(int((margin+slop-marginsFrom)/marginsWidth), 0), marginBins-1)]++
	}
	counts := make([]int, marginBins)
	for bin := range counts {
		counts[bin] = int(lanes[0][bin] + lanes[1][bin] + lanes[2][bin] + lanes[3][bin])
	}
	return counts
}
