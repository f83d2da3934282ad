// Package output is what the formats share for writing a file: the [Writer]
// that each provides, and how a cell is spelled as text.
package output

import (
	"github.com/apache/arrow/go/v17/arrow"
)

// Writer writes records, one after another, in one format. Close does not close the destination.
type Writer interface {
	Write(arrow.Record) error
	Close() error
}

// ColumnNames returns the names of a record's columns.
func ColumnNames(record arrow.Record) []string {
	names := make([]string, record.NumCols())
	for i := range names {
		names[i] = record.ColumnName(i)
	}
	return names
}
