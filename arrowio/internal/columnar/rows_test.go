package columnar_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/float16"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/model"
)

func TestEveryTypeBecomesRows(t *testing.T) {
	for _, c := range arrowtest.TypeCases {
		record := arrowtest.Record("x", arrowtest.Array(t, c.Type, c.JSON))
		once := mustDecode(t, arrowtest.Stream(t, nil, record))
		twice := mustDecode(t, arrowtest.Stream(t, nil, record, record))
		for how, table := range map[string]columnar.Table{
			"alone":           once,
			"as a first half": twice.Slice(0, once.Len),
			"as a last half":  twice.Slice(once.Len, twice.Len),
			"sent on":         mustDecode(t, ipc.Marshal(once)),
		} {
			arrowtest.CheckRows(t, table.Rows())
			arrowtest.CheckRows(t, table.Slice(1, 1).Rows())
			if got := arrowtest.ShowAll(table.Rows())["x"]; got != c.Want {
				t.Errorf("%s %s: got %q, want %q", c.Type, how, got, c.Want)
			}
		}
	}
}

func TestRowsLeavesThePayloadAlone(t *testing.T) {
	payload := arrowtest.Stream(t, nil, arrowtest.Record("x at", arrowtest.Array(t, arrowtest.Float64, `[1, null]`), arrowtest.Array(t, arrow.FixedWidthTypes.Timestamp_s, `[1, 2]`)))
	before := string(payload)
	if x := mustDecode(t, payload).Rows().Columns[0].Floats; !math.IsNaN(x[1]) || string(payload) != before {
		t.Errorf("got %v; the payload changed: %t", x, string(payload) != before)
	}
}

func TestTinyFloat16(t *testing.T) {
	const smallest = 1.0 / (1 << 24)
	if float16.FromBits(1).Float32() == smallest {
		t.Error("the Arrow library now reads these itself: fromFloat16 can go")
	}
	halves := array.NewFloat16Builder(memory.DefaultAllocator)
	halves.AppendValues([]float16.Num{float16.FromBits(1), float16.FromBits(0xFC00), float16.FromBits(0x7E00)}, nil)
	if got, want := arrowtest.ShowAll(tableOf(t, "x", halves.NewArray()).Rows())["x"], fmt.Sprint("float ", smallest, " -Inf NaN"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFromRowsSurvivesTheWire(t *testing.T) {
	rows := model.Rows{Len: 2, Columns: []model.Column{
		{Name: "n", Kind: model.Int, Ints: []int64{1, 0}, Null: []bool{false, true}, Index: true},
		{Name: "x", Kind: model.Float, Floats: []float64{math.NaN(), 2.5}},
		{Name: "b", Kind: model.Bool, Ints: []int64{0, 1}},
		{Name: "s", Kind: model.Text, Texts: []string{"caf\xe9", "b"}, Faults: map[int]string{1: "unreadable"}},
		{Name: "at", Kind: model.Timestamp, Ints: []int64{5, 6}},
		{Name: "v", Kind: model.List, Width: 2, Floats: []float64{1, 2, 3, math.NaN()}, Sparse: true, FromZero: true},
		{Name: "zeros", Kind: model.List, Sparse: true},
		{Name: "none", Kind: model.Empty},
	}}
	want := []string{"int 1 -", "float - 2.5", "bool 0 1", "text caf\uFFFD -", "timestamp 5 6", "list [1 2] [3 NaN]", "list [0] [0]", "empty - -"}
	got := mustDecode(t, mustEncode(t, columnar.FromRows(rows), 1<<20)[0]).Rows().Columns
	for i, sent := range rows.Columns {
		if c := got[i]; arrowtest.Show(c, 2) != want[i] || c.Name != sent.Name || c.Index != sent.Index || c.Sparse != sent.Sparse || c.FromZero != sent.FromZero {
			t.Errorf("got %+v, want %s from %+v", c, want[i], sent)
		}
	}
}
