package gram

import "slices"

// layout says how a row's columns are arranged. A column that mostly holds one
// value, as a one-hot column does, is sparse: it is centred on that value, and
// a record has an entry for it only where it differs.
type layout struct {
	// Centre is taken from each row before it is narrowed. RBF does not notice;
	// Linear becomes (x − Centre)·(x′ − Centre). It is zero for other families.
	Centre []float64

	order   []int32 // the dense columns, then the sparse; nil if all are dense
	dense   int     // at least 1
	entries float64 // of a sampled row, on average
}

const (
	// sampled is how many rows choose the layout.
	sampled = 31
	// sparseCost is how many times more an entry costs than a dense value.
	sparseCost = 3
)

func newLayout(rows [][]float64, family Family) layout {
	features, count := len(rows[0]), min(sampled, len(rows))
	allDense := layout{Centre: make([]float64, features), dense: features}
	if family == Custom {
		return allDense
	}
	mixed := layout{Centre: make([]float64, features)}
	var sparse []int32
	column := make([]float64, count)
	for f := range features {
		for i := range column {
			column[i] = rows[(2*i+1)*len(rows)/(2*count)][f]
		}
		usual := 0.0
		if family == RBF || family == Linear {
			slices.Sort(column)
			usual, allDense.Centre[f] = column[count/2], middle(column)
		}
		if share := shareOtherThan(usual, column); share*sparseCost < 1 {
			mixed.Centre[f], mixed.entries, sparse = usual, mixed.entries+share, append(sparse, int32(f))
		} else {
			mixed.Centre[f], mixed.order = allDense.Centre[f], append(mixed.order, int32(f))
		}
	}
	mixed.dense, mixed.order = max(len(mixed.order), 1), append(mixed.order, sparse...)
	// Sparse columns make rows slower to lay out, so a small saving is not worth it.
	if 4*mixed.work() < 3*allDense.work() {
		return mixed
	}
	return allDense
}

// work is what a dot product costs, in dense values.
func (l *layout) work() float64 { return float64(l.dense) + sparseCost*l.entries }

func (l *layout) sparseColumns() int { return max(0, len(l.order)-l.dense) }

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
