package libsvm

import (
	"slices"

	"github.com/hinge/hinge/model"
)

// batch holds rows until their width is known.
type batch struct {
	labels     []float64
	unlabelled []bool
	entries    model.Entries
}

func (b *batch) len() int { return len(b.labels) }

// add takes a row of a file whose indices start at first.
func (b *batch) add(r *row, first int) {
	b.labels, b.unlabelled = append(b.labels, r.label), append(b.unlabelled, r.unlabelled)
	e := &b.entries
	if e.Starts == nil {
		e.Starts = []int{0}
	}
	for _, index := range r.indices {
		e.Places = append(e.Places, int32(index-first))
	}
	e.Values = append(e.Values, r.values...)
	e.Starts = append(e.Starts, len(e.Values))
}

// spread returns the rows as the numbers of a List.
func (b *batch) spread(width int) []float64 {
	floats := make([]float64, b.len()*width)
	for i := range b.len() {
		places, values := b.entries.Row(i)
		for j, place := range places {
			floats[i*width+int(place)] = values[j]
		}
	}
	return floats
}

// withoutZeros returns the rows as the entries of a SparseList. It uses up the batch.
func (b *batch) withoutZeros() *model.Entries {
	e, at, kept := b.entries, 0, 0
	for i, end := range e.Starts {
		for ; at < end; at++ {
			if e.Values[at] != 0 {
				e.Places[kept], e.Values[kept] = e.Places[at], e.Values[at]
				kept++
			}
		}
		e.Starts[i] = kept
	}
	e.Places, e.Values = e.Places[:kept], e.Values[:kept]
	return &e
}

func (b *batch) labelColumn(name string, fractions bool) model.Column {
	var null []bool
	if slices.Contains(b.unlabelled, true) {
		null = b.unlabelled
	}
	if fractions {
		return model.Column{Name: name, Kind: model.Float, Floats: b.labels, Null: null, Type: "numbers"}
	}
	whole := make([]int64, len(b.labels))
	for i, label := range b.labels {
		whole[i] = int64(label)
	}
	return model.Column{Name: name, Kind: model.Int, Ints: whole, Null: null, Type: "whole numbers"}
}
