package arrowio

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/hinge/hinge/model"
)

var (
	defaultLimits = model.DefaultSpec().Limits
	i64           = arrow.PrimitiveTypes.Int64
	f64           = arrow.PrimitiveTypes.Float64
	utf8Type      = arrow.BinaryTypes.String
	allocator     = memory.DefaultAllocator
	noBuffers     = []*memory.Buffer{nil}
	nan           = math.NaN()
)

func dictionaryOf(values arrow.DataType) arrow.DataType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: values}
}

func arrayOf(t testing.TB, dt arrow.DataType, json string) arrow.Array {
	t.Helper()
	a, _, err := array.FromJSON(allocator, dt, strings.NewReader(json), array.WithUseNumber())
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// recordOf names the arrays with the words of names.
func recordOf(names string, arrays ...arrow.Array) arrow.Record {
	var fields []arrow.Field
	for i, name := range strings.Fields(names) {
		fields = append(fields, arrow.Field{Name: name, Type: arrays[i].DataType(), Nullable: true})
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len()))
}

// streamOf writes records with the Arrow library.
func streamOf(t testing.TB, options []ipc.Option, records ...arrow.Record) []byte {
	t.Helper()
	var out bytes.Buffer
	writer := ipc.NewWriter(&out, append(options, ipc.WithSchema(records[0].Schema()))...)
	for _, record := range records {
		if err := writer.Write(record); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func mustDecode(t testing.TB, payload []byte) *Table {
	t.Helper()
	table, err := Decode(payload, defaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func tableOf(t testing.TB, names string, arrays ...arrow.Array) *Table {
	t.Helper()
	return mustDecode(t, streamOf(t, nil, recordOf(names, arrays...)))
}

func mustEncode(t testing.TB, table *Table, maxBytes int) [][]byte {
	t.Helper()
	parts, err := table.Encode(maxBytes)
	if err != nil {
		t.Fatal(err)
	}
	for i, part := range parts {
		if len(part) > maxBytes {
			t.Fatalf("part %d takes %d bytes of %d", i, len(part), maxBytes)
		}
	}
	return parts
}

// readBack reads a one-batch stream with the Arrow library.
func readBack(t testing.TB, stream []byte) arrow.Record {
	t.Helper()
	reader, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		t.Fatal(err)
	}
	record, err := reader.Read()
	if err != nil {
		t.Fatal(err)
	}
	return record
}

func named(record arrow.Record, name string) arrow.Array {
	return record.Column(record.Schema().FieldIndices(name)[0])
}

func wantRefusal(t testing.TB, err error, code, words string) {
	t.Helper()
	var refusal *Error
	if !errors.As(err, &refusal) || refusal.Code != code || !strings.Contains(refusal.Reason, words) {
		t.Fatalf("got %#v, want code %s and the words %q", err, code, words)
	}
}

// answers returns n predictions, all of the one class.
func answers(n int, kind model.Kind, class string) model.Predictions {
	return model.Predictions{
		Version: 7, LabelKind: kind, Classes: []string{class},
		Class: make([]int, n), Score: make([]float64, n), Probability: make([]float64, n), Status: make([]model.RowStatus, n),
	}
}

func mustPredict(t testing.TB, in *Table, p model.Predictions, keep ...string) *Table {
	t.Helper()
	out, err := Predictions(in, p, model.Columns{ID: "id", Keep: keep}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// keepingAll returns predictions that keep every column of in that can be kept.
func keepingAll(t testing.TB, in *Table) *Table {
	t.Helper()
	var keep []string
	for _, f := range in.fields {
		if _, err := in.planPredictions(model.Columns{Keep: []string{f.name}}, model.Text); err == nil {
			keep = append(keep, f.name)
		}
	}
	return mustPredict(t, in, answers(in.Len(), model.Text, "a"), keep...)
}

// checkRows holds rows to what model.Column promises.
func checkRows(t testing.TB, rows model.Rows) {
	t.Helper()
	for _, c := range rows.Columns {
		got, want := 0, rows.Len
		switch c.Kind {
		case model.Int, model.Bool, model.Timestamp:
			got = len(c.Ints)
		case model.Float:
			got = len(c.Floats)
		case model.Text:
			got = len(c.Texts)
		case model.List:
			got, want = len(c.Floats), rows.Len*c.Width
		default:
			want = 0
		}
		if got != want || c.Null != nil && len(c.Null) != rows.Len {
			t.Fatalf("column %q has %d values and %d null marks for %d rows", c.Name, got, len(c.Null), rows.Len)
		}
	}
}
