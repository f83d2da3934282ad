package arrowio

import (
	"bytes"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"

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
	labels := arrayOf(t, utf8Type, `["low", "low", "high", "high"]`)
	rows := func(temp arrow.DataType, state arrow.Array) arrow.Record {
		return recordOf("temp state label", arrayOf(t, temp, temps), state, labels)
	}
	plain := rows(f64, arrayOf(t, utf8Type, states))
	stream := streamOf(t, nil, plain)
	want := learnAndScore(t, stream, stream, stream)
	if got := showAll(mustDecode(t, want))["prediction"]; got != "text low low high high" {
		t.Fatalf("got %s", got)
	}
	okFirst := streamOf(t, nil, rows(f64, coded(t, `["ok", "fault"]`, `[0, 1, 0, 1]`).Column(0)))
	for name, other := range map[string][]byte{
		"file":            fileOf(t, plain),
		"three batches":   streamOf(t, []ipc.Option{ipc.WithZstd()}, plain.NewSlice(0, 1), plain.NewSlice(1, 3), plain.NewSlice(3, 4)),
		"reordered":       streamOf(t, []ipc.Option{ipc.WithLZ4()}, recordOf("label state temp", labels, plain.Column(1), plain.Column(0))),
		"ints for floats": streamOf(t, nil, rows(number.Int16, plain.Column(1))),
		"string views":    streamOf(t, nil, rows(number.Float32, arrayOf(t, arrow.BinaryTypes.StringView, states))),
		"other codes":     streamOf(t, nil, rows(f64, coded(t, `["fault", "ok"]`, `[1, 0, 1, 0]`).Column(0))),
	} {
		if got := learnAndScore(t, other, okFirst, other); !bytes.Equal(got, want) {
			t.Errorf("%s: got %v", name, showAll(mustDecode(t, got)))
		}
	}
}
