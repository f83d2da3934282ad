package stage_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/hinge/hinge/model"
)

// withExtras adds a column of text and one of lists.
func withExtras(rows model.Rows) model.Rows {
	town, pair := model.Column{Name: "town", Kind: model.Text}, model.Column{Name: "pair", Kind: model.List, Width: 2}
	for _, id := range rows.Column("id").Ints {
		town.Texts, pair.Floats = append(town.Texts, fmt.Sprint("town ", id%3)), append(pair.Floats, float64(id%5), float64(id%7))
	}
	rows.Columns = append(rows.Columns, town, pair)
	return rows
}

func TestSmallMessagesInABacklogGetTheAnswersThatTheyGetAlone(t *testing.T) {
	r := newRig(t)
	first := r.start()
	r.send("train", withExtras(points(0, 60)))
	version := r.learned(60).version()
	first.stop()

	var payloads [][]byte
	for i := range 600 {
		rows := withExtras(points(100+4*i, 1+i%4))
		last := rows.Len - 1
		switch i % 23 {
		case 3, 4, 5:
			c := rows.Column([]string{"x", "town", "pair"}[i%23-3])
			c.Null = make([]bool, rows.Len)
			c.Null[last] = true
		case 7:
			rows.Column("y").Floats[last] = math.Inf(1)
		case 9:
			rows = only(rows, "id", "x")
		case 11:
			slices.Reverse(rows.Columns)
		case 13:
			*rows.Column("y") = model.Column{Name: "y", Kind: model.Int, Ints: make([]int64, rows.Len)}
		case 15:
			*rows.Column("pair") = model.Column{Name: "pair", Kind: model.List, Width: 3, Floats: make([]float64, 3*rows.Len)}
		case 17:
			rows = withExtras(points(0, 0))
		}
		if i%250 == 249 {
			rows = withExtras(points(0, 100))
			r.sendBytes("score", []byte("not Arrow"))
		}
		payloads = append(payloads, encode(rows))
		r.sendBytes("score", payloads[i])
	}
	r.start()
	r.awaitServing(version)
	for i, together := range r.read("predictions", len(payloads)) {
		alone := decode(must(r.client.Predict(t.Context(), payloads[i])))
		for _, name := range []string{"row", "id", "prediction", "status", "reason"} {
			if got, want := fmt.Sprint(together.Column(name)), fmt.Sprint(alone.Column(name)); got != want {
				t.Fatalf("message %d: %s, and alone %s", i, got, want)
			}
		}
		got, want := together.Column("score").Floats, alone.Column("score").Floats
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-3 || math.IsNaN(a) && math.IsNaN(b) }) {
			t.Fatalf("message %d: scores %v, and alone %v", i, got, want)
		}
	}
	r.read("rejected", 2)
}
