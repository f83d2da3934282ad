package ipc

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/endian"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/refusal"
	"github.com/hinge/hinge/model"
)

var compressions = map[string][]arrowipc.Option{"plain": nil, "zstd": {arrowipc.WithZstd()}, "lz4": {arrowipc.WithLZ4()}}

// zeros returns a record of so many float64 columns.
func zeros(rows, columns int) arrow.Record {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(make([]byte, 8*rows))}
	column := array.MakeFromData(array.NewData(arrowtest.Float64, rows, buffers, nil, 0, 0))
	var names []string
	for i := range columns {
		names = append(names, fmt.Sprint("x", i))
	}
	return arrowtest.Record(strings.Join(names, " "), slices.Repeat([]arrow.Array{column}, columns)...)
}

// wantCount checks that a payload is read under a limit of count bytes, and refused under one byte less.
func wantCount(t *testing.T, payload []byte, count int) {
	t.Helper()
	limits := arrowtest.DefaultLimits
	limits.DecodedBytes = model.Bytes(count)
	if _, err := Decode(payload, limits); err != nil {
		t.Errorf("under a limit of %d bytes: %v", count, err)
	}
	limits.DecodedBytes--
	_, err := Decode(payload, limits)
	arrowtest.WantRefusal(t, err, refusal.TooLarge, "limits.decoded_bytes")
}

func TestAZstdMessageOf130MiBIsRead(t *testing.T) {
	const columns, rows = 20, 130 << 20 / 8 / 20
	payload := arrowtest.Stream(t, compressions["zstd"], zeros(rows, columns))
	if got := mustDecode(t, payload); got.Len != rows || len(got.Columns) != columns {
		t.Errorf("got %d rows of %d columns", got.Len, len(got.Columns))
	}
}

// The counts are those that docs/messages.md gives under Limits.
func TestEachCellCountsOnce(t *testing.T) {
	const repeats = 1000
	number, text := arrowtest.Float64, arrowtest.Text
	for _, c := range []struct {
		dt    arrow.DataType
		cells string
		count int
	}{
		{number, `1, 2`, 2 * 8},
		{number, `1, null`, 2 * 8},
		{arrow.PrimitiveTypes.Int8, `1, null`, 2 * 8},
		{arrow.PrimitiveTypes.Uint64, `1, null`, 2 * (64 + 8)},
		{text, `"abc", null`, 2*16 + 3},
		{arrow.BinaryTypes.LargeString, `"abc", null`, 2*16 + 3},
		{arrow.BinaryTypes.StringView, `"longer than twelve", null`, 2*16 + 18},
		{arrowtest.DictionaryOf(text), `"abc", null`, 2*16 + 3},
		{arrowtest.DictionaryOf(number), `1, 2, null`, 3 * 8},
		{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, number), `1, 1, 2, 2`, 4 * 8},
		{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, text), `"abc", "abc", null`, 3*16 + 2*3},
		{arrow.StructOf(arrow.Field{Name: "a", Type: number, Nullable: true}), `{"a": 1}, null`, 2 * (8 + 8)},
		{arrow.ListOf(number), `[1, 2, 3], [4, 5, 6]`, 2 * (8 + 3*8)},
		{arrow.ListOf(number), `[1, 2, 3], null`, 2 * (8 + 3*8)},
		{arrow.FixedSizeListOf(3, number), `[1, 2, 3], null`, 2 * (8 + 3*8)},
		{arrow.ListOf(number), `[1, 2, 3], [4, 5, 6], [7]`, 3*(8+3*8) + 48},
		{arrow.ListOf(text), `["abc"], null`, 2*8 + 16 + 3},
	} {
		record := arrowtest.Record("x", arrowtest.Array(t, c.dt, "["+strings.Repeat(c.cells+",", repeats-1)+c.cells+"]"))
		for name, options := range compressions {
			t.Run(fmt.Sprintf("%s of %s as %s", c.dt.Name(), c.cells, name), func(t *testing.T) {
				wantCount(t, arrowtest.Stream(t, options, record), repeats*c.count)
				wantCount(t, arrowtest.Stream(t, options, record, record), 2*repeats*c.count)
			})
		}
	}
}

func TestBigEndianCellsCountOnce(t *testing.T) {
	record := zeros(1000, 2)
	record = withSchema(record, record.Schema().WithEndianness(endian.BigEndian))
	for _, options := range compressions {
		wantCount(t, arrowtest.Stream(t, options, record), 1000*2*8)
	}
}

func TestEachBatchOfAFileHasTheWholeLimit(t *testing.T) {
	record := zeros(int(arrowtest.SmallLimits.DecodedBytes)/8/16, 16)
	payload, rows := arrowtest.Stream(t, compressions["zstd"], record, record, record), 0
	for table, err := range readStream(strings.NewReader(string(payload)), arrowtest.SmallLimits) {
		if err != nil {
			t.Fatal(err)
		}
		rows += table.Len
	}
	if want := 3 * int(record.NumRows()); rows != want {
		t.Errorf("got %d rows, want %d", rows, want)
	}
}

func TestACompressedBatchIsRefusedBeforeAnyOfItIsDecompressed(t *testing.T) {
	const textBytes, limit = 3 << 20, 4 << 20
	long := arrowtest.Array(t, arrowtest.Text, `["`+strings.Repeat("x", textBytes)+`"]`)
	for _, codec := range []string{"zstd", "lz4"} {
		payload := arrowtest.Stream(t, compressions[codec], arrowtest.Record("fits too_much", long, long))
		var err error
		used := arrowtest.AllocatedBy(func() { _, err = Decode(payload, model.Limits{MessageRows: 1, DecodedBytes: limit}) })
		arrowtest.WantRefusal(t, err, refusal.TooLarge, "more than 4.0 MiB")
		if used >= textBytes {
			t.Errorf("%s: the refusal cost %d bytes", codec, used)
		}
	}
}

func TestBytesThatNoCellUsesAreStillBounded(t *testing.T) {
	// Each of these values counts 16 bytes, but takes only 4 in a buffer.
	manyValues := arrowtest.Coded(t, "["+strings.Repeat(`"",`, 100_000)+`"a"]`, `[0]`)
	beneathANull := func(size int) arrow.Record {
		offsets := arrow.GetBytes([]int32{0, int32(size)})
		buffers := []*memory.Buffer{memory.NewBufferBytes([]byte{0}), memory.NewBufferBytes(offsets), memory.NewBufferBytes(make([]byte, size))}
		return arrowtest.Record("x", array.MakeFromData(array.NewData(arrowtest.Text, 1, buffers, nil, 1, 0)))
	}
	for name, records := range map[string][]arrow.Record{
		"a dictionary":     {manyValues},
		"one buffer":       {beneathANull(32 << 20)},
		"a buffer a batch": slices.Repeat([]arrow.Record{beneathANull(512 << 10)}, 64),
	} {
		t.Run(name, func(t *testing.T) {
			wantCheapRefusal(t, arrowtest.Stream(t, compressions["zstd"], records...), refusal.TooLarge, "limits.decoded_bytes")
		})
	}
}
