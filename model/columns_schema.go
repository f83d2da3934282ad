package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/hinge/hinge/internal/setting"
)

// schema says which columns are features, and where an example keeps their
// values. It is immutable.
type schema struct {
	inputs []input
	others []ColumnUse // the first batch's remaining columns
	named  bool        // the user listed the features

	numbers, texts int // lengths of an example's slices
}

// input is a feature column.
type input struct {
	name             string
	kind             Kind // Float, Bool, Timestamp, List or Text; Empty until it has shown a value
	width            int  // how many numbers it gives
	sparse, fromZero bool

	at      int    // its place among an example's numbers, or its texts
	missing string // the reason given for a null, made once
	twinned bool   // another's name differs only in letter case or spaces, so it must match exactly
}

const ignoredNote = "it is in columns.ignore"

// newSchema lays the inputs out.
func newSchema(inputs []input, others []ColumnUse, named bool) *schema {
	s := &schema{inputs: inputs, others: others, named: named}
	spellings := map[string]int{}
	for _, in := range inputs {
		spellings[foldName(in.name)]++
	}
	for i := range inputs {
		in := &inputs[i]
		in.twinned = spellings[foldName(in.name)] > 1
		in.missing = "column " + quote(in.name) + " is missing a value"
		if in.kind == Text {
			in.at, s.texts = s.texts, s.texts+1
		} else {
			in.at, s.numbers = s.numbers, s.numbers+in.width
		}
	}
	return s
}

// inferSchema chooses the features from the first batch.
func inferSchema(rows Rows, columns Columns) (*schema, error) {
	var inputs []input
	var others []ColumnUse
	uses := map[*Column]ColumnUse{}
	for _, role := range columns.roles() {
		uses[rows.Column(role.Name)] = role
	}
	chosen, search := map[*Column]bool{}, finder{rows: rows}
	for _, name := range columns.Features {
		c := search.find(name)
		if c == nil {
			return nil, fmt.Errorf("%w (columns.features names it)", rows.lacks(name))
		}
		if c.Kind >= Other {
			return nil, fmt.Errorf("column %s is %s; cast it, or take it out of columns.features", quote(name), c.inWords())
		}
		inputs, chosen[c] = append(inputs, inputOf(name, c)), true
	}
	seen := map[string]bool{}
	for i := range rows.Columns {
		c := &rows.Columns[i]
		use, hasRole := uses[c]
		why := whyUnused(c, columns)
		switch {
		case seen[c.Name] && (why == "" || slices.Contains(columns.Features, c.Name)):
			return nil, fmt.Errorf("two columns are named %s; rename one", quote(c.Name))
		case chosen[c]:
		case hasRole:
			others = append(others, use)
		case why != "":
			others = append(others, ColumnUse{Name: c.Name, Use: "unused", Note: why})
		default:
			inputs = append(inputs, inputOf(c.Name, c))
		}
		seen[c.Name] = true
	}
	if len(inputs) == 0 {
		return nil, errors.New("no column can be a feature; a feature is a number, a boolean, a list of numbers or text")
	}
	return newSchema(inputs, others, len(columns.Features) > 0), nil
}

func whyUnused(c *Column, columns Columns) string {
	switch {
	case len(columns.Features) > 0:
		return "it is not in columns.features"
	case columns.ignores(c.Name):
		return ignoredNote
	case c.Name == "":
		return "it has no name"
	case c.Index:
		return "it is a data frame's index; name it in columns.features to use it"
	case c.Member:
		return "it is a member of a struct; name it in columns.features to use it"
	case c.Kind == Timestamp:
		return "it is a timestamp; name it in columns.features to use it"
	case c.Kind >= Other:
		return "it is " + c.inWords()
	}
	return ""
}

func inputOf(name string, c *Column) input {
	switch c.Kind {
	case Int, Float:
		return input{name: name, kind: Float, width: 1}
	case Bool, Timestamp:
		return input{name: name, kind: c.Kind, width: 1}
	case List:
		if c.Width > 0 || c.Sparse {
			return input{name: name, kind: List, width: max(c.Width, 0), sparse: c.Sparse, fromZero: c.Sparse && c.FromZero}
		}
	case Text:
		return input{name: name, kind: Text}
	}
	return input{name: name}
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

// grown returns s, or a wider schema if rows show the type of a column that was
// empty so far, or bring a longer sparse list.
func (s *schema) grown(rows Rows) *schema {
	var inputs []input
	search := finder{rows: rows}
	for i, in := range s.inputs {
		if in.kind != Empty && !in.sparse {
			continue
		}
		c := search.find(in.name)
		if c == nil || (c.Kind == Timestamp && !s.named) {
			continue
		}
		found := inputOf(in.name, c)
		if in.sparse && found.sparse {
			last := max(in.width-oneIf(in.fromZero), found.width-oneIf(found.fromZero))
			found.fromZero = found.fromZero || in.fromZero
			found.width = last + oneIf(found.fromZero)
		}
		if (in.kind == Empty && found.kind != Empty) || (found.sparse && found.width > in.width) {
			if inputs == nil {
				inputs = slices.Clone(s.inputs)
			}
			inputs[i] = found
		}
	}
	if inputs == nil {
		return s
	}
	return newSchema(inputs, s.others, s.named)
}

// widen copies an example of the schema that s grew from.
func (s *schema) widen(e *example, from *schema) *example {
	wide := &example{key: e.key, id: e.id, numbers: make([]float64, s.numbers), texts: make([]string, s.texts)}
	for i, in := range s.inputs {
		switch old := from.inputs[i]; old.kind {
		case Text:
			wide.texts[in.at] = e.texts[old.at]
		case Empty:
			if in.kind != Text {
				fill(wide.numbers[in.at:in.at+in.width], math.NaN())
			}
		default:
			copy(wide.numbers[in.at+oneIf(in.fromZero != old.fromZero):], e.numbers[old.at:old.at+old.width])
		}
	}
	return wide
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
