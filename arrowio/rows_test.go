package arrowio

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/float16"

	"github.com/hinge/hinge/model"
)

// show prints a column's kind and cells: "-" for a null, "!" for a fault.
func show(c model.Column, rows int) string {
	kinds := []string{"empty", "int", "float", "bool", "text", "list", "timestamp", "other"}
	words := []string{kinds[c.Kind]}
	for i := range rows {
		var cell any = "?"
		switch {
		case c.Faults[i] != "":
			cell = "!"
		case c.Null != nil && c.Null[i]:
			cell = "-"
		case c.Kind == model.List:
			cell = c.Floats[i*c.Width : (i+1)*c.Width]
		case c.Texts != nil:
			cell = c.Texts[i]
		case c.Floats != nil:
			cell = c.Floats[i]
		case c.Ints != nil:
			cell = c.Ints[i]
		}
		words = append(words, fmt.Sprint(cell))
	}
	return strings.Join(words, " ")
}

func showAll(table *Table) map[string]string {
	shown := map[string]string{}
	for _, c := range table.Rows().Columns {
		shown[c.Name] = show(c, table.Len())
	}
	return shown
}

var (
	number   = arrow.PrimitiveTypes
	temporal = arrow.FixedWidthTypes
	twoWays  = []arrow.Field{{Name: "n", Type: i64, Nullable: true}, {Name: "s", Type: utf8Type, Nullable: true}}
)

// typeCases has a column of each type, as the Arrow library's JSON, and what a model gets from it.
var typeCases = []struct {
	dt         arrow.DataType
	json, want string
}{
	{arrow.Null, `[null, null]`, "empty - -"},
	{temporal.Boolean, `[true, null, false, true]`, "bool 1 - 0 1"},
	{number.Int8, `[-128, null, 127]`, "int -128 - 127"},
	{number.Int16, `[-32768, 1]`, "int -32768 1"},
	{number.Int32, `[-2147483648, 1]`, "int -2147483648 1"},
	{i64, `[-9007199254740993, null, 3, 4, 5]`, "int -9007199254740993 - 3 4 5"},
	{number.Uint8, `[255, 0]`, "int 255 0"},
	{number.Uint16, `[65535, 0]`, "int 65535 0"},
	{number.Uint32, `[4294967295, 0]`, "int 4294967295 0"},
	{number.Uint64, `[9223372036854775807, 0]`, "int 9223372036854775807 0"},
	{number.Uint64, `[18446744073709551615, 7]`, "float 18446744073709551615 7"},
	{temporal.Float16, `[-1.5, null, 65504]`, "float -1.5 - 65504"},
	{number.Float32, `[0.25, null]`, "float 0.25 -"},
	{f64, `[0.1, null, "-Inf"]`, "float 0.1 - -Inf"},
	{&arrow.Decimal128Type{Precision: 9, Scale: 1}, `["0.3", null, "-12.7"]`, "float 0.3 - -12.7"},
	{&arrow.Decimal256Type{Precision: 50, Scale: 2}, `["-1.25", "100000000000000000000"]`, "float -1.25 1e+20"},
	{&arrow.Decimal128Type{Precision: 38}, `["-5", "6"]`, "int -5 6"},
	{&arrow.Decimal128Type{Precision: 38}, `["-5", "18446744073709551616"]`, "float -5 18446744073709551616"},
	{utf8Type, `["é", null, "", "b"]`, "text é -  b"},
	{arrow.BinaryTypes.LargeString, `["a", null]`, "text a -"},
	{arrow.BinaryTypes.StringView, `["short", null, "longer-than-twelve", "x"]`, "text short - longer-than-twelve x"},
	{dictionaryOf(utf8Type), `["b", "a", null, "b"]`, "text b a - b"},
	{dictionaryOf(f64), `[2.5, null, 2.5]`, "float 2.5 - 2.5"},
	{arrow.RunEndEncodedOf(number.Int32, utf8Type), `["a", "a", null, "b", "b"]`, "text a a - b b"},
	{&arrow.FixedSizeBinaryType{ByteWidth: 16}, `["AAECAwQFBgcICQoLDA0ODw==", null]`, "text 00010203-0405-0607-0809-0a0b0c0d0e0f -"},
	{temporal.Timestamp_ms, `[1500, null, 253402300800000]`, "timestamp 1500000000 - 9223372036854000000"},
	{temporal.Date32, `["1970-01-02", "1969-12-31"]`, "timestamp 86400000000000 -86400000000000"},
	{temporal.Date64, `["1970-01-02"]`, "timestamp 86400000000000"},
	{temporal.Duration_s, `[2]`, "timestamp 2000000000"},
	{arrow.ListOf(f64), `[[1, 2], null, [3, null], [5, 6]]`, "list [1 2] - [3 NaN] [5 6]"},
	{arrow.ListOf(number.Int8), `[[1], [2, 3], [], [4, 5], [], []]`, "list ! [2 3] ! [4 5] ! !"},
	{arrow.ListOf(f64), `[null, []]`, "empty - -"},
	{arrow.LargeListOf(temporal.Boolean), `[[true, false]]`, "list [1 0]"},
	{arrow.ListViewOf(number.Float32), `[[1, 2], null, [3, 4], [5, 6]]`, "list [1 2] - [3 4] [5 6]"},
	{arrow.LargeListViewOf(i64), `[[1], [2]]`, "list [1] [2]"},
	{arrow.FixedSizeListOf(2, number.Float32), `[[1, 2], null, [3, 4], [5, 6]]`, "list [1 2] - [3 4] [5 6]"},
	{arrow.ListOf(arrow.FixedSizeListOf(2, f64)), `[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]`, "list [1 2 3 4] [5 6 7 8]"},
	{arrow.BinaryTypes.Binary, `["/w==", null]`, "other ? -"},
	{arrow.ListOf(dictionaryOf(utf8Type)), `[["a"], [], null, ["b", "a"]]`, "other ? ? - ?"},
	{arrow.StructOf(twoWays...), `[{"n": 1, "s": "a"}, null, {"n": null, "s": "b"}, {"n": 2, "s": null}]`, "other ? - ? ?"},
	{arrow.MapOf(utf8Type, i64), `[[{"key": "a", "value": 1}], null, [], [{"key": "b", "value": null}]]`, "other ? - ? ?"},
	{arrow.DenseUnionOf(twoWays, []arrow.UnionTypeCode{3, 7}), `[[3, 1], [7, "a"], [3, null], [7, "b"]]`, "other ? ? ? ?"},
	{arrow.SparseUnionOf(twoWays, []arrow.UnionTypeCode{3, 7}), `[[7, "a"], [3, 1], [3, 2], [7, "b"]]`, "other ? ? ? ?"},
}

func TestEveryTypeBecomesRows(t *testing.T) {
	for _, c := range typeCases {
		record := recordOf("x", arrayOf(t, c.dt, c.json))
		once := mustDecode(t, streamOf(t, nil, record))
		twice := mustDecode(t, streamOf(t, nil, record, record))
		for how, table := range map[string]*Table{
			"alone":           once,
			"as a first half": twice.Slice(0, once.Len()),
			"as a last half":  twice.Slice(once.Len(), twice.Len()),
			"sent on":         mustDecode(t, once.stream()),
		} {
			checkRows(t, table.Rows())
			checkRows(t, table.Slice(1, 1).Rows())
			if got := showAll(table)["x"]; got != c.want {
				t.Errorf("%s %s: got %q, want %q", c.dt, how, got, c.want)
			}
		}
	}
}

func TestRowsLeavesThePayloadAlone(t *testing.T) {
	payload := streamOf(t, nil, recordOf("x at", arrayOf(t, f64, `[1, null]`), arrayOf(t, temporal.Timestamp_s, `[1, 2]`)))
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
	halves := array.NewFloat16Builder(allocator)
	halves.AppendValues([]float16.Num{float16.FromBits(1), float16.FromBits(0xFC00), float16.FromBits(0x7E00)}, nil)
	if got, want := showAll(tableOf(t, "x", halves.NewArray()))["x"], fmt.Sprint("float ", smallest, " -Inf NaN"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFromRowsSurvivesTheWire(t *testing.T) {
	rows := model.Rows{Len: 2, Columns: []model.Column{
		{Name: "n", Kind: model.Int, Ints: []int64{1, 0}, Null: []bool{false, true}, Index: true},
		{Name: "x", Kind: model.Float, Floats: []float64{nan, 2.5}},
		{Name: "b", Kind: model.Bool, Ints: []int64{0, 1}},
		{Name: "s", Kind: model.Text, Texts: []string{"caf\xe9", "b"}, Faults: map[int]string{1: "unreadable"}},
		{Name: "at", Kind: model.Timestamp, Ints: []int64{5, 6}},
		{Name: "v", Kind: model.List, Width: 2, Floats: []float64{1, 2, 3, nan}, Sparse: true, FromZero: true},
		{Name: "zeros", Kind: model.List, Sparse: true},
		{Name: "none", Kind: model.Empty},
	}}
	want := []string{"int 1 -", "float - 2.5", "bool 0 1", "text caf\uFFFD -", "timestamp 5 6", "list [1 2] [3 NaN]", "list [0] [0]", "empty - -"}
	got := mustDecode(t, mustEncode(t, FromRows(rows), 1<<20)[0]).Rows().Columns
	for i, sent := range rows.Columns {
		if c := got[i]; show(c, 2) != want[i] || c.Name != sent.Name || c.Index != sent.Index || c.Sparse != sent.Sparse || c.FromZero != sent.FromZero {
			t.Errorf("got %+v, want %s from %+v", c, want[i], sent)
		}
	}
}
