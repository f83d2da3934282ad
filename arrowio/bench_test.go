package arrowio

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/model"
)

// benchMessage has an id, eight numbers and, if asked, three dictionaries of text.
func benchMessage(b *testing.B, rows int, texts bool) []byte {
	cells := func(format string, distinct int) string {
		values := make([]string, rows)
		for i := range values {
			values[i] = fmt.Sprintf(format, i%distinct)
		}
		return "[" + strings.Join(values, ",") + "]"
	}
	names, arrays := "id", []arrow.Array{arrowtest.Array(b, arrowtest.Int64, cells("%d", rows))}
	for i := range 8 {
		names, arrays = names+fmt.Sprint(" x", i), append(arrays, arrowtest.Array(b, arrowtest.Float64, cells("%d.5", rows)))
	}
	for i := 0; texts && i < 3; i++ {
		names, arrays = names+fmt.Sprint(" t", i), append(arrays, arrowtest.Array(b, arrowtest.DictionaryOf(arrowtest.Text), cells(`"city %d"`, 20)))
	}
	return arrowtest.Stream(b, nil, arrowtest.Record(names, arrays...))
}

// BenchmarkScoreMessage times all that this package does for a scored message,
// beside the Arrow library only reading that message and writing its answer.
func BenchmarkScoreMessage(b *testing.B) {
	for _, size := range []struct {
		rows  int
		texts bool
	}{{1, false}, {1000, false}, {1000, true}} {
		payload, p := benchMessage(b, size.rows, size.texts), arrowtest.Predictions(size.rows, model.Text, "rain")
		name := fmt.Sprintf("rows=%d/texts=%t", size.rows, size.texts)
		b.Run(name+"/hinge", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				in, _ := Decode(payload, arrowtest.DefaultLimits)
				in.Rows()
				out, _ := Predictions(in, p, model.Columns{ID: "id"}, 0)
				if _, err := out.Encode(1 << 20); err != nil {
					b.Fatal(err)
				}
			}
		})
		lines, _ := mustDecode(b, payload).EncodeJSON(1 << 20)
		b.Run(name+"/json", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				in, _ := Decode(lines[0], arrowtest.DefaultLimits)
				in.Rows()
				out, _ := Predictions(in, p, model.Columns{ID: "id"}, 0)
				if _, err := out.EncodeJSON(1 << 20); err != nil {
					b.Fatal(err)
				}
			}
		})
		answer := arrowtest.ReadBack(b, ipc.Marshal(mustPredict(b, mustDecode(b, payload), p).data))
		b.Run(name+"/library", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				reader, _ := arrowipc.NewReader(bytes.NewReader(payload))
				reader.Next()
				reader.Release()
				writer := arrowipc.NewWriter(&bytes.Buffer{}, arrowipc.WithSchema(answer.Schema()))
				if writer.Write(answer) != nil || writer.Close() != nil {
					b.Fatal("cannot write")
				}
			}
		})
	}
}
