package arrowio

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"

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
	names, arrays := "id", []arrow.Array{arrayOf(b, i64, cells("%d", rows))}
	for i := range 8 {
		names, arrays = names+fmt.Sprint(" x", i), append(arrays, arrayOf(b, f64, cells("%d.5", rows)))
	}
	for i := 0; texts && i < 3; i++ {
		names, arrays = names+fmt.Sprint(" t", i), append(arrays, arrayOf(b, dictionaryOf(utf8Type), cells(`"city %d"`, 20)))
	}
	return streamOf(b, nil, recordOf(names, arrays...))
}

// BenchmarkScoreMessage times all that this package does for a scored message,
// beside the Arrow library only reading that message and writing its answer.
func BenchmarkScoreMessage(b *testing.B) {
	for _, size := range []struct {
		rows  int
		texts bool
	}{{1, false}, {1000, false}, {1000, true}} {
		payload, p := benchMessage(b, size.rows, size.texts), answers(size.rows, model.Text, "rain")
		name := fmt.Sprintf("rows=%d/texts=%t", size.rows, size.texts)
		b.Run(name+"/hinge", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				in, _ := Decode(payload, defaultLimits)
				in.Rows()
				out, _ := Predictions(in, p, model.Columns{ID: "id"}, 0)
				if _, err := out.Encode(1 << 20); err != nil {
					b.Fatal(err)
				}
			}
		})
		answer := readBack(b, mustPredict(b, mustDecode(b, payload), p).stream())
		b.Run(name+"/library", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				reader, _ := ipc.NewReader(bytes.NewReader(payload))
				reader.Next()
				reader.Release()
				writer := ipc.NewWriter(&bytes.Buffer{}, ipc.WithSchema(answer.Schema()))
				if writer.Write(answer) != nil || writer.Close() != nil {
					b.Fatal("cannot write")
				}
			}
		})
	}
}
