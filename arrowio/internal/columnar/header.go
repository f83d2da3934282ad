package columnar

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/model"
)

// Header describes a Table's columns. Tables of one schema share one, and with
// it all the work that depends on the schema alone.
type Header struct {
	Fields          []Field
	AbsentIsMissing bool // as in model.Rows

	// What other packages work out from Fields, kept here so that it is done once.
	EncodedSchema  Lazy[[]byte]                   // the start of an IPC stream
	JSONKeys       Lazy[[][]byte]                 // the names, as each row of JSON repeats them
	StreamOverhead Lazy[int]                      // the most that such a stream takes beyond its cells
	Predictions    atomic.Pointer[PredictionPlan] // the last that was made for these columns

	members   Lazy[*members]
	types     Lazy[[]string]
	constants atomic.Pointer[constantsPlan] // the last that was made
}

// Field describes one column.
type Field struct {
	Name string
	*Form
	Index        bool   // a data frame's index
	Sparse       string // for a model.Column that is Sparse, its first index: "0" or "1"
	constant     bool   // set by WithConstants
	Optional     bool   // becomes null if its row cannot fit a message otherwise
	MaxCellBytes int    // if set, messages are split as if each cell took this many bytes

	member bool // added by WithMembers
}

// PredictionPlan says how the columns of an input become those of its predictions.
type PredictionPlan struct {
	Header  *Header // of the predictions
	Sources []int   // where in the input each copied column is, or −1

	// The settings that it was made for.
	ID      string
	Keep    []string
	Label   model.Kind
	Reasons int
	Keyed   bool
}

// NewHeader returns the Header of fields, which must not change afterwards.
func NewHeader(fields []Field) *Header { return &Header{Fields: fields} }

// WithFields returns a Header that is like h in all but its fields.
func (h *Header) WithFields(fields []Field) *Header {
	return &Header{Fields: fields, AbsentIsMissing: h.AbsentIsMissing}
}

// OptionalColumns returns the positions of the optional columns, largest first.
func (h *Header) OptionalColumns(size func(int) int) []int {
	var positions []int
	for i := range h.Fields {
		if h.Fields[i].Optional {
			positions = append(positions, i)
		}
	}
	slices.SortStableFunc(positions, func(a, b int) int { return size(b) - size(a) })
	return positions
}

// Find returns the position of the named column, or −1. Names match as they do for a model.
func (h *Header) Find(name string) int {
	names := model.Rows{Columns: make([]model.Column, len(h.Fields))}
	for i, f := range h.Fields {
		names.Columns[i].Name = f.Name
	}
	found := names.Column(name)
	return slices.IndexFunc(h.Fields, func(f Field) bool { return found != nil && f.Name == found.Name })
}

func (h *Header) sameColumns(other *Header) bool {
	return h == other || slices.EqualFunc(h.Fields, other.Fields, func(a, b Field) bool {
		return a.Name == b.Name && a.Index == b.Index && a.Sparse == b.Sparse && arrow.TypeEqual(a.Type, b.Type)
	})
}

func (h *Header) typeNames() []string {
	return h.types.Get(func() []string {
		names := make([]string, len(h.Fields))
		for i, f := range h.Fields {
			names[i] = typeName(f.Form)
		}
		return names
	})
}

// Lazy is a value that is computed when it is first needed. Goroutines may share it.
type Lazy[T any] struct {
	once  sync.Once
	value T
}

// Get returns the value, which the first call computes.
func (l *Lazy[T]) Get(compute func() T) T {
	l.once.Do(func() { l.value = compute() })
	return l.value
}
