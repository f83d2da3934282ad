package ipc

import (
	"bytes"

	"github.com/apache/arrow/go/v17/arrow"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/hinge/hinge/arrowio/internal/columnar"
)

// ToRecord copies t for the Arrow library's writers. It need not be released.
func ToRecord(t columnar.Table) (arrow.Record, error) {
	reader, err := arrowipc.NewReader(bytes.NewReader(Marshal(t)))
	if err != nil {
		return nil, err
	}
	return reader.Read()
}
