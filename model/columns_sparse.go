package model

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/solver"
)

// A list that came without its zeros is spread out like any other while that is cheap. A wide
// one is kept sparse: its input has the kind SparseList, and an example has its entries as a listCell.

// A list is worth keeping sparse if it is wider than minSparseWidth, and under one value in sparseShare is not 0.
const minSparseWidth, sparseShare = 1024, 10

// sparseRule says when the members can take sparse points.
type sparseRule struct {
	needsDense string // names a plugin that cannot; mostly empty
	differs    bool   // they can, but some detail of the model would not be that of the dense rows
	maxDense   int    // limits.features
}

func newSparseRule(members []*member) sparseRule {
	rule := sparseRule{maxDense: members[0].Limits.Features}
	for _, m := range members {
		kernel, _ := solver.NewKernel(string(m.Kernel), solver.Shape{Features: 1, Variance: 1}) // it has been made before
		_, isSMO := m.task.solver.(solver.SMO)
		_, scalesSparse := m.data.features.scaler.(sparseScaler)
		for _, part := range []struct {
			kind   string
			choice Choice
			can    bool
		}{{"scaler", m.Scaler, scalesSparse}, {"solver", m.Solver, isSMO}, {"kernel", m.Kernel, slopeOf(kernel) != nil}} {
			if !part.can {
				info, _ := plugin.Resolve(part.kind, string(part.choice))
				rule.needsDense = fmt.Sprintf("the %s %s needs dense rows", part.kind, info.Name)
			}
		}
		rule.differs = rule.differs || !m.sameWhenSparse(kernel)
	}
	return rule
}

// sameWhenSparse says whether the member's Models, and their exports, are just those of the dense rows.
func (m *member) sameWhenSparse(kernel solver.Kernel) bool {
	_, isRBF := kernel.(solver.RBF)
	switch m.data.features.scaler.(type) {
	case noScaler:
		return m.Relevance == 0
	case standardScaler, minMaxScaler:
		return m.Relevance == 0 && m.Task != solver.Detect && (isRBF || kernel == solver.Kernel(solver.Linear{}))
	}
	return false
}

// checkWords returns an error if the config asks for words, and a member cannot take them.
func (r sparseRule) checkWords(config Columns) error {
	if r.needsDense == "" || len(config.Words) == 0 {
		return nil
	}
	return setting.Errorf("columns.words", "%s, and words are sparse; use a built-in kernel and scaler, with the solver smo", r.needsDense)
}

// allows says whether a list of that length may be kept sparse.
func (r sparseRule) allows(length int) bool {
	return r.needsDense == "" && (length > r.maxDense || !r.differs && length > minSparseWidth)
}

// apply returns a list that is new or has grown, as it is to be kept from that column on.
func (r sparseRule) apply(in input, c *Column, rows int) input {
	if in.kind == List && (in.growing || c.Kind == SparseList) && r.allows(in.width) && (in.width > r.maxDense || c.isMostlyZeros(rows)) {
		in.kind, in.width, in.length = SparseList, 0, in.width
	}
	return in
}

// isMostlyZeros is false if anything is missing, as only a dense list has its means filled in.
func (c *Column) isMostlyZeros(rows int) bool {
	if c.check(rows) != nil || slices.Contains(c.Null, true) {
		return false
	}
	values, count := c.Floats, 0
	if c.Kind == SparseList {
		values = c.Entries.Values[c.Entries.Starts[0]:c.Entries.Starts[rows]]
	}
	for _, v := range values {
		count += oneIf(v != 0)
	}
	return count*sparseShare < rows*c.Width && !slices.ContainsFunc(values, math.IsNaN)
}

// firstIndex is the index of a list's first element. Unless a source says otherwise, features are numbered from 1.
func (in *input) firstIndex() int { return 1 - oneIf(in.fromZero) }

// firstIndexIn is the index that an input gives to the first element of a column's lists. Lists that both go on with zeros
// are matched by index, and any others by place.
func (c *Column) firstIndexIn(in *input) int {
	if c.Sparse && in.growing {
		return 1 - oneIf(c.FromZero)
	}
	return in.firstIndex()
}

// entries yields the place and the value of each element of a row's list that is not 0.
func (c *Column) entries(row int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if c.Kind == List {
			for place, v := range c.Floats[row*c.Width:][:c.Width] {
				if v != 0 && !yield(place, v) {
					return
				}
			}
			return
		}
		places, values := c.Entries.Row(row)
		for k, v := range values {
			if v != 0 && !yield(int(places[k]), v) {
				return
			}
		}
	}
}

// spread returns a sparse column as the List that a dense input reads. The values that the
// input has no place for matter only to a distance, so one element past its end stands for them all.
func (c *Column) spread(in *input, rows int) *Column {
	list, shift := *c, c.firstIndexIn(in)-in.firstIndex()
	list.Kind, list.Entries, list.FromZero = List, nil, in.fromZero
	list.Width = in.width + oneIf(shift < 0 || c.Width+shift > in.width)
	list.Floats = make([]float64, rows*list.Width)
	for row := range rows {
		cell := list.Floats[row*list.Width:][:list.Width]
		for place, v := range c.entries(row) {
			if place += shift; 0 <= place && place < in.width {
				cell[place] = v
			} else if list.Width > in.width && !math.IsNaN(v) {
				cell[in.width] = math.Hypot(cell[in.width], v)
			}
		}
	}
	return &list
}

// readList returns a row's cell, and whether any of it is missing. What is missing counts as 0. c may be nil.
func (in *input) readList(c *Column, row int) (cell listCell, missing bool, err error) {
	if c.isBlank(row) || !c.isList() {
		return "", true, nil
	}
	entries, first, last := newListCell(), c.firstIndexIn(in), -1
	for place, v := range c.entries(row) {
		switch {
		case place <= last || place >= c.Width:
			return "", true, errors.New(c.fault("its places must rise, and lie within its width"))
		case math.IsNaN(v):
			missing = true
		case math.Abs(v) > maxValue:
			return "", true, errors.New(in.tooLarge())
		default:
			entries = appendEntry(entries, first+place, v)
		}
		last = place
	}
	return listCell(entries), missing, nil
}
