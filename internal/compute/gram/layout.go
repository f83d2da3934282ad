package gram

import (
	"math"
	"slices"
)

// layout says how a row's columns are arranged. A column that mostly holds one
// value, as a one-hot column does, is sparse: it is centred on that value, and
// a record has an entry for it only where it differs.
type layout struct {
	// Centre is taken from each row before it is narrowed. RBF does not notice;
	// Linear becomes (x − Centre)·(x′ − Centre). It is zero for other families.
	Centre []float64

	order      []int32 // the dense columns, then the sparse
	dense      int     // at least 1
	entries    int     // the expected most among four rows, which is what a group of them costs
	maxEntries int     // the most entries of any sampled row
}

const (
	// sampleRows is how many rows choose the layout.
	sampleRows = 31
	// sparseCost is how many times more an entry costs than a dense value.
	sparseCost = 3
)

// layouts returns one in which every column is dense, and one in which those are
// sparse that differ from their usual value in less than the given fraction of the rows.
func layouts(rows [][]float64, family Family, fraction float64) (allDense, mixed layout) {
	features, count := len(rows[0]), min(sampleRows, len(rows))
	allDense = layout{Centre: make([]float64, features), order: make([]int32, features), dense: features}
	for f := range allDense.order {
		allDense.order[f] = int32(f)
	}
	if family == Custom {
		return allDense, allDense
	}
	mixed.Centre = make([]float64, features)
	var sparse []int32
	sample := make([][]float64, count)
	for i := range sample {
		sample[i] = rows[(2*i+1)*len(rows)/(2*count)]
	}
	column, sorted, entries := make([]float64, count), make([]float64, count), make([]int, count)
	for f := range features {
		for i, x := range sample {
			column[i] = x[f]
		}
		usual := 0.0
		if family == RBF || family == Linear {
			usual, allDense.Centre[f] = centres(append(sorted[:0], column...), f)
		}
		others := countOthers(usual, column)
		if float64(others) >= fraction*float64(count) {
			mixed.Centre[f], mixed.order = allDense.Centre[f], append(mixed.order, int32(f))
			continue
		}
		mixed.Centre[f], sparse = usual, append(sparse, int32(f))
		if others == 0 {
			continue
		}
		for i, v := range column {
			if v != usual {
				entries[i]++
			}
		}
	}
	slices.Sort(entries)
	mixed.entries, mixed.maxEntries = meanMaxOfFour(entries), entries[count-1]
	mixed.dense, mixed.order = max(len(mixed.order), 1), append(mixed.order, sparse...)
	return allDense, mixed
}

// cheapestLayout stays dense unless that saves a quarter, as the sample may mislead and the rows may change.
func cheapestLayout(rows [][]float64, family Family) layout {
	allDense, mixed := layouts(rows, family, 1.0/sparseCost)
	if 4*mixed.work() < 3*allDense.work() {
		return mixed
	}
	return allDense
}

// work is what a dot product costs, in dense values.
func (l *layout) work() int { return l.dense + sparseCost*l.entries }

func (l *layout) sparseColumns() int { return len(l.Centre) - l.dense }

func countOthers(usual float64, column []float64) (others int) {
	for _, v := range column {
		if v != usual {
			others++
		}
	}
	return others
}

// meanMaxOfFour returns the mean of the largest of four draws.
func meanMaxOfFour(sorted []int) int {
	mean, n := 0.0, float64(len(sorted))
	for i, v := range sorted {
		mean += float64(v) * (math.Pow(float64(i+1)/n, 4) - math.Pow(float64(i)/n, 4))
	}
	return int(math.Round(mean))
}

// centres returns the median of a column's values, which it sorts, and a centre that leaves
// them small: a trimmed mean, which outliers do not move.
func centres(values []float64, column int) (median, middle float64) {
	if countOthers(values[0], values) == 0 {
		return values[0], values[0]
	}
	slices.Sort(values)
	inner := values[len(values)/7 : len(values)-len(values)/7]
	for _, v := range inner {
		middle += (v - inner[0]) / float64(len(inner))
	}
	// Each column's centre is shifted by a small amount of its own. Otherwise equal columns, as in
	// a flat part of a picture, would round alike, and their errors would add up.
	_, fraction := math.Modf(float64(column) * float64(column) * math.Phi)
	return values[len(values)/2], inner[0] + middle + (fraction-0.5)*(inner[len(inner)-1]-inner[0])/16
}
