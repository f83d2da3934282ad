package results

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/model"
)

// listing prints each column of a table, in order, as it is after the wire.
func listing(t *testing.T, table columnar.Table) string {
	var lines []string
	for _, c := range mustDecode(t, ipc.Marshal(table)).Rows().Columns {
		lines = append(lines, c.Name+" "+arrowtest.Show(c, table.Len))
	}
	return strings.Join(lines, ", ")
}

func TestSummaries(t *testing.T) {
	const want = "model_version int 1, trained_at timestamp 2000000000, rows_seen int 3, rows int 4, class_a int 5, class_b int 6, " +
		"support_vectors int 7, on_margin int 8, inside_margin int 9, on_boundary int 10, misclassified int 11, at_bound int -, " +
		"vectors_added int 13, vectors_removed int 14, margin float 15, bias float -16, objective float 17, kkt_gap float 18, " +
		"duality_gap float -, converged bool 1, iterations int 21, fit_seconds float 22, " +
		"accuracy float 23, kappa float 24, majority_accuracy float 25, repeat_accuracy float 26"
	if got := listing(t, Summaries(arrowtest.Summary(1))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestVectors(t *testing.T) {
	const want = "model_version int 9, trip text t, label bool 1, class_a bool 0, class_b bool 1, " +
		"alpha float 1, slack float 0.5, distance float -, region text inside_margin, features other ?, features.x0 float 0, features.x1 float 1"
	table := Vectors(arrowtest.Vectors(1, 2))
	if got := listing(t, table); got != want {
		t.Errorf("got %s", got)
	}
	if got := arrowtest.Column(arrowtest.ReadBack(t, ipc.Marshal(table)), "features").ValueStr(0); got != `{"x0":0,"x1":1}` {
		t.Errorf("got the features %s", got)
	}
}

func TestRejected(t *testing.T) {
	table := Rejected([]Reject{
		{Subject: "hinge.train", Stream: "in", Sequence: 4, Rows: []int{0, 7}, Code: "bad_label", Reason: "why\xff", Payload: []byte{0xFF}},
		{Code: "gap", Reason: "lost"}})
	const want = "subject text hinge.train -, stream text in -, sequence int 4 -, rows list [0 7] -, " +
		"code text bad_label gap, reason text why lost, payload other ? -"
	if got := listing(t, table); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSchemasDoNotDependOnTheRows(t *testing.T) {
	for _, pair := range [][2]columnar.Table{
		{Summaries(arrowtest.Summary(0)), Summaries(arrowtest.Summary(3))},
		{Vectors(arrowtest.Vectors(0, 2)), Vectors(arrowtest.Vectors(3, 2))},
		{Rejected([]Reject{{}}), Rejected([]Reject{{Subject: "s", Sequence: 1, Rows: []int{1}, Payload: []byte("x")}})},
		{mustPredict(t, columnar.FromRows(arrowtest.Notes()), arrowtest.Predictions(0, model.Text, "a")), mustPredict(t, columnar.FromRows(arrowtest.Notes(1, 2)), arrowtest.LongestPredictions(2))},
	} {
		if a, b := arrowtest.ReadBack(t, ipc.Marshal(pair[0])).Schema(), arrowtest.ReadBack(t, ipc.Marshal(pair[1])).Schema(); !a.Equal(b) {
			t.Errorf("%s\nbecomes %s", a, b)
		}
	}
}

func TestARejectAlwaysFits(t *testing.T) {
	const limit = 1 << 20
	for size, kept := range map[int]bool{0: true, limit - 5000: true, limit - 10: false} {
		payload := bytes.Repeat([]byte{'x'}, size)
		parts := mustEncode(t, Rejected([]Reject{{Sequence: 8, Rows: []int{3}, Reason: strings.Repeat("é", limit), Payload: payload}}), limit)
		record := arrowtest.ReadBack(t, parts[0])
		got := arrowtest.Column(record, "payload").(*array.Binary)
		if len(parts) != 1 || arrowtest.Column(record, "sequence").ValueStr(0) != "8" || arrowtest.Column(record, "rows").ValueStr(0) != "[3]" ||
			got.IsValid(0) != kept || kept && !bytes.Equal(got.Value(0), payload) {
			t.Errorf("%d bytes: %d parts, with a payload of %d", size, len(parts), got.ValueLen(0))
		}
	}
	record := arrowtest.ReadBack(t, mustEncode(t, Rejected([]Reject{{Rows: make([]int, limit), Payload: []byte("x")}}), limit)[0])
	if arrowtest.Column(record, "rows").IsValid(0) || arrowtest.Column(record, "payload").IsNull(0) {
		t.Error("a million rows should give way, and a small payload stay")
	}
}

func TestLargeOutputsFit(t *testing.T) {
	for _, c := range []struct {
		table    columnar.Table
		features string
	}{
		{Summaries(arrowtest.Summary(8128)), ""},
		{Vectors(arrowtest.Vectors(100, 5000)), "struct"},
		{Vectors(arrowtest.Vectors(100, 16384)), "null"}, // their names alone outgrow a message
	} {
		rows := 0
		for _, part := range mustEncode(t, c.table, 1<<20) {
			record := arrowtest.ReadBack(t, part)
			rows += int(record.NumRows())
			if c.features != "" && (arrowtest.Column(record, "features").DataType().Name() != c.features || arrowtest.Column(record, "features").NullN() > 0 != (c.features == "null")) {
				t.Errorf("the features should be a %s", c.features)
			}
		}
		if rows != c.table.Len {
			t.Errorf("got %d rows of %d", rows, c.table.Len)
		}
	}
}
