package model

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/mat"
)

// Rows is a batch of input, column by column, in the user's own units. Whoever
// receives one only reads it.
type Rows struct {
	Len     int
	Columns []Column

	// AbsentIsMissing says that the source leaves out what is missing, as JSON does.
	// A column that Rows lacks then counts as missing in every row, and not as a fault.
	AbsentIsMissing bool
}

// Kind is the sort of value that a Column holds.
type Kind uint8

// The kinds of column. Each names the slice that holds its values.
const (
	Empty     Kind = iota // every cell is null, so the type is unknown; no slice
	Int                   // Ints
	Float                 // Floats; NaN counts as null
	Bool                  // Ints, 0 or 1
	Text                  // Texts; empty text counts as null
	List                  // Floats, Width to a row; a null element is NaN
	Timestamp             // Ints, nanoseconds since 1970 UTC
	Other                 // nothing that can be learned from; no slice

	SparseList // Entries: a List without its zeros
)

// Column is one named column of Rows.
type Column struct {
	Name string
	Kind Kind

	Ints   []int64
	Floats []float64
	Texts  []string // a column of another kind than Text may have these too: its cells as they were written
	Width  int      // the length of a List's rows
	Null   []bool   // nil when no cell is null

	Entries *Entries // of a SparseList, whose Width, Sparse and FromZero are those of the same List

	// Sparse marks a List that goes on with zeros past its Width, as the rows
	// of a LIBSVM file do. Its Width may differ from batch to batch.
	Sparse bool
	// FromZero says that a Sparse list starts at index 0, not 1. Two such lists are matched by index.
	FromZero bool

	// Faults says, by row, why a cell could not be read, such as a list of
	// another length. Such a row is unusable if the column is in use.
	Faults map[int]string

	Type        string // the source's name for the type, for messages
	FromSubject bool   // it is a token of the message's subject, which says nothing of what the payload has
	Index       bool   // a data frame's index, which is a feature only if named

	// Member marks a column a.b that repeats a member of the struct a. It is a feature only if named.
	Member bool
}

// FromMatrix copies x into a List column named "features". Labels, unless nil,
// go into a column named "label", and it panics unless there is one for each row.
func FromMatrix(x mat.Matrix, labels []int) Rows {
	n, width := x.Dims()
	features := Column{Name: "features", Kind: List, Width: width, Floats: make([]float64, n*width)}
	for i := range n {
		mat.Row(features.Floats[i*width:(i+1)*width], i, x)
	}
	rows := Rows{Len: n, Columns: []Column{features}}
	if labels != nil {
		if len(labels) != n {
			panic(fmt.Sprintf("model: %d labels for %d rows", len(labels), n))
		}
		label := Column{Name: "label", Kind: Int, Ints: make([]int64, len(labels))}
		for i, class := range labels {
			label.Ints[i] = int64(class)
		}
		rows.Columns = append(rows.Columns, label)
	}
	return rows
}

// Column returns the column of that name or, failing that, one whose name
// differs only in letter case and outer spaces. It returns nil if there is none.
func (r Rows) Column(name string) *Column {
	if name == "" {
		return nil
	}
	for i := range r.Columns {
		if r.Columns[i].Name == name {
			return &r.Columns[i]
		}
	}
	for i := range r.Columns {
		if sameName(r.Columns[i].Name, name) {
			return &r.Columns[i]
		}
	}
	return nil
}

func sameName(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(listed string) bool { return sameName(listed, name) })
}

func foldName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// finder looks up many columns in linear time, and without a table while they
// are asked for in the order in which they stand.
type finder struct {
	rows          Rows
	next          int
	exact, folded map[string]*Column
}

func (f *finder) find(name string) *Column {
	const few = 32
	columns := f.rows.Columns
	for i := f.next; i < min(f.next+few, len(columns)); i++ {
		if columns[i].Name == name {
			f.next = i + 1
			return &columns[i]
		}
	}
	if len(columns) <= few {
		return f.rows.Column(name)
	}
	if f.exact == nil {
		f.exact, f.folded = map[string]*Column{}, map[string]*Column{}
		for i := range slices.Backward(columns) {
			f.exact[columns[i].Name], f.folded[foldName(columns[i].Name)] = &columns[i], &columns[i]
		}
	}
	if c := f.exact[name]; c != nil {
		return c
	}
	return f.folded[foldName(name)]
}

// check returns an error unless c has a cell for each of n rows.
func (c *Column) check(n int) error {
	have, want := n, n
	switch c.Kind {
	case Int, Bool, Timestamp:
		have = len(c.Ints)
	case Float:
		have = len(c.Floats)
	case Text:
		have = len(c.Texts)
	case List:
		have, want = len(c.Floats), n*c.Width
	case SparseList:
		if !c.Entries.hasRows(n) || c.Width < 0 || c.Width > MaxWidth {
			have = -1
		}
	}
	if have < want || want < 0 || (c.Null != nil && len(c.Null) < n) {
		return fmt.Errorf("column %s has too few values for %d rows", quote(c.Name), n)
	}
	return nil
}

func (c *Column) isList() bool { return c.Kind == List || c.Kind == SparseList }

// isOther says whether nothing can be learned from the column.
func (c *Column) isOther() bool { return c.Kind >= Other && c.Kind != SparseList }

func (c *Column) isNull(row int) bool {
	return c.Kind == Empty || (c.Null != nil && c.Null[row]) ||
		(c.Kind == Float && math.IsNaN(c.Floats[row])) || (c.Kind == Text && c.Texts[row] == "")
}

// inWords names the column's type for a message.
func (c *Column) inWords() string {
	switch {
	case c.isList():
		return fmt.Sprintf("a list of %d numbers", c.Width)
	case c.Kind < Other:
		return [...]string{"empty", "a number", "a number", "a boolean", "text", "", "a timestamp"}[c.Kind]
	case c.Type != "":
		return "of type " + clip(c.Type, maxQuoted)
	}
	return "of a type that cannot be learned from"
}

// maxQuoted keeps a message that quotes the user's text within MaxReasonBytes.
const maxQuoted = 48

func quote(text string) string {
	if len(text) > maxQuoted {
		text = clip(text, maxQuoted) + "…"
	}
	return strconv.Quote(text)
}

// clip cuts text to at most size bytes, between characters.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}
