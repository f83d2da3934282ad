package model

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/hinge/hinge/internal/compute/cores"
)

// A text column is taken for an id if nearly all its values differ. Fewer rows
// than idLikeRows cannot tell an id from a category.
const idLikeRows, idLikePercent = 20, 90

// freeze makes the transform that suits the rows, and the drift that watches it.
func freeze(s *schema, rows []*row, extents []extent, scaler Scaler, limits Limits) (*transform, drift) {
	t := &transform{schema: s, scalings: make([]Scaling, s.numbers), vocabularies: make([]vocabulary, s.categories)}
	compressor, compresses := scaler.(Compressor)
	columns := columnCopies{rows: rows}
	t.beyond = scaler.Fit(Sample{Values: func(func(float64) bool) {}}).Factor
	watch := drift{frozenRows: len(rows), moments: make([]moments, s.numbers), unseen: make([]int, s.categories)}

	for j, e := range extents {
		sample := e.sample()
		sample.Values = func(yield func(float64) bool) {
			for _, r := range rows {
				if v := r.numbers[j]; !math.IsNaN(v) && !yield(v) {
					return
				}
			}
		}
		shown := sample // to the scaler's Fit
		if compresses {
			var c compression
			c, sample, shown = compress(compressor, sample, columns.of(j), 0)
			t.compressions, watch.outside = append(t.compressions, c), append(watch.outside, 0)
		}
		t.scalings[j] = scaler.Fit(shown)
		t.means, t.deviations = append(t.means, sample.Mean), append(t.deviations, sample.Deviation)
		scaled := shown.Deviation * t.scalings[j].Factor
		t.variance += scaled * scaled
		watch.moments[j] = moments{count: e.count, squares: e.count * shown.Deviation * shown.Deviation}
	}

	room := max(limits.Features-s.numbers, 0)
	for i := range t.vocabularies {
		counts, present := countValues(rows, i)
		v := &t.vocabularies[i]
		v.idLike = !s.named && present >= idLikeRows && len(counts)*100 > present*idLikePercent
		if v.idLike {
			continue
		}
		v.values = commonest(counts, min(limits.Categories, room))
		room -= len(v.values)
		watch.unseen[i] = present
		for _, value := range v.values {
			share := float64(counts[value]) / float64(present)
			t.means, t.deviations = append(t.means, share), append(t.deviations, math.Sqrt(share*(1-share)))
			t.variance += share * (1 - share)
			watch.unseen[i] -= counts[value]
		}
		v.unseen = float64(watch.unseen[i]) / float64(len(rows))
	}
	if s.hasSparseLists() {
		watch.lists = t.freezeLists(rows, scaler, limits)
	}
	t.variance += t.sparseVariance()
	return t.prepare(), watch
}

// extent is one number's moments about its first value, which keeps a large
// offset from cancelling them, and its range.
type extent struct {
	moments
	first, min, max float64
}

// measure goes down each column a few rows at a time, which keeps the rows in
// cache and the sums in registers.
func measure(rows []*row, numbers int) []extent {
	const columnsPerTask, rowsPerBlock = 128, 16
	all := make([]extent, numbers)
	cores.Chunks(numbers, columnsPerTask, func(lo, hi int) {
		block := make([][]float64, 0, rowsPerBlock)
		for few := range slices.Chunk(rows, rowsPerBlock) {
			block = block[:0]
			for _, r := range few {
				block = append(block, r.numbers)
			}
			for j := lo; j < hi; j++ {
				all[j].take(block, j)
			}
		}
	})
	return all
}

func (e *extent) take(rows [][]float64, j int) {
	for i := 0; e.count == 0 && i < len(rows); i++ {
		if v := rows[i][j]; !math.IsNaN(v) {
			e.first, e.min, e.max = v, v, v
			break
		}
	}
	first, least, most := e.first, e.min, e.max
	count, sum, squares := 0, 0.0, 0.0
	for _, numbers := range rows {
		v := numbers[j]
		if !(least <= v && v <= most) {
			if math.IsNaN(v) {
				continue
			}
			least, most = min(least, v), max(most, v)
		}
		count, sum, squares = count+1, sum+(v-first), squares+(v-first)*(v-first)
	}
	e.min, e.max, e.count, e.sum, e.squares = least, most, e.count+float64(count), e.sum+sum, e.squares+squares
}

func (e extent) sample() Sample {
	shift, variance := e.spread()
	s := Sample{Mean: e.first + shift, Deviation: math.Sqrt(variance), Min: e.min, Max: e.max}
	if s.Deviation <= roundingOf(s.Mean) {
		s.Deviation = 0
	}
	return s
}

// roundingOf is the spread that rounding alone may give to copies of v.
func roundingOf(v float64) float64 { return 1e-15 * math.Abs(v) }

func countValues(rows []*row, text int) (counts map[string]int, present int) {
	counts = map[string]int{}
	for _, r := range rows {
		if value := r.texts[text]; value != "" {
			counts[value]++
			present++
		}
	}
	return counts, present
}

// commonest returns at most limit values, sorted.
func commonest(counts map[string]int, limit int) []string {
	values := slices.Sorted(maps.Keys(counts))
	if len(values) > limit {
		slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
		values = slices.Clone(values[:limit])
		slices.Sort(values)
	}
	return values
}
