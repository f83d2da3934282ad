package model

import (
	"math"
	"slices"

	"github.com/hinge/hinge/internal/compute/scratch"
)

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
	return regionOf(m.values[vector], m.slop())
}

func regionOf(margin, slop float64) Region {
	return OnMargin + Region(oneIf(margin < 1-slop)+oneIf(margin <= slop)+oneIf(margin < -slop))
}

func (m pairMargins) slack(vector int) float64 {
	if m.values == nil {
		return math.NaN()
	}
	return max(1-m.values[vector], 0)
}

// region returns that of a term of a function.
func (m *Model) region(function, term int) Region {
	switch region := m.margins[function].region(term); {
	case m.classifies() || region == UnknownRegion:
		return region
	case region == OnMargin:
		return OnBoundary
	}
	return Outside
}

// VectorsByRegion counts each support vector once, in the region of its smallest
// margin against another class. Of a pool it counts those of the member of most weight.
func (m *Model) VectorsByRegion() map[Region]int {
	m = m.Member("")
	worst := make([]Region, len(m.vectors))
	for i, f := range m.functions {
		for j, vector := range f.Vectors {
			worst[vector] = max(worst[vector], m.region(i, j))
		}
	}
	counts := map[Region]int{}
	for _, region := range worst {
		counts[region]++
	}
	return counts
}

// The bins of Summary.Margins.
const (
	marginsFrom  = -2
	marginsWidth = 0.25
	marginBins   = 24
)

// binMargins returns the bin of each margin. Adding slop puts those on the margin into the bin that starts at 1.
func binMargins(space []uint8, margins []float64, slop float64) []uint8 {
	bins, shift := scratch.Resized(space, len(margins)), slop-marginsFrom
	for i, margin := range margins {
		bins[i] = uint8(min(max(int((margin+shift)/marginsWidth), 0), marginBins-1))
	}
	return bins
}

// marginCounts counts each row once, by its smallest margin in any pair. It returns nil if the solver gives no margins.
func marginCounts(pairs []*pair, classes []*class) []int {
	if slices.ContainsFunc(pairs, func(p *pair) bool { return p.bins == nil }) {
		return nil
	}
	bins := pairs[0].bins
	if len(pairs) > 1 {
		bins = lowestBins(pairs, classes)
	}
	// Neighbours often share a bin, and would wait for each other on one counter.
	var lanes [4][marginBins]int32
	for i, bin := range bins {
		lanes[i&3][bin]++
	}
	counts := make([]int, marginBins)
	for bin := range counts {
		counts[bin] = int(lanes[0][bin] + lanes[1][bin] + lanes[2][bin] + lanes[3][bin])
	}
	return counts
}

// lowestBins returns each row's lowest bin in any pair, by class and then by key.
func lowestBins(pairs []*pair, classes []*class) []uint8 {
	starts := make([]int, len(classes)+1)
	for k, c := range classes {
		starts[k+1] = starts[k] + c.rows.len()
	}
	lowest := slices.Repeat([]uint8{marginBins - 1}, starts[len(classes)])
	for i, at := range classPairs(len(classes)) {
		// A pair holds all the rows of its two classes, merged by key.
		p, nextA, nextB := pairs[i], starts[at.a], starts[at.b]
		for j, bin := range p.bins {
			inB := oneIf(p.y[j] < 0) // as good as random, so not worth a branch
			row := nextA + inB*(nextB-nextA)
			lowest[row] = min(lowest[row], bin)
			nextA, nextB = nextA+1-inB, nextB+inB
		}
	}
	return lowest
}
