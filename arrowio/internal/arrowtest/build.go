// Package arrowtest builds inputs and checks results for the tests of arrowio and its
// formats. It makes Arrow data with the Arrow library, never with the code under test.
package arrowtest

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// The types that most tests need.
var (
	Int64   = arrow.PrimitiveTypes.Int64
	Float64 = arrow.PrimitiveTypes.Float64
	Text    = arrow.BinaryTypes.String
)

// DictionaryOf returns a dictionary type with 8-bit indices.
func DictionaryOf(values arrow.DataType) arrow.DataType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: values}
}

// Array parses the Arrow library's JSON for an array.
func Array(t testing.TB, dt arrow.DataType, json string) arrow.Array {
	t.Helper()
	a, _, err := array.FromJSON(memory.DefaultAllocator, dt, strings.NewReader(json), array.WithUseNumber())
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// Record names the arrays with the words of names.
func Record(names string, arrays ...arrow.Array) arrow.Record {
	var fields []arrow.Field
	for i, name := range strings.Fields(names) {
		fields = append(fields, arrow.Field{Name: name, Type: arrays[i].DataType(), Nullable: true})
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len()))
}

// Stream writes records with the Arrow library.
func Stream(t testing.TB, options []arrowipc.Option, records ...arrow.Record) []byte {
	t.Helper()
	var out bytes.Buffer
	writer := arrowipc.NewWriter(&out, append(options, arrowipc.WithSchema(records[0].Schema()))...)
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

// File is Stream for the IPC file format.
func File(t testing.TB, records ...arrow.Record) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.arrow")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	writer, err := arrowipc.NewFileWriter(file, arrowipc.WithSchema(records[0].Schema()))
	for _, record := range records {
		err = errors.Join(err, writer.Write(record))
	}
	if err := errors.Join(err, writer.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return written
}

// ReadBack reads a one-batch stream with the Arrow library.
func ReadBack(t testing.TB, stream []byte) arrow.Record {
	t.Helper()
	reader, err := arrowipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		t.Fatal(err)
	}
	record, err := reader.Read()
	if err != nil {
		t.Fatal(err)
	}
	return record
}

// Column returns a record's column of that name.
func Column(record arrow.Record, name string) arrow.Array {
	return record.Column(record.Schema().FieldIndices(name)[0])
}

// Readings returns four rows of a number and a text, with a null in each.
func Readings(t testing.TB) arrow.Record {
	return Record("temp state",
		Array(t, Float64, `[1, 2, null, 4]`),
		Array(t, Text, `["ok", "fault", "ok", null]`))
}

// Coded returns one column of texts, as a dictionary.
func Coded(t testing.TB, values, indices string) arrow.Record {
	return Record("state", array.NewDictionaryArray(DictionaryOf(Text), Array(t, arrow.PrimitiveTypes.Int8, indices), Array(t, Text, values)))
}
