package model

// Rows is a batch of input, column by column, in the user's own units. Whoever
// receives one only reads it.
type Rows struct {
	Len     int
	Columns []Column
}

// Kind is the sort of value that a Column holds.
type Kind uint8

// The kinds of column. Each names the slice that holds its values.
const (
	Empty     Kind = iota // every cell is null, so the type is unknown; no slice
	Int                   // Ints
	Float                 // Floats; NaN counts as null
	Bool                  // Ints, 0 or 1
	Text                  // Texts
	List                  // Floats, Width to a row; a null element is NaN
	Timestamp             // Ints, nanoseconds since 1970 UTC
	Other                 // nothing that can be learned from; no slice
)

// Column is one named column of Rows.
type Column struct {
	Name string
	Kind Kind

	Ints   []int64
	Floats []float64
	Texts  []string
	Width  int    // the length of a List's rows
	Null   []bool // nil when no cell is null

	// Sparse marks a List that goes on with zeros past its Width, as the rows
	// of a LIBSVM file do. Its Width may differ from batch to batch.
	Sparse bool

	// Faults says, by row, why a cell could not be read, such as a list of
	// another length. Such a row is unusable if the column is in use.
	Faults map[int]string

	Type  string // the source's name for the type, for messages
	Index bool   // a data frame's index, which is a feature only if named
}
