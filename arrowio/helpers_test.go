package arrowio

import (
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/model"
)

func mustDecode(t testing.TB, payload []byte) *Table {
	t.Helper()
	table, err := Decode(payload, arrowtest.DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func tableOf(t testing.TB, names string, arrays ...arrow.Array) *Table {
	t.Helper()
	return mustDecode(t, arrowtest.Stream(t, nil, arrowtest.Record(names, arrays...)))
}

func mustEncode(t testing.TB, table *Table, maxBytes int) [][]byte {
	t.Helper()
	parts, err := table.Encode(maxBytes)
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

func wantRefusal(t testing.TB, err error, code, words string) {
	t.Helper()
	var refused *Error
	if !errors.As(err, &refused) || refused.Code != code || !strings.Contains(refused.Reason, words) {
		t.Fatalf("got %#v, want code %s and the words %q", err, code, words)
	}
}

func mustPredict(t testing.TB, in *Table, p model.Predictions, keep ...string) *Table {
	t.Helper()
	out, err := Predictions(in, p, model.Columns{ID: "id", Keep: keep}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// keepingAll returns predictions that keep every column of in that can be kept.
func keepingAll(t testing.TB, in *Table) *Table {
	t.Helper()
	var keep []string
	for _, f := range in.data.Fields {
		if _, err := Predictions(in.Slice(0, 0), model.Predictions{}, model.Columns{Keep: []string{f.Name}}, 0); err == nil {
			keep = append(keep, f.Name)
		}
	}
	return mustPredict(t, in, arrowtest.Predictions(in.Len(), model.Text, "a"), keep...)
}
