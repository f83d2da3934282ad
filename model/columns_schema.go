package model

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model/internal/words"
)

// schema says which columns are features, and where an example keeps their
// values. It is immutable.
type schema struct {
	inputs []input
	others []ColumnUse // the remaining columns that labelled rows have had
	named  bool        // the user listed the features

	numbers, texts int            // lengths of an example's slices
	categories     int            // the first of those texts, which are one-hot
	sparse, worded []int          // among the inputs: those with words or a sparse list, and those with words
	places         map[string]int // by exact name: among the inputs or, counting on, among the others
	noFeatures     string         // the reason given for a row that has none of the inputs, made once
}

// input is a feature column.
type input struct {
	name              string
	kind              Kind // Float, Bool, Timestamp, List, Text, SparseList or freeText; Empty until it has shown a value
	width             int  // how many numbers it gives
	length            int  // of a SparseList, which gives none
	growing, fromZero bool // as a Column's Sparse and FromZero
	optional          bool // it joined after the first message, or only shadows use it, so it refuses no row

	at      int          // its place among an example's numbers, or its texts
	column  words.Column // of its words
	missing string       // the reason given for a null, made once
	twinned bool         // another's name differs only in letter case or spaces, so it must match exactly
}

// newSchema lays the inputs out.
func newSchema(inputs []input, others []ColumnUse, named bool) *schema {
	s := &schema{inputs: inputs, others: others, named: named, places: make(map[string]int, len(inputs)+len(others))}
	for i, other := range others {
		s.places[other.Name] = len(inputs) + i
	}
	spellings := map[string]int{}
	for _, in := range inputs {
		spellings[foldName(in.name)]++
	}
	for i := range inputs {
		in := &inputs[i]
		s.places[in.name] = i
		in.twinned = spellings[foldName(in.name)] > 1
		in.missing = "column " + quote(in.name) + " is missing a value"
		switch in.kind {
		case Text:
			in.at, s.categories = s.categories, s.categories+1
		case freeText:
			in.column, s.worded, s.sparse = words.ColumnOf(foldName(in.name)), append(s.worded, i), append(s.sparse, i)
		case SparseList:
			s.sparse = append(s.sparse, i)
		default:
			in.at, s.numbers = s.numbers, s.numbers+in.width
		}
	}
	s.texts = s.categories
	for _, i := range s.sparse {
		inputs[i].at, s.texts = s.texts, s.texts+1
	}
	s.noFeatures = describeNoFeatures(inputs)
	return s
}

func describeNoFeatures(inputs []input) string {
	const few = 3 // so that it fits MaxReasonBytes
	var names []string
	for _, in := range inputs[:min(len(inputs), few)] {
		names = append(names, quote(in.name))
	}
	return "the row has none of the features, such as " + strings.Join(names, ", ")
}

// as returns the input with the kind of a column that has values.
func (in input) as(c *Column) input {
	switch c.Kind {
	case Int, Float:
		in.kind, in.width = Float, 1
	case Bool, Timestamp:
		in.kind, in.width = c.Kind, 1
	case List, SparseList:
		if c.Width > 0 || c.Sparse {
			in.kind, in.width, in.growing, in.fromZero = List, max(c.Width, 0), c.Sparse, c.Sparse && c.FromZero
		}
	case Text:
		in.kind = Text
	}
	return in
}

// isText says whether the input reads its cells as text.
func (in *input) isText() bool { return in.kind == Text || in.kind == freeText }

func (in *input) isList() bool { return in.kind == List || in.kind == SparseList }

// elements is the length of a list, however it is kept.
func (in *input) elements() int { return in.width + in.length }

// lengthened returns a growing input with room for the indices of c.
func (in input) lengthened(c *Column) input {
	if in.growing && c.isList() && c.Sparse {
		last := max(in.elements()-oneIf(in.fromZero), c.Width-oneIf(c.FromZero))
		in.fromZero = in.fromZero || c.FromZero
		if length := last + oneIf(in.fromZero); in.kind == List {
			in.width = length
		} else {
			in.length = length
		}
	}
	return in
}

// findInput returns the column that holds an input's cells, or nil.
func (f *finder) findInput(in *input) *Column {
	c := f.find(in.name)
	if c != nil && in.twinned && c.Name != in.name {
		return nil
	}
	return c
}

// lacks is the error for a column that is not there.
func (r Rows) lacks(name string) error {
	const few = 12
	if len(r.Columns) == 0 || len(r.Columns) > few {
		return fmt.Errorf("there is no column %s", quote(name))
	}
	names := make([]string, len(r.Columns))
	for i, c := range r.Columns {
		names[i] = clip(c.Name, maxQuoted)
	}
	return fmt.Errorf("there is no column %s; %s", quote(name), setting.Suggest(name, names))
}

// sameLayout says whether an example of s is one of other as it stands. They
// may differ in the columns that give no feature, and in how far a SparseList has grown.
func (s *schema) sameLayout(other *schema) bool {
	if s == other {
		return true
	}
	valued := func(inputs []input) []input {
		inputs = slices.DeleteFunc(slices.Clone(inputs), func(in input) bool { return in.kind == Empty })
		for i := range inputs {
			if in := &inputs[i]; in.kind == SparseList && in.growing {
				in.length, in.fromZero = 0, false
			}
		}
		return inputs
	}
	return s.named == other.named && slices.Equal(valued(s.inputs), valued(other.inputs))
}

// relayout copies examples from one schema to another. What the first lacks is missing.
type relayout struct {
	to      *schema
	sources []*input // for each of its inputs; nil if there is none
}

func newRelayout(from, to *schema) relayout {
	r := relayout{to: to, sources: make([]*input, len(to.inputs))}
	for i, in := range to.inputs {
		if at, known := from.places[in.name]; known && at < len(from.inputs) {
			if old := &from.inputs[at]; old.kind == in.kind || old.kind == Text && in.kind == freeText || old.isList() && in.isList() {
				r.sources[i] = old
			}
		}
	}
	return r
}

func (r relayout) apply(e *example) *example {
	moved := &example{key: e.key, id: e.id, numbers: make([]float64, r.to.numbers), texts: make([]string, r.to.texts)}
	for i, old := range r.sources {
		switch in := &r.to.inputs[i]; {
		case old == nil && in.width > 0:
			fill(moved.numbers[in.at:in.at+in.width], math.NaN())
		case old == nil:
		case in.kind == SparseList && old.kind == List:
			moved.texts[in.at] = string(compact(e.numbers[old.at:][:old.width], old.firstIndex()))
		case in.kind == List && old.kind == SparseList:
			listCell(e.texts[old.at]).spread(moved.numbers[in.at:][:in.width], in.firstIndex())
		case in.kind == SparseList || in.isText():
			moved.texts[in.at] = e.texts[old.at]
		default:
			copy(moved.numbers[in.at+oneIf(in.fromZero != old.fromZero):], e.numbers[old.at:old.at+old.width])
		}
	}
	return moved
}

// numberInput returns the input that an example's jth number belongs to.
func (s *schema) numberInput(j int) *input {
	if s.texts == 0 {
		return &s.inputs[sort.Search(len(s.inputs), func(i int) bool { return s.inputs[i].at+s.inputs[i].width > j })]
	}
	return &s.inputs[slices.IndexFunc(s.inputs, func(in input) bool { return in.width > 0 && in.at+in.width > j })]
}

func fill[T any](values []T, v T) {
	for i := range values {
		values[i] = v
	}
}
