// Package input is what the formats share for reading a file: the [Source] of
// its bytes, and the [Format] that each provides.
package input

import (
	"iter"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

// Format is one kind of data file. Only Open is required.
type Format struct {
	// The signs that a file is of this format, strongest first. head is the file's first bytes.
	HasMagic   func(head []byte) bool
	Extensions []string // in lower case, with the dot
	LooksLike  func(head []byte) bool

	// Open starts to read. A text format checks what it can of the file first.
	Open func(*Source, Options) (Batches, error)
}

// Batches is a file's content. A format sets one field, whichever is natural to it.
type Batches struct {
	Rows   iter.Seq2[model.Rows, error]     // in batches of Options.RowsPerBatch
	Tables iter.Seq2[columnar.Table, error] // in the file's own batches, for Rebatch
}

// Options say how to read a file. Their defaults are already filled in.
type Options struct {
	Columns   model.Columns
	Limits    model.Limits
	BatchRows int // 0 leaves it to DefaultBatchRows
	Warn      func(message string)

	PreferSparse bool // as in arrowio.FileOptions
}

// RowsPerBatch returns the batch size for rows of so many cells.
func (o Options) RowsPerBatch(width int) int {
	if o.BatchRows > 0 {
		return o.BatchRows
	}
	return DefaultBatchRows(width)
}

// A batch holds about batchCells, which is 4 MiB of numbers. The least rows spread the
// cost of a batch when rows are very wide, and the most keep progress smooth.
const (
	batchCells   = 1 << 19
	minBatchRows = 16
	maxBatchRows = 4096
)

// DefaultBatchRows returns a good batch size for rows of so many cells.
func DefaultBatchRows(width int) int {
	return min(maxBatchRows, max(minBatchRows, batchCells/max(1, width)))
}
