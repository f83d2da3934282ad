package ipc

import (
	"bytes"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/columnar"
)

func mustDecode(t testing.TB, payload []byte) columnar.Table {
	t.Helper()
	table, err := Decode(payload, arrowtest.DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func tableOf(t testing.TB, names string, arrays ...arrow.Array) columnar.Table {
	t.Helper()
	return mustDecode(t, arrowtest.Stream(t, nil, arrowtest.Record(names, arrays...)))
}

func readWithLibrary(stream []byte) error {
	reader, err := arrowipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return err
	}
	for reader.Next() {
		reader.Record()
	}
	return reader.Err()
}
