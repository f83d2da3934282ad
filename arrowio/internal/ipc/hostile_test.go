package ipc

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/refusal"
)

func wantCheapRefusal(t *testing.T, payload []byte, code, words string) {
	t.Helper()
	var err error
	used := arrowtest.AllocatedBy(func() { _, err = Decode(payload, arrowtest.SmallLimits) })
	if used > arrowtest.SmallAllocation {
		t.Errorf("%d bytes cost %d", len(payload), used)
	}
	arrowtest.WantRefusal(t, err, code, words)
}

// craftedSchema returns a stream whose one column is the field that build makes.
func craftedSchema(build func(*flatbuffers.Builder) flatbuffers.UOffsetT) []byte {
	b := flatbuffers.NewBuilder(0)
	fields := craftedVector(b, build(b))
	b.StartObject(schemaFields + 1)
	b.PrependUOffsetTSlot(schemaFields, fields, 0)
	b.Finish(b.EndObject())
	schema := b.FinishedBytes()
	message := append(appendMessage(nil, kindSchema, int(rootOf(schema).Pos), 0), schema...)
	return slices.Concat(endOfStream[:4], le.AppendUint32(nil, uint32(len(message))), message, endOfStream)
}

func craftedVector(b *flatbuffers.Builder, tables ...flatbuffers.UOffsetT) flatbuffers.UOffsetT {
	b.StartVector(4, len(tables), 4)
	for _, table := range tables {
		b.PrependUOffsetT(table)
	}
	return b.EndVector(len(tables))
}

// craftedField makes a field "x" whose type has the given int32 details.
func craftedField(b *flatbuffers.Builder, kind byte, details []int32, children ...flatbuffers.UOffsetT) flatbuffers.UOffsetT {
	name, vector := b.CreateString("x"), craftedVector(b, children...)
	b.StartObject(len(details))
	for i, detail := range details {
		b.PrependInt32Slot(i, detail, 0)
	}
	typeTable := b.EndObject()
	b.StartObject(fieldChildren + 1)
	b.PrependUOffsetTSlot(fieldName, name, 0)
	b.PrependByteSlot(fieldTypeKind, kind, 0)
	b.PrependUOffsetTSlot(fieldType, typeTable, 0)
	b.PrependUOffsetTSlot(fieldChildren, vector, 0)
	return b.EndObject()
}

func TestFalseLengthsCostNothing(t *testing.T) {
	good := arrowtest.Stream(t, nil, arrowtest.Readings(t))
	manyFields := slices.Clone(good)
	root := rootOf(manyFields[8:])
	table, _ := root.tableAt(messageHeader)
	le.PutUint32(table.Bytes[table.Vector(flatbuffers.UOffsetT(table.Offset(slot(schemaFields))))-4:], 1<<20)

	for code, payload := range map[string][]byte{
		refusal.NotArrow:  []byte("1,2\x04,3\n"), // reads as a length of 70 MB
		refusal.Truncated: slices.Concat(good[:4], []byte{0, 0, 0, 4}, good[8:]),
		refusal.Damaged:   manyFields,
	} {
		used := arrowtest.AllocatedBy(func() { _ = readWithLibrary(payload) })
		if used < 2*arrowtest.SmallAllocation {
			t.Errorf("%s: the Arrow library no longer believes it, and took only %d bytes", code, used)
		}
		wantCheapRefusal(t, payload, code, "")
	}
}

func TestASchemaThatSharesItsFieldsCannotMultiply(t *testing.T) {
	const typeNull, typeStruct = 1, 13
	wantCheapRefusal(t, craftedSchema(func(b *flatbuffers.Builder) flatbuffers.UOffsetT {
		field := craftedField(b, typeNull, nil)
		for range 30 { // a billion fields
			field = craftedField(b, typeStruct, nil, field, field)
		}
		return field
	}), refusal.Damaged, "more than its bytes can hold")
}

func TestTypesThatTheLibraryLacksSayWhatToSend(t *testing.T) {
	for words, payload := range map[string][]byte{
		`"x" holds decimal32; cast it to decimal128`: craftedSchema(func(b *flatbuffers.Builder) flatbuffers.UOffsetT {
			return craftedField(b, typeDecimal, []int32{5, 2, 32})
		}),
		`"x" holds 128-bit integers; cast it to int64`: craftedSchema(func(b *flatbuffers.Builder) flatbuffers.UOffsetT {
			return craftedField(b, typeInt, []int32{128, 1})
		}),
	} {
		if readWithLibrary(payload) == nil {
			t.Errorf("the Arrow library now reads it: %s", words)
		}
		wantCheapRefusal(t, payload, refusal.Unsupported, words)
	}
}

func TestValidMessagesThatSwellNameTheirLimit(t *testing.T) {
	const rows = 10_000
	repeated := func(cell string, n int) string { return "[" + strings.Repeat(cell+",", n-1) + cell + "]" }
	longText := `["` + strings.Repeat("x", 100_000) + `"]`
	wide := arrowtest.Array(t, arrow.FixedSizeListOf(100_000, arrowtest.Float64), repeated(repeated("0", 100_000), 2))
	nullsIn := func(size int32) arrow.Array {
		cells := array.NewData(arrow.FixedSizeListOf(size, arrow.Null), 1, []*memory.Buffer{nil}, []arrow.ArrayData{array.NewNull(int(size)).Data()}, 0, 0)
		return array.MakeFromData(cells)
	}
	one := func(a arrow.Array, options ...arrowipc.Option) []byte {
		return arrowtest.Stream(t, options, arrowtest.Record("x", a))
	}
	half := arrowtest.Record("x", array.NewNull(rows/2+1))

	wantCheapRefusal(t, one(array.NewNull(2_000_000_000)), refusal.TooLarge, "more than 10000 rows; send smaller batches, or raise limits.message_rows")
	wantCheapRefusal(t, arrowtest.Stream(t, nil, half, half), refusal.TooLarge, "limits.message_rows")
	for name, payload := range map[string][]byte{
		"null cells":    one(nullsIn(2_000_000_000)),
		"dictionary":    arrowtest.Stream(t, nil, arrowtest.Coded(t, longText, repeated("0", rows))),
		"one run":       one(array.NewRunEndEncodedArray(arrowtest.Array(t, arrow.PrimitiveTypes.Int32, `[10000]`), arrowtest.Array(t, arrowtest.Text, longText), rows, 0)),
		"one long list": one(arrowtest.Array(t, arrow.ListOf(arrow.PrimitiveTypes.Int8), "["+repeated("1", rows)+strings.Repeat(",null", rows-1)+"]")),
		"zstd":          one(wide, arrowipc.WithZstd()),
		"lz4":           one(wide, arrowipc.WithLZ4()),
	} {
		t.Run(name, func(t *testing.T) {
			wantCheapRefusal(t, payload, refusal.TooLarge, "more than 1.0 MiB; send smaller batches, or raise limits.decoded_bytes")
		})
	}
	if _, err := Decode(one(array.NewNull(rows)), arrowtest.SmallLimits); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func TestAZstdFrameGetsNoWindowOfItsOwn(t *testing.T) {
	payload := arrowtest.Stream(t, []arrowipc.Option{arrowipc.WithZstd()}, arrowtest.Record("x", arrowtest.Array(t, arrowtest.Float64, `[1, 2, 3, 4]`)))
	_, frame, _ := bytes.Cut(payload, []byte{0x28, 0xB5, 0x2F, 0xFD})
	frame[0], frame[1] = frame[0]&^0x20, 17<<3 // not a single segment, and a window of 128 MiB
	used := arrowtest.AllocatedBy(func() { _ = readWithLibrary(payload) })
	if used < 2*arrowtest.SmallAllocation {
		t.Errorf("the Arrow library no longer allocates the window: it took only %d bytes", used)
	}
	var in columnar.Table
	used = arrowtest.AllocatedBy(func() { in = mustDecode(t, payload) })
	if used > arrowtest.SmallAllocation || arrowtest.ShowAll(in.Rows())["x"] != "float 1 2 3 4" {
		t.Errorf("got %v for %d bytes", arrowtest.ShowAll(in.Rows()), used)
	}
}

func TestAFooterCannotListABatchTwice(t *testing.T) {
	big := arrowtest.Record("x", arrowtest.Array(t, arrowtest.Float64, "["+strings.Repeat("1,", 999)+"1]"))
	file := arrowtest.File(t, big, big.NewSlice(0, 1))
	footer := rootOf(file[len(file)-10-int(le.Uint32(file[len(file)-10:])):])
	blocks := footer.vectorAt(footerBatches, blockBytes)
	copy(blocks[blockBytes:], blocks[:blockBytes])
	wantCheapRefusal(t, file, refusal.Damaged, "lists more than the file holds")
}
