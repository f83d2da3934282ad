package arrowio

import (
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
)

// typedWriter writes a format that has one schema, which the first record sets.
type typedWriter struct {
	out   io.Writer
	start func(io.Writer, *arrow.Schema) (recordSink, error)

	schema *arrow.Schema
	sink   recordSink
}

type recordSink interface {
	Write(arrow.Record) error
	Close() error
}

func (w *typedWriter) write(record arrow.Record) error {
	if w.sink == nil {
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
	return w.sink.Write(array.NewRecord(w.schema, record.Columns(), record.NumRows()))
}

func (w *typedWriter) open(schema *arrow.Schema) error {
	sink, err := w.start(w.out, schema)
	if err == nil {
		w.schema, w.sink = schema, sink
	}
	return err
}

func (w *typedWriter) close() error {
	if w.sink == nil {
		if err := w.open(arrow.NewSchema(nil, nil)); err != nil {
			return err
		}
	}
	return w.sink.Close()
}

func startArrow(out io.Writer, schema *arrow.Schema) (recordSink, error) {
	return ipc.NewFileWriter(&positionWriter{out: out}, ipc.WithSchema(schema))
}

// positionWriter lets an IPC file go to a pipe: its writer seeks only to ask where it is.
type positionWriter struct {
	out      io.Writer
	position int64
}

func (w *positionWriter) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	w.position += int64(n)
	return n, err
}

func (w *positionWriter) Seek(int64, int) (int64, error) { return w.position, nil }
