package ipc

import (
	"bytes"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

// FromRecord copies a record of the Arrow library's.
func FromRecord(record arrow.Record) (columnar.Table, error) {
	var stream bytes.Buffer
	writer := arrowipc.NewWriter(&stream, arrowipc.WithSchema(record.Schema()))
	if err := writer.Write(record); err != nil {
		return columnar.Table{}, err
	}
	if err := writer.Close(); err != nil {
		return columnar.Table{}, err
	}
	return Decode(stream.Bytes(), model.Limits{MessageRows: math.MaxInt32, DecodedBytes: math.MaxInt64})
}

// ToRecord copies t for the Arrow library's writers. It need not be released.
func ToRecord(t columnar.Table) (arrow.Record, error) {
	reader, err := arrowipc.NewReader(bytes.NewReader(Marshal(t)))
	if err != nil {
		return nil, err
	}
	return reader.Read()
}
