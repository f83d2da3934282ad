package ipc

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/endian"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/refusal"
)

func TestTheSameRowsInAnyWrapping(t *testing.T) {
	r := arrowtest.Readings(t)
	temp, state := r.Column(0), r.Column(1)
	longer := arrowtest.Record("temp state", arrowtest.Array(t, arrowtest.Float64, `[9, 1, 2, null, 4, 9]`), arrowtest.Array(t, arrowtest.Text, `["x", "ok", "fault", "ok", null, "x"]`))
	want := map[string]string{"temp": "float 1 2 - 4", "state": "text ok fault ok -"}
	for name, payload := range map[string][]byte{
		"stream":        arrowtest.Stream(t, nil, r),
		"file":          arrowtest.File(t, r.NewSlice(0, 2), r.NewSlice(2, 4)),
		"three batches": arrowtest.Stream(t, nil, r.NewSlice(0, 1), r.NewSlice(1, 1), r.NewSlice(1, 4)),
		"lz4":           arrowtest.Stream(t, []arrowipc.Option{arrowipc.WithLZ4()}, r),
		"zstd":          arrowtest.Stream(t, []arrowipc.Option{arrowipc.WithZstd()}, r),
		"left unpacked": arrowtest.Stream(t, []arrowipc.Option{arrowipc.WithZstd(), arrowipc.WithMinSpaceSavings(0.99)}, r),
		"reordered":     arrowtest.Stream(t, nil, arrowtest.Record("state temp", state, temp)),
		"sliced":        arrowtest.Stream(t, nil, longer.NewSlice(1, 5)),
		"string views":  arrowtest.Stream(t, nil, arrowtest.Record("temp state", temp, arrowtest.Array(t, arrow.BinaryTypes.StringView, `["ok", "fault", "ok", null]`))),
		"dictionary":    arrowtest.Stream(t, nil, arrowtest.Record("temp state", temp, arrowtest.Coded(t, `["ok", "fault"]`, `[0, 1, 0, null]`).Column(0))),
		"other codes":   arrowtest.Stream(t, nil, arrowtest.Record("temp state", temp, arrowtest.Coded(t, `["fault", null, "ok"]`, `[2, 0, 2, 1]`).Column(0))),
		"unaligned":     append([]byte{0}, arrowtest.Stream(t, nil, r)...)[1:],
	} {
		if got := arrowtest.ShowAll(mustDecode(t, payload).Rows()); !maps.Equal(got, want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestDictionariesThatChangeWithinAStream(t *testing.T) {
	first := arrowtest.Coded(t, `["a", "b"]`, `[1, 0]`)
	for name, payload := range map[string][]byte{
		"delta":       arrowtest.Stream(t, []arrowipc.Option{arrowipc.WithDictionaryDeltas(true)}, first, arrowtest.Coded(t, `["a", "b", "c"]`, `[2, 0]`)),
		"replacement": arrowtest.Stream(t, nil, first, arrowtest.Coded(t, `["c", "a"]`, `[0, 1]`)),
	} {
		if got := arrowtest.ShowAll(mustDecode(t, payload).Rows())["state"]; got != "text b a c a" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func withSchema(record arrow.Record, s *arrow.Schema) arrow.Record {
	return array.NewRecord(s, record.Columns(), record.NumRows())
}

func TestBigEndian(t *testing.T) {
	// The library writes the bytes as they are, so 1<<56 is a big-endian 1.
	r := arrowtest.Record("a b", arrowtest.Array(t, arrowtest.Int64, `[72057594037927936, -1]`), arrowtest.Array(t, arrow.PrimitiveTypes.Uint16, `[512, 1]`))
	got := arrowtest.ShowAll(mustDecode(t, arrowtest.Stream(t, nil, withSchema(r, r.Schema().WithEndianness(endian.BigEndian)))).Rows())
	if got["a"] != "int 1 -1" || got["b"] != "int 2 256" {
		t.Errorf("got %v", got)
	}
}

func TestPandasIndex(t *testing.T) {
	const counter = `[{"kind": "range", "name": %s, "start": %d, "stop": %d, "step": %d}]`
	for indexes, want := range map[string]string{
		`["state"]`:                                "state: text ok fault ok -",
		fmt.Sprintf(counter, `"id"`, 10, 14, 1):    "id: int 10 11 12 13",
		fmt.Sprintf(counter, `"id"`, 9, -1, -3):    "id: int 9 6 3 0",
		fmt.Sprintf(counter, `"id"`, 0, 100, 1):    "", // these rows are some of a longer frame
		fmt.Sprintf(counter, `"temp"`, 0, 4, 1):    "",
		fmt.Sprintf(counter, `null`, 0, 4, 1):      "",
		fmt.Sprintf(counter, `"id"`, 0, 4, 0):      "",
		`"not what pandas writes, and not JSON: }`: "",
	} {
		r := arrowtest.Readings(t)
		pairs := arrow.NewMetadata([]string{"pandas"}, []string{`{"index_columns": ` + indexes + `}`})
		var got []string
		for _, c := range mustDecode(t, arrowtest.Stream(t, nil, withSchema(r, arrow.NewSchema(r.Schema().Fields(), &pairs)))).Rows().Columns {
			if c.Index {
				got = append(got, c.Name+": "+arrowtest.Show(c, 4))
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %q", indexes, got, want)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	good := arrowtest.Stream(t, nil, arrowtest.Readings(t))
	schemaLength := 8 + le.Uint32(good[4:])
	x := arrowtest.Array(t, arrowtest.Float64, `[1]`)
	deep := arrowtest.Float64
	for range 40 {
		deep = arrow.ListOf(deep)
	}
	for _, c := range []struct {
		payload     []byte
		code, words string
	}{
		{nil, refusal.NotArrow, "empty"},
		{[]byte(`{"temp": 1}`), refusal.NotArrow, `starts with "{\"temp`},
		{[]byte("temp,state\n1,ok\n"), refusal.NotArrow, "temp,state"},
		{good[schemaLength:], refusal.NoSchema, "new_stream"},
		{slices.Concat(good[:len(good)-8], good), refusal.Trailing, "one stream"},
		{arrowtest.Stream(t, nil, arrowtest.Record("x x", x, x)), refusal.Duplicate, `"x"`},
		{arrowtest.Stream(t, nil, arrowtest.Record("x", arrowtest.Array(t, deep, `[]`))), refusal.Unsupported, `"x" nests`},
		{bytes.Replace(good, []byte("fault"), []byte("f\xe4ult"), 1), refusal.Damaged, "not UTF-8"},
		{bytes.Replace(good, []byte("state"), []byte("st\xe4te"), 1), refusal.Damaged, "not UTF-8"},
		{arrowtest.Stream(t, nil, arrowtest.Coded(t, `["a"]`, `[1]`)), refusal.Damaged, "outside"},
		{arrowtest.Stream(t, nil, arrowtest.Coded(t, `["a"]`, `[-1]`)), refusal.Damaged, "outside"},
	} {
		_, err := Decode(c.payload, arrowtest.DefaultLimits)
		arrowtest.WantRefusal(t, err, c.code, c.words)
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	r := arrowtest.Readings(t)
	stream, file := arrowtest.Stream(t, nil, r, r), arrowtest.File(t, r, r)
	silent := 0
	for n := 1; n < len(stream); n++ {
		_, err := Decode(stream[:n], arrowtest.DefaultLimits)
		arrowtest.WantRefusal(t, err, refusal.Truncated, "close its writer")
		if readWithLibrary(stream[:n]) == nil {
			silent++
		}
	}
	if silent == 0 {
		t.Error("the Arrow library now notices every truncation itself")
	}
	for n := len(fileMagic); n < len(file); n++ {
		_, err := Decode(file[:n], arrowtest.DefaultLimits)
		arrowtest.WantRefusal(t, err, refusal.Truncated, "footer")
	}
}

// polars and arrow-js write files whose front is not a stream.
func TestAFileIsReadByItsFooter(t *testing.T) {
	file := arrowtest.File(t, arrowtest.Readings(t))
	clear(file[8 : 16+le.Uint32(file[12:])])
	if got := arrowtest.ShowAll(mustDecode(t, file).Rows())["temp"]; got != "float 1 2 - 4" {
		t.Errorf("got %q", got)
	}
}

func TestASecondStreamIsNotSilentlyDropped(t *testing.T) {
	one := arrowtest.Stream(t, nil, arrowtest.Readings(t))
	two := slices.Concat(one, one)
	if err := readWithLibrary(two); err != nil {
		t.Errorf("the Arrow library now notices it too: %v", err)
	}
	_, err := Decode(two, arrowtest.DefaultLimits)
	arrowtest.WantRefusal(t, err, refusal.Trailing, "one stream")
}
