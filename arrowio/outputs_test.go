package arrowio

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/hinge/hinge/model"
)

func someSummary(pairs int) model.Summary {
	return model.Summary{LabelKind: model.Int, Pairs: slices.Repeat([]model.PairSummary{{
		Version: 1, TrainedAt: time.Unix(2, 0), RowsSeen: 3, Rows: 4, ClassA: "5", ClassB: "6",
		SupportVectors: 7, OnMargin: 8, InsideMargin: 9, OnBoundary: 10, Misclassified: 11, AtBound: -1, VectorsAdded: 13, VectorsRemoved: 14,
		Margin: 15, Bias: -16, Objective: 17, KKTGap: 18, DualityGap: nan, Converged: true, Iterations: 21, FitSeconds: 22,
		Accuracy: 23, Kappa: 24, MajorityAccuracy: 25, RepeatAccuracy: 26,
	}}, pairs)}
}

func someVectors(n, features int) model.Vectors {
	v := model.Vectors{
		Version: 9, LabelKind: model.Bool,
		List:     slices.Repeat([]model.Vector{{Label: "true", ClassA: "false", ClassB: "true", Alpha: 1, Slack: 0.5, Distance: nan, Region: model.InsideMargin}}, n),
		IDs:      model.Column{Name: "trip", Kind: model.Text, Texts: slices.Repeat([]string{"t"}, n)},
		Features: model.Rows{Len: n},
	}
	for i := range features {
		v.Features.Columns = append(v.Features.Columns, model.Column{Name: fmt.Sprint("x", i), Kind: model.Float, Floats: slices.Repeat([]float64{float64(i)}, n)})
	}
	return v
}

// listing prints each column of a table, in order, as it is after the wire.
func listing(t *testing.T, table *Table) string {
	var lines []string
	for _, c := range mustDecode(t, table.stream()).Rows().Columns {
		lines = append(lines, c.Name+" "+show(c, table.Len()))
	}
	return strings.Join(lines, ", ")
}

func TestSummaries(t *testing.T) {
	const want = "model_version int 1, trained_at timestamp 2000000000, rows_seen int 3, rows int 4, class_a int 5, class_b int 6, " +
		"support_vectors int 7, on_margin int 8, inside_margin int 9, on_boundary int 10, misclassified int 11, at_bound int -, " +
		"vectors_added int 13, vectors_removed int 14, margin float 15, bias float -16, objective float 17, kkt_gap float 18, " +
		"duality_gap float -, converged bool 1, iterations int 21, fit_seconds float 22, " +
		"accuracy float 23, kappa float 24, majority_accuracy float 25, repeat_accuracy float 26"
	if got := listing(t, Summaries(someSummary(1))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestVectors(t *testing.T) {
	const want = "model_version int 9, trip text t, label bool 1, class_a bool 0, class_b bool 1, " +
		"alpha float 1, slack float 0.5, distance float -, region text inside_margin, features other ?"
	table := Vectors(someVectors(1, 2))
	if got := listing(t, table); got != want {
		t.Errorf("got %s", got)
	}
	if got := named(readBack(t, table.stream()), "features").ValueStr(0); got != `{"x0":0,"x1":1}` {
		t.Errorf("got the features %s", got)
	}
}

func TestRejected(t *testing.T) {
	table := Rejected(
		Reject{Subject: "hinge.train", Stream: "in", Sequence: 4, Rows: []int{0, 7}, Code: "bad_label", Reason: "why\xff", Payload: []byte{0xFF}},
		Reject{Code: "gap", Reason: "lost"})
	const want = "subject text hinge.train -, stream text in -, sequence int 4 -, rows list [0 7] -, " +
		"code text bad_label gap, reason text why lost, payload other ? -"
	if got := listing(t, table); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSchemasDoNotDependOnTheRows(t *testing.T) {
	for _, pair := range [][2]*Table{
		{Summaries(someSummary(0)), Summaries(someSummary(3))},
		{Vectors(someVectors(0, 2)), Vectors(someVectors(3, 2))},
		{Rejected(Reject{}), Rejected(Reject{Subject: "s", Sequence: 1, Rows: []int{1}, Payload: []byte("x")})},
		{mustPredict(t, notes(), answers(0, model.Text, "a")), mustPredict(t, notes(1, 2), longestAnswers(2))},
	} {
		if a, b := readBack(t, pair[0].stream()).Schema(), readBack(t, pair[1].stream()).Schema(); !a.Equal(b) {
			t.Errorf("%s\nbecomes %s", a, b)
		}
	}
}

func TestARejectAlwaysFits(t *testing.T) {
	const limit = 1 << 20
	for size, kept := range map[int]bool{0: true, limit - 5000: true, limit - 10: false} {
		payload := bytes.Repeat([]byte{'x'}, size)
		parts := mustEncode(t, Rejected(Reject{Sequence: 8, Rows: []int{3}, Reason: strings.Repeat("é", limit), Payload: payload}), limit)
		record := readBack(t, parts[0])
		got := named(record, "payload").(*array.Binary)
		if len(parts) != 1 || named(record, "sequence").ValueStr(0) != "8" || named(record, "rows").ValueStr(0) != "[3]" ||
			got.IsValid(0) != kept || kept && !bytes.Equal(got.Value(0), payload) {
			t.Errorf("%d bytes: %d parts, with a payload of %d", size, len(parts), got.ValueLen(0))
		}
	}
	record := readBack(t, mustEncode(t, Rejected(Reject{Rows: make([]int, limit), Payload: []byte("x")}), limit)[0])
	if named(record, "rows").IsValid(0) || named(record, "payload").IsNull(0) {
		t.Error("a million rows should give way, and a small payload stay")
	}
}

func TestLargeOutputsFit(t *testing.T) {
	for _, c := range []struct {
		table    *Table
		features string
	}{
		{Summaries(someSummary(8128)), ""},
		{Vectors(someVectors(100, 5000)), "struct"},
		{Vectors(someVectors(100, 16384)), "null"}, // their names alone outgrow a message
	} {
		rows := 0
		for _, part := range mustEncode(t, c.table, 1<<20) {
			record := readBack(t, part)
			rows += int(record.NumRows())
			if c.features != "" && (named(record, "features").DataType().Name() != c.features || named(record, "features").NullN() > 0 != (c.features == "null")) {
				t.Errorf("the features should be a %s", c.features)
			}
		}
		if rows != c.table.Len() {
			t.Errorf("got %d rows of %d", rows, c.table.Len())
		}
	}
}
