package model

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/hinge/hinge/internal/compute/sparse"
	"github.com/hinge/hinge/model/internal/codec"
)

// listScalings scale the elements of sparse lists as if they were dense. An entry is
// then how far its value lies from that of 0, which leaves the zeros as they are.
type listScalings struct {
	ids          sparse.Table  // of the elements that the window had, in rising order; none if there is nothing to say of them
	scalings     []Scaling     // by their numbers; nil with the scaler none
	compressions []compression // nil unless the scaler is a Compressor
	unclamped    bool
	unknown      float64 // the Factor of any other element
	variance     float64 // of the scaled elements, summed

	maxListed         int       // a list up to this long is given to users with its zeros
	means, deviations []float64 // nil unless there is such a list

	// prepare works these out.
	zeros       []float64 // what becomes of 0
	zeroSquares float64
}

// sparseScaler is a Scaler that need not be shown a feature's zeros one by one. All the built-in ones are.
type sparseScaler interface {
	// withZeros returns the Scaler for a Sample whose Values leave out so many.
	withZeros(count int) Scaler
}

// element is one index of a sparse list, with its values in the rows that have it.
type element struct {
	id     int64
	values []float64
}

// gatherElements returns those that the rows have, by rising id.
func gatherElements(s *schema, rows []*row) []element {
	total := 0
	for _, r := range rows {
		for range s.listEntries(r.texts) {
			total++
		}
	}
	entries := make([]sparse.Entry, 0, total)
	for _, r := range rows {
		for id, v := range s.listEntries(r.texts) {
			entries = append(entries, sparse.Entry{ID: id, Value: v})
		}
	}
	entries = sparse.Sorted(entries)
	values, count := make([]float64, len(entries)), 0
	for k, e := range entries {
		values[k], count = e.Value, count+oneIf(k == 0 || e.ID != entries[k-1].ID)
	}
	elements, from := make([]element, 0, count), 0
	for k, e := range entries {
		if to := k + 1; to == len(entries) || entries[to].ID != e.ID {
			elements, from = append(elements, element{e.ID, values[from:to:to]}), to
		}
	}
	return elements
}

// listEntries yields the id and the value of each entry of the sparse lists among an example's texts.
func (s *schema) listEntries(texts []string) func(yield func(int64, float64) bool) {
	return func(yield func(int64, float64) bool) {
		for _, i := range s.sparse {
			if in := &s.inputs[i]; in.kind == SparseList {
				for index, v := range listCell(texts[in.at]).all {
					if !yield(s.idOf(in, index), v) {
						return
					}
				}
			}
		}
	}
}

// freezeLists gives a new transform the scalings that suit the rows' sparse lists, and returns what watches them.
func (t *transform) freezeLists(rows []*row, scaler Scaler, limits Limits) (watch listDrift) {
	l, elements := &t.lists, gatherElements(t.schema, rows)
	l.unknown, l.maxListed = t.beyond, limits.Features
	_, unchanged := scaler.(noScaler)
	listed := slices.ContainsFunc(t.inputs, func(in input) bool { return in.kind == SparseList && in.length <= l.maxListed })
	ids := make([]int64, len(elements))
	for j, e := range elements {
		ids[j] = e.id
	}
	_, compresses := scaler.(Compressor)
	var numbering sync.WaitGroup
	numbering.Go(func() {
		if !compresses {
			watch.ids = sparse.NewTable(slices.Clone(ids))
		}
		if listed || !unchanged {
			l.ids = sparse.NewTable(ids)
		}
	})
	for j, e := range elements {
		zeros := len(rows) - len(e.values)
		own, sample := scaler.(sparseScaler).withZeros(zeros), describeValues(e.values, 0, zeros)
		sample.Values = slices.Values(e.values)
		shown := sample
		if compressor, compresses := own.(Compressor); compresses {
			var c compression
			c, sample, shown = compress(compressor, sample, e.values, zeros)
			l.compressions = append(l.compressions, c)
		} else {
			watch.elements = append(slices.Grow(watch.elements, len(elements)-j), newWatchedElement(e, sample))
		}
		scaling := own.Fit(shown)
		l.variance += shown.Deviation * scaling.Factor * shown.Deviation * scaling.Factor
		if !unchanged {
			l.scalings = append(l.scalings, scaling)
		}
		if listed {
			l.means, l.deviations = append(l.means, sample.Mean), append(l.deviations, sample.Deviation)
		}
	}
	numbering.Wait()
	l.prepare()
	return watch
}

// heedStrange lets a detector notice an element that is new or was constant. In wide rows those are
// common, so one counts as much as a typical element does, which is a rare one.
func (l *listScalings) heedStrange() {
	var factors []float64
	for _, s := range l.scalings {
		if s.Factor > 0 {
			factors = append(factors, s.Factor)
		}
	}
	slices.Sort(factors)
	if l.unknown = 1; len(factors) > 0 && l.compressions == nil {
		l.unknown = quantile(factors, 0.5)
	}
	for j := range l.scalings {
		l.scalings[j].Factor = cmp.Or(l.scalings[j].Factor, l.unknown)
	}
	l.unclamped = true
	l.prepare()
}

// unchanged says whether every value is its own entry.
func (l *listScalings) unchanged() bool { return l.scalings == nil && l.unknown == 1 }

func (l *listScalings) prepare() {
	l.zeros, l.zeroSquares = make([]float64, len(l.scalings)), 0
	for j := range l.zeros {
		l.zeros[j] = l.scaled(j, 0)
		l.zeroSquares += l.zeros[j] * l.zeros[j]
	}
}

func (l *listScalings) compressionOf(j int) Compression {
	if l.compressions == nil {
		return Compression{}
	}
	return l.compressions[j].asUsed(l.unclamped)
}

func (l *listScalings) scaled(j int, v float64) float64 {
	return (l.compressionOf(j).Apply(v) - l.scalings[j].Centre) * l.scalings[j].Factor
}

// scale returns the entry for an element's value, and what becomes of its 0.
func (l *listScalings) scale(id int64, v float64) (entry, zero float64) {
	if l.scalings == nil {
		return v * l.unknown, 0
	}
	switch j := l.ids.Number(id); {
	case j < 0:
		return v * l.unknown, 0
	case l.compressions == nil:
		return v * l.scalings[j].Factor, l.zeros[j]
	default:
		return l.scaled(j, v) - l.zeros[j], l.zeros[j]
	}
}

// describe returns an element as Model.Features lists it, but for its name.
func (l *listScalings) describe(id int64) Feature {
	f, j := Feature{Scaling: Scaling{Factor: l.unknown}}, l.ids.Number(id)
	if j >= 0 && l.scalings != nil {
		f.Compression, f.Scaling = l.compressionOf(j), l.scalings[j]
	}
	if j >= 0 && l.means != nil {
		f.Mean, f.Deviation = l.means[j], l.deviations[j]
	}
	return f
}

func (l *listScalings) same(other *listScalings) bool {
	return l.unknown == other.unknown && slices.Equal(l.scalings, other.scalings) && slices.Equal(l.compressions, other.compressions) &&
		(l.scalings == nil || slices.Equal(l.ids.IDs, other.ids.IDs))
}

func (l *listScalings) code(c *codec.Coder) {
	codeIDs(c, &l.ids)
	codec.Slice(c, &l.scalings, 16, codeScaling)
	codec.Slice(c, &l.compressions, 48, codeCompression)
	c.Bool(&l.unclamped)
	codeFloats(c, &l.unknown, &l.variance)
	codec.Int(c, &l.maxListed)
	c.Floats(&l.means)
	c.Floats(&l.deviations)
	n := len(l.ids.IDs)
	fits := (l.scalings == nil || len(l.scalings) == n) && (l.compressions == nil || len(l.compressions) == len(l.scalings)) &&
		(l.means == nil || len(l.means) == n) && len(l.deviations) == len(l.means) && !math.IsNaN(l.unknown)
	if c.Reading() && c.Check(fits, "number of features") {
		l.prepare()
	}
}
