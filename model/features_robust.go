package model

import (
	"math"
	"slices"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// robustScaler compresses each feature about its median, and then standardises it.
type robustScaler struct{ standardScaler }

const (
	// normalQuartiles is the interquartile range of a normal distribution, in deviations.
	normalQuartiles = 1.35
	// At each end, one value and one more in every rowsPerSuspect may be wild.
	// Fewer than leastToSuspect values do not show what is ordinary.
	rowsPerSuspect, leastToSuspect = 200, 10
	// The range goes at most this many times the width of the other values beyond them.
	// That keeps a rare extreme apart from the rest, but without the size to set the scale.
	fenceWidths = 2
)

func (robustScaler) Compress(s Sample) Compression {
	if s.Deviation == 0 {
		return Compression{Min: s.Min, Max: s.Max, Centre: s.Mean, Spread: 1}
	}
	space := scratch.Get[[]float64]()
	defer scratch.Put(space)
	sorted := slices.AppendSeq((*space)[:0], s.Values)
	slices.Sort(sorted)
	*space = sorted
	c := Compression{Centre: quantile(sorted, 0.5)}
	c.Min, c.Max = tameRange(sorted)
	c.Spread = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / normalQuartiles
	if c.Spread <= roundingOf(c.Centre) {
		total := 0.0
		for _, v := range sorted {
			total += math.Abs(c.clamp(v) - c.Centre)
		}
		c.Spread = total / float64(len(sorted))
	}
	// So that no value in the range overflows when it is divided.
	c.Spread = max(c.Spread, (c.Max-c.Min)/maxValue, math.SmallestNonzeroFloat64)
	return c
}

func quantile(sorted []float64, share float64) float64 {
	whole, part := math.Modf(share * float64(len(sorted)-1))
	below, above := sorted[int(whole)], sorted[min(int(whole)+1, len(sorted)-1)]
	return below + part*(above-below)
}

// tameRange returns the range of values that differ, cut short where a few lie far beyond the others.
func tameRange(sorted []float64) (least, most float64) {
	n := len(sorted)
	if n < leastToSuspect {
		return sorted[0], sorted[n-1]
	}
	suspects := 1 + n/rowsPerSuspect
	low, high := sorted[suspects], sorted[n-1-suspects]
	width := high - low
	if width == 0 { // as in a flag that is seldom set, whose few other values must give the scale
		var distances []float64
		for _, v := range slices.Concat(sorted[:suspects], sorted[n-suspects:]) {
			if v != low {
				distances = append(distances, math.Abs(v-low))
			}
		}
		slices.Sort(distances)
		width = distances[(len(distances)-1)/2]
	}
	return max(sorted[0], low-fenceWidths*width), min(sorted[n-1], high+fenceWidths*width)
}
