package model

import (
	"math"
	"slices"
)

// A detector must notice what its window never had. A scaler mutes a constant column, and
// a new category has no feature, which puts it nearer to the rest than any known one.

// A constant column's first change counts as one deviation if it is this share of its value, or of 1 if that is less.
// That is well above what float32 rounds away.
const leastChange = 1e-4

// heedStrange gives a new transform of the rows, which nobody else has yet, factors that show those things.
func (t *transform) heedStrange(rows []*row, extents []extent) {
	for j, e := range extents {
		if t.scalings[j].Factor == 0 && e.count > 0 {
			t.scalings[j].Factor = 1 / (leastChange * max(math.Abs(t.means[j]), 1))
		}
	}
	if t.hasSparseLists() {
		t.lists.heedStrange()
	}
	if t.width == t.numbers {
		return
	}
	// A value that a share p of the rows have lies 1/√(Kp) from the rest, among K values. So the column varies as much as a number does.
	t.weights, t.novelty = slices.Repeat([]float64{1}, t.width), make([]float64, t.categories)
	for i := range t.vocabularies {
		v := &t.vocabularies[i]
		k, least := float64(max(len(v.values), 1)), max(shareOfNewValues(rows, i), v.unseen)
		for j := v.at; j < v.at+len(v.values); j++ {
			t.weights[j] = 1 / math.Sqrt(k*max(t.means[j], least))
		}
		t.novelty[i] = 1 / (k * least)
	}
	t.identity, t.variance = false, t.sparseVariance()
	for j := range t.width {
		t.variance += t.varianceOf(j)
	}
}

// shareOfNewValues returns the share of the newer half of the rows whose text the older half lacks, and at least one row's.
// Where new values are common, as in a column of dates, none is strange.
func shareOfNewValues(rows []*row, text int) float64 {
	older, newer := rows[:len(rows)/2], rows[len(rows)/2:]
	known, _ := countValues(older, text)
	fresh := 0
	for _, r := range newer {
		fresh += oneIf(r.texts[text] != "" && known[r.texts[text]] == 0)
	}
	return max(float64(fresh), 0.5) / float64(len(newer))
}

// novelSquares returns how much further from every vector, squared, a row lies for its texts that have no feature.
func (t *transform) novelSquares(textOf func(input int) string) (squares float64) {
	for i := 0; t.novelty != nil && i < len(t.inputs); i++ {
		if in := &t.inputs[i]; in.kind == Text && !t.leavesOut(i) {
			if text := textOf(i); text != "" {
				if _, known := t.vocabularies[in.at].index[text]; !known {
					squares += t.novelty[in.at]
				}
			}
		}
	}
	return squares
}
