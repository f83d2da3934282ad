package output

import (
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// FixedSchema returns a Writer for a format that has one schema. It calls start with
// the first record's schema, and refuses a later record whose columns differ.
func FixedSchema(out io.Writer, start func(io.Writer, *arrow.Schema) (Writer, error)) Writer {
	return &fixedSchemaWriter{out: out, start: start}
}

type fixedSchemaWriter struct {
	out   io.Writer
	start func(io.Writer, *arrow.Schema) (Writer, error)

	schema *arrow.Schema
	file   Writer
}

func (w *fixedSchemaWriter) Write(record arrow.Record) error {
	if w.file == nil {
		if err := w.open(record.Schema()); err != nil {
			return err
		}
	}
	if got, want := int(record.NumCols()), w.schema.NumFields(); got != want {
		return fmt.Errorf("the output changed from %d columns to %d; write csv or json, which allow that", want, got)
	}
	for c, want := range w.schema.Fields() {
		if got := record.Schema().Field(c); got.Name != want.Name || !arrow.TypeEqual(got.Type, want.Type) {
			return fmt.Errorf("column %q (%s) of the output changed to %q (%s); write csv or json, which allow that",
				want.Name, want.Type, got.Name, got.Type)
		}
	}
	return w.file.Write(array.NewRecord(w.schema, record.Columns(), record.NumRows()))
}

func (w *fixedSchemaWriter) open(schema *arrow.Schema) error {
	file, err := w.start(w.out, schema)
	if err == nil {
		w.schema, w.file = schema, file
	}
	return err
}

func (w *fixedSchemaWriter) Close() error {
	if w.file == nil {
		if err := w.open(arrow.NewSchema(nil, nil)); err != nil {
			return err
		}
	}
	return w.file.Close()
}
