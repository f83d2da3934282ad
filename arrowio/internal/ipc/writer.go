package ipc

import (
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/hinge/hinge/arrowio/internal/output"
)

// NewWriter returns a Writer of an IPC file.
func NewWriter(out io.Writer) output.Writer { return output.FixedSchema(out, newFileWriter) }

func newFileWriter(out io.Writer, schema *arrow.Schema) (output.Writer, error) {
	return arrowipc.NewFileWriter(&positionWriter{out: out}, arrowipc.WithSchema(schema))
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
