package release

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// badInput is a message that a stage must refuse.
type badInput struct {
	cause, to string
	payload   []byte
}

func TestEachCauseKeepsItsRejectCode(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		w := startWorker(t, []string{
			"columns.features=[x]", "columns.weight=weight", "columns.time=time", "window=time",
			"labels.wait=100ms", "limits.classes=2", "limits.message_rows=10",
		}, "nats.store="+t.TempDir())
		c := connect(t, w.broker)
		c.send("train", trainingRows(t, `{"id": 1, "x": 0, "weight": 1, "time": 1, "label": 0}, {"id": 2, "x": 1, "weight": 1, "time": 2, "label": 1}`))
		causes := map[uint64]string{}
		for _, input := range badInputs(t) {
			causes[c.send(input.to, input.payload)] = input.cause + ", on " + input.to
		}

		got := facts{}
		w.await("every reject", func() bool {
			for _, reject := range c.rejects() {
				if reject.Code == "unmatched_label" { // it need not point to the label's own message
					got.add("a label that meets no row: %s", reject.Code)
				} else {
					got.add("%s: %s", causes[reject.Sequence], reject.Code)
				}
			}
			// The label expires after the trainer has read all else.
			return got["a label that meets no row: unmatched_label"]
		})

		before := len(c.rejects())
		must(t, c.js.DeleteStream(t.Context(), inputs))
		w.await("a reject for the deleted input", func() bool {
			return len(c.rejects()) > before
		})
		got.add("a deleted input stream: %s", c.rejects()[before].Code)
		r.expectFacts(t, "rejects", got)
	})
}

func badInputs(t *testing.T) []badInput {
	good := trainingRows(t, `{"id": 3, "x": 0, "weight": 1, "time": 3, "label": 0}`)
	afterSchema := 8 + binary.LittleEndian.Uint32(good[4:]) // a marker, a length, and that many bytes
	deep := arrow.PrimitiveTypes.Int64
	for range 40 {
		deep = arrow.ListOf(deep)
	}
	text := message(t, `{"x": "abcd"}`, arrow.Field{Name: "x", Type: arrow.BinaryTypes.String})
	return []badInput{
		{"junk", "train", junk},
		{"a bare record batch", "train", good[afterSchema:]},
		{"a message cut short", "train", good[:len(good)-20]},
		{"two streams", "train", slices.Concat(good, good)},
		{"text that is not UTF-8", "train", bytes.Replace(text, []byte("abcd"), []byte("ab\xff\xff"), 1)},
		{"lists 40 deep", "train", message(t, "", arrow.Field{Name: "x", Type: deep, Nullable: true})},
		{"two columns of one name", "train", message(t, "", number("x"), number("x"))},
		{"more than limits.message_rows", "train", idsOnly(t, 11)},
		{"no label column", "train", idsOnly(t, 1)},
		{"a huge feature", "train", trainingRows(t, `{"id": 4, "x": 1e200, "weight": 1, "time": 4, "label": 0}`)},
		{"a missing label", "train", trainingRows(t, `{"id": 5, "x": 0, "weight": 1, "time": 5}`)},
		{"a negative weight", "train", trainingRows(t, `{"id": 6, "x": 0, "weight": -1, "time": 6, "label": 0}`)},
		{"a missing time", "train", trainingRows(t, `{"id": 7, "x": 0, "weight": 1, "label": 0}`)},
		{"more than limits.classes", "train", trainingRows(t, `{"id": 8, "x": 0, "weight": 1, "time": 8, "label": 2}`)},
		{"a missing id", "labels", trainingRows(t, `{"weight": 1, "label": 0}`)},
		{"one id twice", "labels", trainingRows(t, `{"id": 9, "weight": 1, "label": 0}, {"id": 9, "weight": 1, "label": 1}`)},
	}
}

func number(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64, Nullable: true}
}

// message makes an Arrow stream of rows, which are JSON objects with commas between them.
func message(t *testing.T, rows string, fields ...arrow.Field) []byte {
	t.Helper()
	var stream bytes.Buffer
	schema := arrow.NewSchema(fields, nil)
	writer := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	if rows != "" {
		record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+rows+"]"))
		must(t, err)
		must(t, writer.Write(record))
	}
	must(t, writer.Close())
	return stream.Bytes()
}

func trainingRows(t *testing.T, rows string) []byte {
	return message(t, rows, number("id"), number("x"), number("weight"), number("time"), number("label"))
}

func idsOnly(t *testing.T, rows int) []byte {
	return message(t, strings.Repeat(`{"id": 1},`, rows-1)+`{"id": 1}`, number("id"))
}
