package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hinge/hinge/internal/compute/sparse"
	"github.com/hinge/hinge/model/internal/libsvm"
	"github.com/hinge/hinge/solver"
)

// In LIBSVM's files a Model's sparse lists are stretched but not centred, so that their zeros stay out.

// numbering gives the features their numbers in those files: first the dense ones, and then each sparse list's.
type numbering struct {
	*transform
	first  int
	shifts map[int64]int // from an index to its number, by the list's part of its id
}

func newNumbering(t *transform, first int) (n numbering, err error) {
	n, next := numbering{t, first, map[int64]int{}}, first+t.width
	for _, i := range t.sparse {
		in := &t.inputs[i]
		n.shifts[t.idOf(in, 0)>>indexBits], next = next-in.firstIndex(), next+in.length
	}
	if next-1 > math.MaxInt32 {
		err = errors.New("the model has more features than LIBSVM can number")
	}
	return n, err
}

func (n numbering) of(id int64) int { return int(id&(1<<indexBits-1)) + n.shifts[id>>indexBits] }

// vector leaves out a point's zeros.
func (n numbering) vector(class int, coef, point []float64) libsvm.Vector {
	v := libsvm.Vector{Class: class, Coef: coef}
	for j, value := range point[:n.width] {
		if value != 0 {
			v.Indices, v.Values = append(v.Indices, n.first+j), append(v.Values, value)
		}
	}
	for k := n.width + 2; k < len(point); k += 2 {
		v.Indices, v.Values = append(v.Indices, n.of(int64(point[k-1]))), append(v.Values, point[k])
	}
	return v
}

// listRanges returns the lines of the range file for the sparse lists.
func (n numbering) listRanges() (ranges []libsvm.Range) {
	for j, s := range n.lists.scalings {
		ranges = append(ranges, libsvm.Range{Index: n.of(n.lists.ids.IDs[j]), Factor: s.Factor})
	}
	return ranges
}

// checkSparseExport returns an error if LIBSVM could not predict as the Model does on its words or sparse lists.
func (m *Model) checkSparseExport() error {
	t := m.frozen
	_, isRBF := m.kernel.(solver.RBF)
	_, isLinear := m.kernel.(solver.Linear)
	switch {
	case len(t.worded) > 0:
		return fmt.Errorf("column %s is read as words, and LIBSVM takes only numbers", quote(t.inputs[t.worded[0]].name))
	case t.lists.zeroSquares > 0 && !isRBF && !isLinear:
		return errors.New("with this kernel LIBSVM would need the sparse rows centred, which fills in their zeros; fit again with scaler: none")
	case t.lists.unknown != 0 && !t.identity:
		return errors.New("the model counts features that it has not seen, and svm-scale would drop them; fit again with scaler: none and relevance: false")
	}
	return nil
}

// uncentredBias is a function's bias once the sparse lists are not centred. Only the linear kernel's differs.
func (m *Model) uncentredBias(f solver.Function) float64 {
	bias := f.Bias
	if _, linear := m.kernel.(solver.Linear); linear && m.frozen.isSparse() {
		for j, point := range m.pointsOf(f) {
			bias += f.Coef[j] * point[m.frozen.width]
		}
	}
	return bias
}

// importSparse gives the Model the vectors of t as a sparse list, in the user's own units.
func (m *Model) importSparse(t *libsvm.Model, layout *schema, ranges []libsvm.Range, scaled bool, limits Limits) error {
	m.prescaled, m.frozen = false, &transform{schema: layout}
	in, byIndex, centred := &layout.inputs[0], map[int]libsvm.Range{}, []int(nil)
	for _, r := range ranges {
		if byIndex[r.Index] = r; r.Centre != 0 && r.Factor != 0 {
			centred = append(centred, r.Index)
		}
	}
	if float64(len(centred))*float64(len(t.Vectors))*entryBytes > float64(limits.DecodedBytes) {
		return fmt.Errorf("the range file moves the zeros of %d features, which would take more than limits.decoded_bytes; scale with svm-scale -l 0", len(centred))
	}
	rows := make([]*row, len(t.Vectors))
	for i, v := range t.Vectors {
		cell, values := newListCell(), map[int]float64{}
		for k, index := range v.Indices {
			values[index] = v.Values[k]
		}
		for _, index := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.Indices, centred)))) {
			value := values[index]
			if r := byIndex[index]; scaled && r.Factor != 0 {
				value = value/r.Factor + r.Centre
			} else if scaled && value != 0 {
				return fmt.Errorf("support vector %d has the feature %d, which the range file lacks; was the model trained on rows that were scaled with it?", i+1, index)
			}
			if !(math.Abs(value) <= maxValue && math.Abs(values[index]) <= maxValue) {
				return fmt.Errorf("support vector %d has a value that is too large", i+1)
			}
			if value != 0 {
				cell = appendEntry(cell, index, value)
			}
		}
		rows[i] = &row{example: &example{key: uint64(i), texts: []string{string(cell)}}}
		m.vectors = append(m.vectors, rows[i].example)
	}
	lists := &m.frozen.lists
	if !scaled { // the support vectors stand in for the training rows
		m.frozen.beyond = 1
		m.frozen.freezeLists(rows, noScaler{}, limits)
	}
	var ids []int64
	for _, r := range ranges {
		ids, lists.scalings = append(ids, layout.idOf(in, r.Index)), append(lists.scalings, Scaling{Centre: r.Centre, Factor: r.Factor})
	}
	if scaled {
		lists.ids, lists.maxListed = sparse.NewTable(ids), limits.Features
		lists.prepare()
	}
	m.frozen.prepare()
	return nil
}
