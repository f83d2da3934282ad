package arrowio

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/hinge/hinge/model"
)

// allocatedBy counts the whole process's bytes, so its callers are not parallel tests.
func allocatedBy(work func()) int {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	work()
	metrics.Read(sample)
	return int(sample[0].Value.Uint64() - before)
}

var smallLimits = model.Limits{MessageRows: 10_000, DecodedBytes: 1 << 20}

// smallAllocation is ample for smallLimits, and far below what the messages here ask for.
const smallAllocation = 24 << 20

func wantCheapRefusal(t *testing.T, payload []byte, code, words string) {
	t.Helper()
	var err error
	if used := allocatedBy(func() { _, err = Decode(payload, smallLimits) }); used > smallAllocation {
		t.Errorf("%d bytes cost %d", len(payload), used)
	}
	wantRefusal(t, err, code, words)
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
	good := streamOf(t, nil, readings(t))
	manyFields := slices.Clone(good)
	root := rootOf(manyFields[8:])
	table, _ := root.tableAt(messageHeader)
	le.PutUint32(table.Bytes[table.Vector(flatbuffers.UOffsetT(table.Offset(slot(schemaFields))))-4:], 1<<20)

	for code, payload := range map[string][]byte{
		codeNotArrow:  []byte("1,2\x04,3\n"), // reads as a length of 70 MB
		codeTruncated: slices.Concat(good[:4], []byte{0, 0, 0, 4}, good[8:]),
		codeDamaged:   manyFields,
	} {
		if used := allocatedBy(func() { _ = readWithLibrary(payload) }); used < 2*smallAllocation {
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
	}), codeDamaged, "more than its bytes can hold")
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
		wantCheapRefusal(t, payload, codeUnsupported, words)
	}
}

func TestValidMessagesThatSwellNameTheirLimit(t *testing.T) {
	const rows = 10_000
	repeated := func(cell string, n int) string { return "[" + strings.Repeat(cell+",", n-1) + cell + "]" }
	longText := `["` + strings.Repeat("x", 100_000) + `"]`
	wide := arrayOf(t, arrow.FixedSizeListOf(100_000, f64), repeated(repeated("0", 100_000), 2))
	nullsIn := func(size int32) arrow.Array {
		cells := array.NewData(arrow.FixedSizeListOf(size, arrow.Null), 1, noBuffers, []arrow.ArrayData{array.NewNull(int(size)).Data()}, 0, 0)
		return array.MakeFromData(cells)
	}
	one := func(a arrow.Array, options ...ipc.Option) []byte { return streamOf(t, options, recordOf("x", a)) }
	half := recordOf("x", array.NewNull(rows/2+1))

	wantCheapRefusal(t, one(array.NewNull(2_000_000_000)), codeTooLarge, "more than 10000 rows; send smaller batches, or raise limits.message_rows")
	wantCheapRefusal(t, streamOf(t, nil, half, half), codeTooLarge, "limits.message_rows")
	for name, payload := range map[string][]byte{
		"null cells":    one(nullsIn(2_000_000_000)),
		"dictionary":    streamOf(t, nil, coded(t, longText, repeated("0", rows))),
		"one run":       one(array.NewRunEndEncodedArray(arrayOf(t, number.Int32, `[10000]`), arrayOf(t, utf8Type, longText), rows, 0)),
		"one long list": one(arrayOf(t, arrow.ListOf(number.Int8), "["+repeated("1", rows)+strings.Repeat(",null", rows-1)+"]")),
		"zstd":          one(wide, ipc.WithZstd()),
		"lz4":           one(wide, ipc.WithLZ4()),
	} {
		t.Run(name, func(t *testing.T) {
			wantCheapRefusal(t, payload, codeTooLarge, "more than 1.0 MiB; send smaller batches, or raise limits.decoded_bytes")
		})
	}
	if _, err := Decode(one(array.NewNull(rows)), smallLimits); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func TestAZstdFrameGetsNoWindowOfItsOwn(t *testing.T) {
	payload := streamOf(t, []ipc.Option{ipc.WithZstd()}, recordOf("x", arrayOf(t, f64, `[1, 2, 3, 4]`)))
	_, frame, _ := bytes.Cut(payload, []byte{0x28, 0xB5, 0x2F, 0xFD})
	frame[0], frame[1] = frame[0]&^0x20, 17<<3 // not a single segment, and a window of 128 MiB
	if used := allocatedBy(func() { _ = readWithLibrary(payload) }); used < 2*smallAllocation {
		t.Errorf("the Arrow library no longer allocates the window: it took only %d bytes", used)
	}
	var in *Table
	if used := allocatedBy(func() { in = mustDecode(t, payload) }); used > smallAllocation || showAll(in)["x"] != "float 1 2 3 4" {
		t.Errorf("got %v for %d bytes", showAll(in), used)
	}
}

func TestAFooterCannotListABatchTwice(t *testing.T) {
	big := recordOf("x", arrayOf(t, f64, "["+strings.Repeat("1,", 999)+"1]"))
	file := fileOf(t, big, big.NewSlice(0, 1))
	footer := rootOf(file[len(file)-10-int(le.Uint32(file[len(file)-10:])):])
	blocks := footer.vectorAt(footerBatches, blockBytes)
	copy(blocks[blockBytes:], blocks[:blockBytes])
	wantCheapRefusal(t, file, codeDamaged, "lists more than the file holds")
}

// seedMessages returns whole messages of every type and wrapping.
func seedMessages(t testing.TB) [][]byte {
	r := readings(t)
	seeds := [][]byte{
		fileOf(t, r, r),
		fileOf(t, coded(t, `["a", "b"]`, `[1, null]`)),
		streamOf(t, []ipc.Option{ipc.WithLZ4()}, r),
		streamOf(t, []ipc.Option{ipc.WithZstd()}, r, r),
		streamOf(t, []ipc.Option{ipc.WithDictionaryDeltas(true)}, coded(t, `["a"]`, `[0]`), coded(t, `["a", "b"]`, `[1]`)),
	}
	for _, c := range typeCases {
		seeds = append(seeds, streamOf(t, nil, recordOf("id", arrayOf(t, c.dt, c.json))))
	}
	return seeds
}

// survive takes a payload all the way to its predictions, and reports whether it was read.
func survive(t *testing.T, payload []byte) bool {
	defer func() {
		if t.Failed() {
			t.Logf("the payload was %q", payload)
		}
	}()
	var in *Table
	var err error
	if used := allocatedBy(func() { in, err = Decode(payload, smallLimits) }); used > smallAllocation+1000*len(payload) {
		t.Fatalf("it cost %d bytes", used)
	}
	if err != nil {
		if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Code == "" {
			t.Fatalf("got %#v", err)
		}
		return false
	}
	checkRows(t, in.Rows())
	rows := 0
	for _, part := range mustEncode(t, keepingAll(t, in), 64<<10) {
		rows += mustDecode(t, part).Len()
	}
	if rows != in.Len() {
		t.Fatalf("%d predictions for %d rows", rows, in.Len())
	}
	return true
}

func TestDamagedMessagesAreReadOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	extremes := []uint32{0, 1, 1 << 20, 1<<31 - 1, 1 << 31, 1<<32 - 1}
	outcomes := map[bool]int{}
	for _, seed := range seedMessages(t) {
		for at := range seed {
			payload := slices.Clone(seed)
			payload[at] ^= byte(1 + random.IntN(255))
			outcomes[survive(t, payload)]++
			if at%4 == 0 && at+4 <= len(seed) {
				payload = slices.Clone(seed)
				le.PutUint32(payload[at:], extremes[random.IntN(len(extremes))])
				outcomes[survive(t, payload)]++
			}
		}
	}
	t.Logf("%d read, %d refused", outcomes[true], outcomes[false])
	if outcomes[true] < 1000 || outcomes[false] < 1000 {
		t.Error("the damage no longer reaches both outcomes")
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range seedMessages(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, payload []byte) { survive(t, payload) })
}
