package arrowio

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"
	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/model"
)

// learnAndScore returns the predictions, as a message, of a model that learned the train messages.
func learnAndScore(t *testing.T, score []byte, train ...[]byte) []byte {
	t.Helper()
	spec := model.DefaultSpec()
	spec.Columns.Features = []string{"temp", "state"}
	learner, err := model.NewLearner(spec)
	if err != nil {
		t.Fatal(err)
	}
	for _, message := range train {
		if report := learner.Learn(mustDecode(t, message).Rows(), time.Time{}); len(report.Refused) > 0 {
			t.Fatal(report.Refused)
		}
	}
	m, err := learner.Update(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	in := mustDecode(t, score)
	return mustEncode(t, mustPredict(t, in, m.Predict(in.Rows())), 1<<20)[0]
}

func TestPhysicalTypesChangeNoPrediction(t *testing.T) {
	const temps, states = `[1, 2, 8, 9]`, `["ok", "fault", "ok", "fault"]`
	labels := arrowtest.Array(t, arrowtest.Text, `["low", "low", "high", "high"]`)
	rows := func(temp arrow.DataType, state arrow.Array) arrow.Record {
		return arrowtest.Record("temp state label", arrowtest.Array(t, temp, temps), state, labels)
	}
	plain := rows(arrowtest.Float64, arrowtest.Array(t, arrowtest.Text, states))
	stream := arrowtest.Stream(t, nil, plain)
	want := learnAndScore(t, stream, stream, stream)
	if got := arrowtest.ShowAll(mustDecode(t, want).Rows())["prediction"]; got != "text low low high high" {
		t.Fatalf("got %s", got)
	}
	okFirst := arrowtest.Stream(t, nil, rows(arrowtest.Float64, arrowtest.Coded(t, `["ok", "fault"]`, `[0, 1, 0, 1]`).Column(0)))
	for name, other := range map[string][]byte{
		"file":            arrowtest.File(t, plain),
		"three batches":   arrowtest.Stream(t, []arrowipc.Option{arrowipc.WithZstd()}, plain.NewSlice(0, 1), plain.NewSlice(1, 3), plain.NewSlice(3, 4)),
		"reordered":       arrowtest.Stream(t, []arrowipc.Option{arrowipc.WithLZ4()}, arrowtest.Record("label state temp", labels, plain.Column(1), plain.Column(0))),
		"ints for floats": arrowtest.Stream(t, nil, rows(arrow.PrimitiveTypes.Int16, plain.Column(1))),
		"string views":    arrowtest.Stream(t, nil, rows(arrow.PrimitiveTypes.Float32, arrowtest.Array(t, arrow.BinaryTypes.StringView, states))),
		"other codes":     arrowtest.Stream(t, nil, rows(arrowtest.Float64, arrowtest.Coded(t, `["fault", "ok"]`, `[1, 0, 1, 0]`).Column(0))),
	} {
		if got := learnAndScore(t, other, okFirst, other); !bytes.Equal(got, want) {
			t.Errorf("%s: got %v", name, arrowtest.ShowAll(mustDecode(t, got).Rows()))
		}
	}
}

func TestNumbersOfAMisalignedPayloadSuitGonum(t *testing.T) {
	message := arrowtest.Stream(t, nil, arrowtest.Record("x", arrowtest.Array(t, arrowtest.Float64, "["+strings.Repeat("1,", 99)+"1]")))
	for shift := range 8 {
		payload := append(make([]byte, shift, shift+len(message)), message...)[shift:]
		if sum := floats.Sum(mustDecode(t, payload).Rows().Columns[0].Floats); sum != 100 {
			t.Errorf("at byte %d, the sum is %v", shift, sum)
		}
	}
}
