package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hinge/hinge/internal/compute/sparse"
)

// These give users the sparse lists of a Model: spread out up to limits.features, and past that without their zeros.

// isSpreadOut says whether a sparse list is given with its zeros.
func (t *transform) isSpreadOut(in *input) bool { return in.length <= t.lists.maxListed }

// listedElement is an element of a sparse list among a Model's Features.
type listedElement struct {
	input *input
	index int
}

// listedElements returns all the elements of a list that is spread out, and of another those that a support vector has.
func (m *Model) listedElements() (listed []listedElement) {
	t := m.frozen
	for _, i := range t.sparse {
		in := &t.inputs[i]
		if in.kind != SparseList {
			continue
		}
		var indices []int
		for place := 0; t.isSpreadOut(in) && place < in.length; place++ {
			indices = append(indices, in.firstIndex()+place)
		}
		for v := 0; !t.isSpreadOut(in) && v < len(m.vectors); v++ {
			for index := range listCell(m.vectors[v].texts[in.at]).all {
				indices = append(indices, index)
			}
		}
		slices.Sort(indices)
		for _, index := range slices.Compact(indices) {
			listed = append(listed, listedElement{in, index})
		}
	}
	return listed
}

func (in *input) elementName(place int) string { return fmt.Sprintf("%s[%d]", in.name, place) }

func (m *Model) listedFeatures() (features []Feature) {
	for _, e := range m.listedElements() {
		f := m.frozen.lists.describe(m.frozen.idOf(e.input, e.index))
		f.Name = e.input.elementName(e.index - e.input.firstIndex())
		features = append(features, f)
	}
	return features
}

// sumOfVectors returns w of a linear Model's function, as a point, whose offset is a part of the bias.
func (m *Model) sumOfVectors(function int) []float64 {
	f := m.functions[function]
	return sparse.Head(m.frozen.width).Sum(m.pointsOf(f), f.Coef).Point
}

// listedWeights returns the weights of those elements in the user's own units, given sumOfVectors.
func (t *transform) listedWeights(listed []listedElement, w []float64) []float64 {
	entries, byID := sparse.Head(t.width).Entries(w), map[int64]float64{}
	for k := 1; k < len(entries); k += 2 {
		byID[int64(entries[k-1])] = entries[k]
	}
	weights := make([]float64, len(listed))
	for j, e := range listed {
		id := t.idOf(e.input, e.index)
		weights[j] = byID[id] * t.lists.describe(id).Scaling.Factor
	}
	return weights
}

// checkSpreadOut returns an error unless a matrix can hold all that the Model reads of a row.
func (t *transform) checkSpreadOut() error {
	if len(t.worded) > 0 {
		return errors.New("the model reads words, which cannot be drawn or laid out as columns of numbers; `hinge model show` lists those that decide")
	}
	for _, i := range t.sparse {
		if in := &t.inputs[i]; !t.isSpreadOut(in) {
			return fmt.Errorf("column %s has %d features, too many to draw, or to lay out with their zeros", quote(in.name), in.length)
		}
	}
	return nil
}

// spreadLists writes the sparse lists among an example's texts one after another, with zeros for a missing one.
func (t *transform) spreadLists(dst []float64, texts []string) {
	for _, i := range t.sparse {
		in := &t.inputs[i]
		if cell := listCell(texts[in.at]); cell != "" {
			cell.spread(dst[:in.length], in.firstIndex())
		}
		dst = dst[in.length:]
	}
}

// textsOf returns those of an example in which the listed elements have these values.
func (t *transform) textsOf(listed []listedElement, values []float64) []string {
	cells := make([][]byte, t.texts)
	for j, e := range listed {
		if cells[e.input.at] == nil {
			cells[e.input.at] = newListCell()
		}
		if v := values[j]; v != 0 && !math.IsNaN(v) {
			cells[e.input.at] = appendEntry(cells[e.input.at], e.index, v)
		}
	}
	texts := make([]string, t.texts)
	for at, cell := range cells {
		texts[at] = string(cell)
	}
	return texts
}

// listColumn gives the vectors' cells of a sparse list.
func listColumn(in *input, vectors []*example, spreadOut bool) Column {
	c := Column{Name: in.name, Kind: SparseList, Width: in.length, Sparse: in.growing, FromZero: in.fromZero, Entries: &Entries{Starts: []int{0}}}
	for i, e := range vectors {
		cell := listCell(e.texts[in.at])
		if cell == "" && c.Null == nil {
			c.Null = make([]bool, len(vectors))
		}
		if cell == "" {
			c.Null[i] = true
		}
		for index, v := range cell.all {
			if place := index - in.firstIndex(); 0 <= place && place < in.length {
				c.Entries.Places, c.Entries.Values = append(c.Entries.Places, int32(place)), append(c.Entries.Values, v)
			}
		}
		c.Entries.Starts = append(c.Entries.Starts, len(c.Entries.Values))
	}
	if spreadOut {
		return *c.spread(&input{width: in.length, growing: in.growing, fromZero: in.fromZero}, len(vectors))
	}
	return c
}
