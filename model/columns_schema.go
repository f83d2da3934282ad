package model

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/hinge/hinge/internal/setting"
)

// schema says which columns are features, and where an example keeps their
// values. It is immutable.
type schema struct {
	inputs []input
	others []ColumnUse // the remaining columns that labelled rows have had
	named  bool        // the user listed the features

	numbers, texts int            // lengths of an example's slices
	places         map[string]int // by exact name: among the inputs or, counting on, among the others
	noFeatures     string         // the reason given for a row that has none of the inputs, made once
}

// input is a feature column.
type input struct {
	name             string
	kind             Kind // Float, Bool, Timestamp, List or Text; Empty until it has shown a value
	width            int  // how many numbers it gives
	sparse, fromZero bool
	optional         bool // it joined after the first message, or only shadows use it, so it refuses no row

	at      int    // its place among an example's numbers, or its texts
	missing string // the reason given for a null, made once
	twinned bool   // another's name differs only in letter case or spaces, so it must match exactly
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
		if in.kind == Text {
			in.at, s.texts = s.texts, s.texts+1
		} else {
			in.at, s.numbers = s.numbers, s.numbers+in.width
		}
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
	case List:
		if c.Width > 0 || c.Sparse {
			in.kind, in.width, in.sparse, in.fromZero = List, max(c.Width, 0), c.Sparse, c.Sparse && c.FromZero
		}
	case Text:
		in.kind = Text
	}
	return in
}

// lengthened returns a sparse input with room for the indices of c.
func (in input) lengthened(c *Column) input {
	if in.sparse && c.Kind == List && c.Sparse {
		last := max(in.width-oneIf(in.fromZero), c.Width-oneIf(c.FromZero))
		in.fromZero = in.fromZero || c.FromZero
		in.width = last + oneIf(in.fromZero)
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
// may differ in the columns that give no feature.
func (s *schema) sameLayout(other *schema) bool {
	if s == other {
		return true
	}
	valued := func(inputs []input) []input {
		return slices.DeleteFunc(slices.Clone(inputs), func(in input) bool { return in.kind == Empty })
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
		if at, known := from.places[in.name]; known && at < len(from.inputs) && from.inputs[at].kind == in.kind {
			r.sources[i] = &from.inputs[at]
		}
	}
	return r
}

func (r relayout) apply(e *example) *example {
	moved := &example{key: e.key, id: e.id, numbers: make([]float64, r.to.numbers), texts: make([]string, r.to.texts)}
	for i, old := range r.sources {
		switch in := &r.to.inputs[i]; {
		case in.kind == Text && old != nil:
			moved.texts[in.at] = e.texts[old.at]
		case in.kind == Text:
		case old != nil:
			copy(moved.numbers[in.at+oneIf(in.fromZero != old.fromZero):], e.numbers[old.at:old.at+old.width])
		default:
			fill(moved.numbers[in.at:in.at+in.width], math.NaN())
		}
	}
	return moved
}

// numberInput returns the input that an example's jth number belongs to.
func (s *schema) numberInput(j int) *input {
	if s.texts == 0 {
		return &s.inputs[sort.Search(len(s.inputs), func(i int) bool { return s.inputs[i].at+s.inputs[i].width > j })]
	}
	return &s.inputs[slices.IndexFunc(s.inputs, func(in input) bool { return in.kind != Text && in.at+in.width > j })]
}

func fill[T any](values []T, v T) {
	for i := range values {
		values[i] = v
	}
}
