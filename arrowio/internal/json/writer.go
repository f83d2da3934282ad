package json

import (
	"io"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/output"
)

// NewWriter returns a Writer of one object a line.
func NewWriter(out io.Writer) output.Writer { return writer{out} }

type writer struct{ out io.Writer }

func (w writer) Write(record arrow.Record) error {
	var line []byte
	for i := range int(record.NumRows()) {
		line = append(line[:0], '{')
		for c, column := range record.Columns() {
			line = output.AppendJSONMember(line, c, record.ColumnName(c), column, i)
		}
		line = append(line, "}\n"...)
		if _, err := w.out.Write(line); err != nil {
			return err
		}
	}
	return nil
}

func (writer) Close() error { return nil }
