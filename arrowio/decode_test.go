package arrowio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/endian"
	"github.com/apache/arrow/go/v17/arrow/ipc"
)

func fileOf(t testing.TB, records ...arrow.Record) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.arrow")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	writer, err := ipc.NewFileWriter(file, ipc.WithSchema(records[0].Schema()))
	for _, record := range records {
		err = errors.Join(err, writer.Write(record))
	}
	if err = errors.Join(err, writer.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return written
}

func readings(t testing.TB) arrow.Record {
	return recordOf("temp state",
		arrayOf(t, f64, `[1, 2, null, 4]`),
		arrayOf(t, utf8Type, `["ok", "fault", "ok", null]`))
}

func coded(t testing.TB, values, indices string) arrow.Record {
	return recordOf("state", array.NewDictionaryArray(dictionaryOf(utf8Type), arrayOf(t, number.Int8, indices), arrayOf(t, utf8Type, values)))
}

func TestTheSameRowsInAnyWrapping(t *testing.T) {
	r := readings(t)
	temp, state := r.Column(0), r.Column(1)
	longer := recordOf("temp state", arrayOf(t, f64, `[9, 1, 2, null, 4, 9]`), arrayOf(t, utf8Type, `["x", "ok", "fault", "ok", null, "x"]`))
	want := map[string]string{"temp": "float 1 2 - 4", "state": "text ok fault ok -"}
	for name, payload := range map[string][]byte{
		"stream":        streamOf(t, nil, r),
		"file":          fileOf(t, r.NewSlice(0, 2), r.NewSlice(2, 4)),
		"three batches": streamOf(t, nil, r.NewSlice(0, 1), r.NewSlice(1, 1), r.NewSlice(1, 4)),
		"lz4":           streamOf(t, []ipc.Option{ipc.WithLZ4()}, r),
		"zstd":          streamOf(t, []ipc.Option{ipc.WithZstd()}, r),
		"left unpacked": streamOf(t, []ipc.Option{ipc.WithZstd(), ipc.WithMinSpaceSavings(0.99)}, r),
		"reordered":     streamOf(t, nil, recordOf("state temp", state, temp)),
		"sliced":        streamOf(t, nil, longer.NewSlice(1, 5)),
		"string views":  streamOf(t, nil, recordOf("temp state", temp, arrayOf(t, arrow.BinaryTypes.StringView, `["ok", "fault", "ok", null]`))),
		"dictionary":    streamOf(t, nil, recordOf("temp state", temp, coded(t, `["ok", "fault"]`, `[0, 1, 0, null]`).Column(0))),
		"other codes":   streamOf(t, nil, recordOf("temp state", temp, coded(t, `["fault", null, "ok"]`, `[2, 0, 2, 1]`).Column(0))),
		"unaligned":     append([]byte{0}, streamOf(t, nil, r)...)[1:],
	} {
		if got := showAll(mustDecode(t, payload)); !maps.Equal(got, want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestDictionariesThatChangeWithinAStream(t *testing.T) {
	first := coded(t, `["a", "b"]`, `[1, 0]`)
	for name, payload := range map[string][]byte{
		"delta":       streamOf(t, []ipc.Option{ipc.WithDictionaryDeltas(true)}, first, coded(t, `["a", "b", "c"]`, `[2, 0]`)),
		"replacement": streamOf(t, nil, first, coded(t, `["c", "a"]`, `[0, 1]`)),
	} {
		if got := showAll(mustDecode(t, payload))["state"]; got != "text b a c a" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func withSchema(record arrow.Record, s *arrow.Schema) arrow.Record {
	return array.NewRecord(s, record.Columns(), record.NumRows())
}

func TestBigEndian(t *testing.T) {
	// The library writes the bytes as they are, so 1<<56 is a big-endian 1.
	r := recordOf("a b", arrayOf(t, i64, `[72057594037927936, -1]`), arrayOf(t, number.Uint16, `[512, 1]`))
	got := showAll(mustDecode(t, streamOf(t, nil, withSchema(r, r.Schema().WithEndianness(endian.BigEndian)))))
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
		r := readings(t)
		pairs := arrow.NewMetadata([]string{"pandas"}, []string{`{"index_columns": ` + indexes + `}`})
		var got []string
		for _, c := range mustDecode(t, streamOf(t, nil, withSchema(r, arrow.NewSchema(r.Schema().Fields(), &pairs)))).Rows().Columns {
			if c.Index {
				got = append(got, c.Name+": "+show(c, 4))
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %q", indexes, got, want)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	good := streamOf(t, nil, readings(t))
	schemaLength := 8 + le.Uint32(good[4:])
	x := arrayOf(t, f64, `[1]`)
	deep := f64
	for range 40 {
		deep = arrow.ListOf(deep)
	}
	for _, c := range []struct {
		payload     []byte
		code, words string
	}{
		{nil, codeNotArrow, "empty"},
		{[]byte(`{"temp": 1}`), codeNotArrow, `starts with "{\"temp`},
		{[]byte("temp,state\n1,ok\n"), codeNotArrow, "temp,state"},
		{good[schemaLength:], codeNoSchema, "new_stream"},
		{slices.Concat(good[:len(good)-8], good), codeTrailing, "one stream"},
		{streamOf(t, nil, recordOf("x x", x, x)), codeDuplicate, `"x"`},
		{streamOf(t, nil, recordOf("x", arrayOf(t, deep, `[]`))), codeUnsupported, `"x" nests`},
		{bytes.Replace(good, []byte("fault"), []byte("f\xe4ult"), 1), codeDamaged, "not UTF-8"},
		{bytes.Replace(good, []byte("state"), []byte("st\xe4te"), 1), codeDamaged, "not UTF-8"},
		{streamOf(t, nil, coded(t, `["a"]`, `[1]`)), codeDamaged, "outside"},
		{streamOf(t, nil, coded(t, `["a"]`, `[-1]`)), codeDamaged, "outside"},
	} {
		_, err := Decode(c.payload, defaultLimits)
		wantRefusal(t, err, c.code, c.words)
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	r := readings(t)
	stream, file := streamOf(t, nil, r, r), fileOf(t, r, r)
	silent := 0
	for n := 1; n < len(stream); n++ {
		_, err := Decode(stream[:n], defaultLimits)
		wantRefusal(t, err, codeTruncated, "close its writer")
		if readWithLibrary(stream[:n]) == nil {
			silent++
		}
	}
	if silent == 0 {
		t.Error("the Arrow library now notices every truncation itself")
	}
	for n := len(fileMagic); n < len(file); n++ {
		_, err := Decode(file[:n], defaultLimits)
		wantRefusal(t, err, codeTruncated, "footer")
	}
}

func readWithLibrary(stream []byte) error {
	reader, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return err
	}
	for reader.Next() {
		reader.Record()
	}
	return reader.Err()
}

// polars and arrow-js write files whose front is not a stream.
func TestAFileIsReadByItsFooter(t *testing.T) {
	file := fileOf(t, readings(t))
	clear(file[8 : 16+le.Uint32(file[12:])])
	if got := showAll(mustDecode(t, file))["temp"]; got != "float 1 2 - 4" {
		t.Errorf("got %q", got)
	}
}

func TestReadingBatchByBatch(t *testing.T) {
	r := readings(t)
	stream, file := streamOf(t, nil, r, r.NewSlice(0, 0), r), fileOf(t, r, r)
	limits := defaultLimits
	limits.MessageRows = 4 // of each batch
	broken := errors.New("the disk broke")
	for _, c := range []struct {
		tables iter.Seq2[*Table, error]
		want   string
	}{
		{readStream(iotest.OneByteReader(bytes.NewReader(stream)), limits), "[4 4]"},
		{readFile(bytes.NewReader(file), int64(len(file)), limits), "[4 4]"},
		{readStream(bytes.NewReader(streamOf(t, nil, r.NewSlice(0, 0))), limits), "[0]"},
		{readStream(bytes.NewReader(stream[:len(stream)-20]), limits), "[4 truncated]"},
		{readStream(io.MultiReader(bytes.NewReader(stream[:len(stream)-20]), iotest.ErrReader(broken)), limits), "[4 the disk broke]"},
	} {
		var got []any
		for table, err := range c.tables {
			if refusal, ok := errors.AsType[*Error](err); ok {
				got = append(got, refusal.Code)
			} else if err != nil {
				got = append(got, err)
			} else {
				got = append(got, table.Len())
			}
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("got %v, want %s", got, c.want)
		}
	}
}

func TestTheSchemaCacheIsBounded(t *testing.T) {
	x := arrayOf(t, f64, `[1]`)
	for i := range 50 {
		tableOf(t, fmt.Sprintf("%0100000d", i), x)
	}
	schemas.RLock()
	defer schemas.RUnlock()
	held := 0
	for message := range schemas.known {
		held += len(message)
	}
	if held == 0 || held > schemaCacheBytes {
		t.Errorf("it holds %d bytes", held)
	}
}
