package columnar_test

import (
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/ipc"
)

func mustDecode(t testing.TB, payload []byte) columnar.Table {
	t.Helper()
	table, err := ipc.Decode(payload, arrowtest.DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func tableOf(t testing.TB, names string, arrays ...arrow.Array) columnar.Table {
	t.Helper()
	return mustDecode(t, arrowtest.Stream(t, nil, arrowtest.Record(names, arrays...)))
}

func mustEncode(t testing.TB, table columnar.Table, maxBytes int) [][]byte {
	t.Helper()
	parts, err := ipc.Encode(table, maxBytes)
	if err != nil {
		t.Fatal(err)
	}
	for i, part := range parts {
		if len(part) > maxBytes {
			t.Fatalf("part %d takes %d bytes of %d", i, len(part), maxBytes)
		}
	}
	return parts
}
