package columnar_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/arrowio/internal/refusal"
)

// rewrittenByLibrary shows the column x as the Arrow library writes it, or why that fails.
func rewrittenByLibrary(record arrow.Record) string {
	var stream bytes.Buffer
	writer := arrowipc.NewWriter(&stream, arrowipc.WithSchema(record.Schema()))
	if writer.Write(record) != nil || writer.Close() != nil {
		return "not written"
	}
	table, err := ipc.Decode(stream.Bytes(), arrowtest.DefaultLimits)
	if err != nil {
		return err.Error()
	}
	return arrowtest.ShowAll(table.Rows())["x"]
}

// Splitting an output slices its columns, which is why they are rebuilt as plain types.
func TestSlicesOfEncodedColumnsKeepTheirValues(t *testing.T) {
	for want, a := range map[string]arrow.Array{
		"list [3 4] [5 6]": arrowtest.Array(t, arrow.ListViewOf(arrowtest.Float64), `[[1, 2], [3, 4], [5, 6], [7, 8]]`),
		"text b c":         arrowtest.Array(t, arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, arrowtest.Text), `["a", "b", "c", "c"]`),
	} {
		if got := arrowtest.ShowAll(mustDecode(t, ipc.Marshal(tableOf(t, "x", a).Slice(1, 3))).Rows())["x"]; got != want {
			t.Errorf("%s: got %q, want %q", a.DataType(), got, want)
		}
		if a.DataType().ID() == arrow.LIST_VIEW && rewrittenByLibrary(arrowtest.Record("x", a).NewSlice(1, 3)) == want {
			t.Errorf("the Arrow library now writes a slice of %s rightly", a.DataType())
		}
	}
}

func TestListsThatAreSharedAreStillChecked(t *testing.T) {
	lists := arrowtest.Array(t, arrow.ListOf(arrowtest.Float64), `[[1, 2], [3, 4], [5, 6]]`)
	payload := arrowtest.Stream(t, nil, arrowtest.Record("x", lists), arrowtest.Record("x", lists))
	before := slices.Clone(payload)
	if got := arrowtest.ShowAll(mustDecode(t, payload).Rows())["x"]; got != "list [1 2] [3 4] [5 6] [1 2] [3 4] [5 6]" || !bytes.Equal(payload, before) {
		t.Errorf("two batches gave %q, or changed the payload", got)
	}
	offsets := func(ends ...int32) []byte { return arrow.GetBytes(ends) }
	for _, wrong := range [][]byte{offsets(0, 4, 2, 6), offsets(0, -2, 4, 6), offsets(0, 9, 9, 6), offsets(0, 2, 4, 7)} {
		_, err := ipc.Decode(bytes.Replace(payload, offsets(0, 2, 4, 6), wrong, 1), arrowtest.DefaultLimits)
		arrowtest.WantRefusal(t, err, refusal.Damaged, "points outside")
	}
}
