package arrowio

import (
	"bytes"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
)

// rewrittenByLibrary shows the column x as the Arrow library writes it, or why that fails.
func rewrittenByLibrary(record arrow.Record) string {
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(record.Schema()))
	if writer.Write(record) != nil || writer.Close() != nil {
		return "not written"
	}
	table, err := Decode(stream.Bytes(), defaultLimits)
	if err != nil {
		return err.Error()
	}
	return showAll(table)["x"]
}

// Splitting an output slices its columns, which is why they are rebuilt as plain types.
func TestSlicesOfEncodedColumnsKeepTheirValues(t *testing.T) {
	for want, a := range map[string]arrow.Array{
		"list [3 4] [5 6]": arrayOf(t, arrow.ListViewOf(f64), `[[1, 2], [3, 4], [5, 6], [7, 8]]`),
		"text b c":         arrayOf(t, arrow.RunEndEncodedOf(number.Int32, utf8Type), `["a", "b", "c", "c"]`),
	} {
		if got := showAll(mustDecode(t, tableOf(t, "x", a).Slice(1, 3).stream()))["x"]; got != want {
			t.Errorf("%s: got %q, want %q", a.DataType(), got, want)
		}
		if a.DataType().ID() == arrow.LIST_VIEW && rewrittenByLibrary(recordOf("x", a).NewSlice(1, 3)) == want {
			t.Errorf("the Arrow library now writes a slice of %s rightly", a.DataType())
		}
	}
}

func TestASecondStreamIsNotSilentlyDropped(t *testing.T) {
	one := streamOf(t, nil, readings(t))
	two := slices.Concat(one, one)
	if err := readWithLibrary(two); err != nil {
		t.Errorf("the Arrow library now notices it too: %v", err)
	}
	_, err := Decode(two, defaultLimits)
	wantRefusal(t, err, codeTrailing, "one stream")
}

func TestListsThatAreSharedAreStillChecked(t *testing.T) {
	lists := arrayOf(t, arrow.ListOf(f64), `[[1, 2], [3, 4], [5, 6]]`)
	payload := streamOf(t, nil, recordOf("x", lists), recordOf("x", lists))
	before := slices.Clone(payload)
	if got := showAll(mustDecode(t, payload))["x"]; got != "list [1 2] [3 4] [5 6] [1 2] [3 4] [5 6]" || !bytes.Equal(payload, before) {
		t.Errorf("two batches gave %q, or changed the payload", got)
	}
	offsets := func(ends ...int32) []byte { return arrow.GetBytes(ends) }
	for _, wrong := range [][]byte{offsets(0, 4, 2, 6), offsets(0, -2, 4, 6), offsets(0, 9, 9, 6), offsets(0, 2, 4, 7)} {
		_, err := Decode(bytes.Replace(payload, offsets(0, 2, 4, 6), wrong, 1), defaultLimits)
		wantRefusal(t, err, codeDamaged, "points outside")
	}
}
