package parquet

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	pqfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

// readAll returns what a model gets from the first batch, and the warnings.
func readAll(t testing.TB, content []byte, config model.Columns) (first map[string]string, warnings string, err error) {
	t.Helper()
	options := input.Options{Columns: config, Limits: arrowtest.SmallLimits, Warn: func(message string) { warnings += message }}
	tables, err := read(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), options)
	if err != nil {
		return nil, warnings, err
	}
	batches := 0
	for table, err := range tables {
		if err != nil {
			return nil, warnings, err
		}
		rows := table.Rows()
		arrowtest.CheckRows(t, rows)
		if first == nil {
			first = arrowtest.ShowAll(rows)
		}
		if batches++; batches == 4 { // a few valid bytes can hold billions of nulls
			break
		}
	}
	return first, warnings, nil
}

// survive reads a file in bounded memory, and returns its error.
func survive(t testing.TB, content []byte) (err error) {
	t.Helper()
	used := arrowtest.AllocatedBy(func() { _, _, err = readAll(t, content, model.Columns{}) })
	if used > 4*arrowtest.SmallAllocation+1000*len(content) {
		t.Fatalf("%q cost %d bytes", content, used)
	}
	return err
}

func nestedFile(t testing.TB) []byte {
	place := arrow.StructOf(arrow.Field{Name: "city", Type: arrowtest.Text, Nullable: true}, arrow.Field{Name: "at", Type: arrow.ListOf(arrowtest.Int64), Nullable: true})
	return []byte(arrowtest.Written(t, NewWriter, arrowtest.Record("x place", arrowtest.Array(t, arrowtest.Float64, `[1, null, 3]`),
		arrowtest.Array(t, place, `[{"city": "a", "at": [1, 2]}, {"city": null, "at": []}, null]`))))
}

// textFile has one column of texts.
func textFile(t testing.TB, encoding parquet.Encoding, codec compress.Compression, texts ...parquet.ByteArray) []byte {
	var out bytes.Buffer
	root := schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required,
		schema.FieldList{schema.NewByteArrayNode("t", parquet.Repetitions.Optional, -1)}, -1))
	w := pqfile.NewParquetWriter(&out, root, pqfile.WithWriterProps(parquet.NewWriterProperties(
		parquet.WithDictionaryDefault(false), parquet.WithEncoding(encoding), parquet.WithCompression(codec), parquet.WithStats(false))))
	group, _ := w.AppendBufferedRowGroupChecked()
	column, _ := group.Column(0)
	if _, err := column.(*pqfile.ByteArrayColumnChunkWriter).WriteBatch(texts, slices.Repeat([]int16{1}, len(texts)), nil); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func seedFiles(t testing.TB) [][]byte {
	texts := []parquet.ByteArray{[]byte("alpha"), []byte("alps"), []byte("beta")}
	return [][]byte{
		nestedFile(t),
		textFile(t, parquet.Encodings.DeltaByteArray, compress.Codecs.Uncompressed, texts...),
		textFile(t, parquet.Encodings.DeltaLengthByteArray, compress.Codecs.Uncompressed, texts...),
		textFile(t, parquet.Encodings.Plain, compress.Codecs.Zstd, texts...),
	}
}

func withFooter(t testing.TB, content []byte, change func(*metadata.FileMetaData)) []byte {
	start := len(content) - trailerBytes - int(le.Uint32(content[len(content)-trailerBytes:]))
	footer, err := metadata.NewFileMetaData(content[start:], nil)
	if err != nil {
		t.Fatal(err)
	}
	change(footer)
	encoded, err := footer.Serialize(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(content[:start], encoded, le.AppendUint32(nil, uint32(len(encoded))), []byte(magic))
}

func TestDamagedParquetIsReadOrRefused(t *testing.T) {
	huge := binary.AppendUvarint(nil, 1<<31)
	for _, seed := range seedFiles(t) {
		if err := survive(t, seed); err != nil {
			t.Fatal(err)
		}
		refused := 0
		for i := range seed {
			content := slices.Clone(seed)
			content[i] ^= 0x55
			if survive(t, content) != nil {
				refused++
			}
			copy(content[i:], huge)
			_ = survive(t, content)
			if survive(t, seed[:i]) == nil {
				t.Errorf("the first %d bytes were read as a whole file", i)
			}
		}
		if refused < len(seed)/4 {
			t.Errorf("only %d of %d damages were noticed", refused, len(seed))
		}
	}
}

func TestSmallFilesThatAskForMuchMemory(t *testing.T) {
	long := slices.Repeat([]parquet.ByteArray{bytes.Repeat([]byte("a"), 100_000)}, 2000)
	deltas := seedFiles(t)[2]
	before, _, _ := bytes.Cut(deltas, []byte{0x80, 1, 4, 3}) // blocks of 128 in 4 miniblocks, and 3 values
	copy(deltas[len(before):], []byte{0x80, 0x80, 0x80, 0x80, 8, 1, 3, 0})
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"repeated prefixes": {textFile(t, parquet.Encodings.DeltaByteArray, compress.Codecs.Snappy, long...), "limits.decoded_bytes"},
		"a huge block":      {deltas, "limits.decoded_bytes"},
		"endless fields": {withFooter(t, nestedFile(t), func(f *metadata.FileMetaData) {
			*f.FileMetaData.Schema[2].NumChildren = 1<<31 - 1
		}), "its schema describes more"},
	} {
		if err := survive(t, c.content); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestUnreadableColumnMattersOnlyIfUsed(t *testing.T) {
	const lzo = 3
	content := withFooter(t, nestedFile(t), func(f *metadata.FileMetaData) { f.RowGroups[0].Columns[1].MetaData.Codec = lzo })
	got, warnings, err := readAll(t, content, model.Columns{Label: "label"})
	if err != nil || len(got) != 1 || got["x"] != "float 1 - 3" || !strings.Contains(warnings, `"place" is left out`) {
		t.Errorf("got %v, %q, %v", got, warnings, err)
	}
	for _, config := range []model.Columns{{Label: "Place"}, {Keep: []string{"place"}}, {Features: []string{"place.city"}}} {
		if _, _, err := readAll(t, content, config); err == nil || !strings.Contains(err.Error(), `"place" cannot be read: it is compressed with LZO`) {
			t.Errorf("%+v: got %v", config, err)
		}
	}
}

func TestDamagedColumnCanBeIgnored(t *testing.T) {
	content := withFooter(t, nestedFile(t), func(f *metadata.FileMetaData) { f.RowGroups[0].Columns[0].MetaData.TotalCompressedSize = 3 })
	if _, _, err := readAll(t, content, model.Columns{}); err == nil || !strings.Contains(err.Error(), `column "x": it is damaged`) {
		t.Errorf("got %v", err)
	}
	got, warnings, err := readAll(t, content, model.Columns{Ignore: []string{"x"}})
	if err != nil || got["x"] != "float - - -" || got["place.city"] != "text a - -" || !strings.Contains(warnings, `"x" is left out`) {
		t.Errorf("got %v, %q, %v", got, warnings, err)
	}
}

func TestUnknownTypeIsReadAsItIsStored(t *testing.T) {
	content := nestedFile(t)
	name := bytes.Index(content, []byte("\x04city"))
	content[name+bytes.Index(content[name:], []byte{0x1c, 0, 0})] = 0x9c // member 9 of the union of types, which none has
	if got, _, err := readAll(t, content, model.Columns{}); err != nil || got["place.city"] != "text a - -" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestPageWithNoValuesIsSkipped(t *testing.T) {
	content := textFile(t, parquet.Encodings.Plain, compress.Codecs.Uncompressed, []byte("a"))
	const empty = "\x15\x00\x15\x00\x15\x00\x2c\x15\x00\x15\x00\x15\x06\x15\x06\x00\x00" // a header whose sizes and count are 0
	content = withFooter(t, slices.Insert(content, len(magic), []byte(empty)...), func(f *metadata.FileMetaData) {
		f.RowGroups[0].Columns[0].MetaData.TotalCompressedSize += int64(len(empty))
	})
	if got, _, err := readAll(t, content, model.Columns{}); err != nil || got["t"] != "text a" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestHadoopLZ4(t *testing.T) {
	codec, err := compress.GetCodec(compress.Codecs.Lz4)
	if err != nil {
		t.Fatal(err)
	}
	half := bytes.Repeat([]byte("page"), 20)
	block := codec.Encode(nil, half)
	framed := slices.Concat([]byte{0, 0, 0, byte(len(half)), 0, 0, 0, byte(len(block))}, block)
	want := slices.Concat(half, half)
	for _, packed := range [][]byte{slices.Concat(framed, framed), codec.Encode(nil, want)} {
		if got, err := compress.Decode(codec, make([]byte, len(want)), packed); err != nil || !bytes.Equal(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range seedFiles(f) {
		f.Add(seed)
	}
	list := arrow.ListOf(arrowtest.Int64)
	vector := arrow.StructOf(arrow.Field{Name: "indices", Type: list, Nullable: true}, arrow.Field{Name: "values", Type: list, Nullable: true})
	f.Add([]byte(arrowtest.Written(f, NewWriter, arrowtest.Record("v", arrowtest.Array(f, vector, `[{"indices": [2000000000, 1], "values": [1, 2]}, null]`)))))
	samples, _ := filepath.Glob("../../../../shared/parquet/*")
	for _, path := range samples {
		if content, err := os.ReadFile(path); err == nil && len(content) < 4<<10 {
			f.Add(content)
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) { _ = survive(t, content) })
}
