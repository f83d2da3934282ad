//go:build linux && !race

package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

// Only Linux enforces the cap, and the race detector's own memory would pass it.
var memoryCap = fmt.Sprint(memoryVariable, "=", 512<<20)

// zeros is a small compressed message of many rows, with the columns x, y and then others.
func zeros(rows, columns int) []byte {
	column := array.NewFloat64Data(array.NewData(arrow.PrimitiveTypes.Float64, rows, []*memory.Buffer{nil, memory.NewBufferBytes(make([]byte, 8*rows))}, nil, 0, 0))
	fields := make([]arrow.Field, columns)
	for i := range fields {
		fields[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: column.DataType()}
	}
	fields[0].Name, fields[1].Name = "x", "y"
	return encode(array.NewRecord(arrow.NewSchema(fields, nil), slices.Repeat([]arrow.Array{column}, columns), int64(rows)), ipc.WithZstd())
}

// labelled is a message with one more column than its labels, which cycle through so many classes.
func labelled(t *testing.T, rows, classes int, column model.Column) []byte {
	labels := model.Column{Name: "label", Kind: model.Int, Ints: make([]int64, rows)}
	for i := range labels.Ints {
		labels.Ints[i] = int64(i % classes)
	}
	parts, err := arrowio.FromRows(model.Rows{Len: rows, Columns: []model.Column{column, labels}}).Encode(1 << 20)
	must(t, err)
	return parts[0]
}

func cappedSite(t *testing.T, settings ...string) (*site, *worker) {
	s := newSite(t, []*node{startNode(t, "node", "")}, slices.Concat(brisk, settings)...)
	return s, s.addWorker(memoryCap)
}

func (s *site) awaitReject(text string, times int) {
	s.t.Helper()
	eventually(s.t, "a reject names "+text, func() bool {
		return len(slices.DeleteFunc(s.rejects(), func(r reject) bool { return !strings.Contains(r.Reason, text) })) >= times
	})
}

func TestLimitsHoldUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	bomb := zeros(1_000_000, 100) // 800 MB
	t.Run("input past a limit is rejected", func(t *testing.T) {
		t.Parallel()
		s, w := cappedSite(t, "limits.waiting_rows=100")
		s.send("train", labelled(t, 2, 2, model.Column{Name: "x", Kind: model.List, Width: 20_000, Floats: make([]float64, 40_000)}))
		s.awaitReject("limits.features", 1)
		s.send("train", labelled(t, 5000, 5000, model.Column{Name: "x", Kind: model.Float, Floats: make([]float64, 5000)}))
		s.awaitReject("limits.classes", 1)
		data := newSource(1, 0)
		s.sendRows("train", data.rows(100))
		for key, message := range map[string][]byte{"limits.decoded_bytes": bomb, "limits.message_rows": zeros(1_000_001, 2)} {
			s.send("train", message)
			s.send("score", message)
			s.awaitReject(key, 2)
		}
		s.sendRows("score", data.rows(101))
		s.awaitReject("limits.waiting_rows", 1)
		s.sendRows("train", data.rows(100))
		s.awaitModel(200)
		s.awaitScored()
		w.stop()
	})
	t.Run("a window and a vocabulary are cut short", func(t *testing.T) {
		t.Parallel()
		s, w := cappedSite(t, "window={type: time, span: 1h}", "limits.window_rows=600", "limits.categories=8", "columns.features=[city]")
		cities := model.Column{Name: "city", Kind: model.Text}
		for i := range 1000 {
			cities.Texts = append(cities.Texts, fmt.Sprint("city", i%50))
		}
		s.send("train", labelled(t, 1000, 2, cities))
		s.awaitModel(1000)
		w.awaitLog("limits.window_rows", 1)
		w.awaitLog("limits.categories", 1)
		if state := s.training().Learner; state.WindowRows != 600 || state.Columns[0].Features > 8 {
			t.Errorf("the learner holds %+v", state)
		}
	})
	t.Run("a burst of small messages with large outputs", func(t *testing.T) {
		t.Parallel()
		s, w := cappedSite(t, "labels.wait=0s", "streams.outputs=32MiB", "kernel=linear")
		data := newSource(1, 0)
		s.sendRows("train", data.rows(100))
		for range 100 { // which make the scorer's batches large
			s.sendRows("score", data.rows(1))
		}
		s.awaitScored()
		resume, large := w.pause(), zeros(400_000, 2)
		for range 60 {
			s.send("score", large)
		}
		resume()
		eventually(t, "the first of them are stored", func() bool { return !w.alive() || s.newest("predictions").Seq > 1000 })
		w.stop()
	})
	t.Run("without the limit the cap is fatal", func(t *testing.T) {
		t.Parallel()
		s, w := cappedSite(t, "limits.decoded_bytes=8GiB")
		s.send("train", bomb)
		if status := w.wait(); status == 0 || !strings.Contains(w.log.String(), "memory") {
			t.Errorf("the exit status is %d", status)
		}
	})
}
