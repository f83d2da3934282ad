package gram

import "slices"

// layout says how a row's columns are arranged. A column that mostly holds one
// value, as a one-hot column does, is sparse: it is centred on that value, and
// a record has an entry for it only where it differs.
type layout struct {
	// Centre is taken from each row before it is narrowed. RBF does not notice;
	// Linear becomes (x − Centre)·(x′ − Centre). It is zero for other families.
	Centre []float64

	order   []int32 // the dense columns, then the sparse
	dense   int     // at least 1
	entries int     // of the fullest of four rows, which is what a group of them costs
	fullest int     // the most entries of any sampled row
}

const (
	// sampled is how many rows choose the layout.
	sampled = 31
	// sparseCost is how many times more an entry costs than a dense value.
	sparseCost = 3
)

// layouts returns one in which every column is dense, and one in which those are
// sparse that differ from their usual value in less than the given share of the rows.
func layouts(rows [][]float64, family Family, share float64) (allDense, mixed layout) {
	features, count := len(rows[0]), min(sampled, len(rows))
	allDense = layout{Centre: make([]float64, features), order: make([]int32, features), dense: features}
	for f := range allDense.order {
		allDense.order[f] = int32(f)
	}
	if family == Custom {
		return allDense, allDense
	}
	mixed.Centre = make([]float64, features)
	var sparse []int32
	column, sorted, entries := make([]float64, count), make([]float64, count), make([]int, count)
	for f := range features {
		for i := range column {
			column[i] = rows[(2*i+1)*len(rows)/(2*count)][f]
		}
		usual := 0.0
		if family == RBF || family == Linear {
			copy(sorted, column)
			slices.Sort(sorted)
			usual, allDense.Centre[f] = sorted[count/2], middle(sorted)
		}
		if shareOtherThan(usual, column) >= share {
			mixed.Centre[f], mixed.order = allDense.Centre[f], append(mixed.order, int32(f))
			continue
		}
		mixed.Centre[f], sparse = usual, append(sparse, int32(f))
		for i, v := range column {
			if v != usual {
				entries[i]++
			}
		}
	}
	slices.Sort(entries)
	mixed.entries, mixed.fullest = entries[count*4/5], entries[count-1]
	mixed.dense, mixed.order = max(len(mixed.order), 1), append(mixed.order, sparse...)
	return allDense, mixed
}

// cheapestLayout passes up a small saving, as the sample may mislead and the rows may change.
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

func shareOtherThan(usual float64, column []float64) float64 {
	others := 0
	for _, v := range column {
		if v != usual {
			others++
		}
	}
	return float64(others) / float64(len(column))
}

// middle is the centre that leaves values small: the mean, less the ends where outliers are.
func middle(sorted []float64) (mean float64) {
	inner := sorted[len(sorted)/7 : len(sorted)-len(sorted)/7]
	for _, v := range inner {
		mean += (v - inner[0]) / float64(len(inner))
	}
	return inner[0] + mean
}
