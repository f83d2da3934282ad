package model

import (
	"math"
	"slices"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// robustScaler compresses each feature about its median, and then standardises it.
type robustScaler struct {
	standardScaler
	zeros int
}

func (robustScaler) withZeros(count int) Scaler { return robustScaler{zeros: count} }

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

func (r robustScaler) Compress(s Sample) Compression {
	if s.Deviation == 0 {
		return Compression{Min: s.Min, Max: s.Max, Centre: s.Mean, Spread: 1}
	}
	space := scratch.Get[[]float64]()
	defer scratch.Put(space)
	*space = slices.AppendSeq((*space)[:0], s.Values)
	slices.Sort(*space)
	sorted := ranking{values: *space, zeros: r.zeros}
	sorted.negatives, _ = slices.BinarySearch(sorted.values, 0)
	c := Compression{Centre: sorted.quantile(0.5)}
	c.Min, c.Max = sorted.tameRange()
	c.Spread = (sorted.quantile(0.75) - sorted.quantile(0.25)) / normalQuartiles
	if c.Spread <= roundingOf(c.Centre) {
		total := float64(r.zeros) * math.Abs(c.clamp(0)-c.Centre)
		for _, v := range sorted.values {
			total += math.Abs(c.clamp(v) - c.Centre)
		}
		c.Spread = total / float64(sorted.len())
	}
	// So that no value in the range overflows when it is divided.
	c.Spread = max(c.Spread, (c.Max-c.Min)/maxValue, math.SmallestNonzeroFloat64)
	return c
}

// ranking is some values in rising order, and among them so many zeros, which are not written out.
type ranking struct {
	values           []float64
	negatives, zeros int
}

func (r ranking) len() int { return len(r.values) + r.zeros }

func (r ranking) at(rank int) float64 {
	switch {
	case rank < r.negatives:
		return r.values[rank]
	case rank < r.negatives+r.zeros:
		return 0
	}
	return r.values[rank-r.zeros]
}

func (r ranking) quantile(share float64) float64 {
	whole, part := math.Modf(share * float64(r.len()-1))
	below, above := r.at(int(whole)), r.at(min(int(whole)+1, r.len()-1))
	return below + part*(above-below)
}

func quantile(sorted []float64, share float64) float64 {
	return ranking{values: sorted}.quantile(share)
}

// tameRange returns the range of values that differ, cut short where a few lie far beyond the others.
func (r ranking) tameRange() (least, most float64) {
	n := r.len()
	if n < leastToSuspect {
		return r.at(0), r.at(n - 1)
	}
	suspects := 1 + n/rowsPerSuspect
	low, high := r.at(suspects), r.at(n-1-suspects)
	width := high - low
	if width == 0 { // as in a flag that is seldom set, whose few other values must give the scale
		distances := make([]float64, 0, 8)
		for rank := 0; r.at(rank) != low; rank++ {
			distances = append(distances, low-r.at(rank))
		}
		for rank := n - 1; r.at(rank) != low; rank-- {
			distances = append(distances, r.at(rank)-low)
		}
		slices.Sort(distances)
		width = distances[(len(distances)-1)/2]
	}
	return max(r.at(0), low-fenceWidths*width), min(r.at(n-1), high+fenceWidths*width)
}
