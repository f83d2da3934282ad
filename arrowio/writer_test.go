package arrowio

import (
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/model"
)

func written(t *testing.T, format string, tables ...*Table) string {
	t.Helper()
	var out strings.Builder
	w, err := NewWriter(&out, format)
	if err != nil {
		t.Fatal(err)
	}
	for _, table := range tables {
		if err := w.Write(table); err != nil {
			t.Fatalf("%s: %v", format, err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatalf("%s: %v", format, err)
	}
	return out.String()
}

func TestTextFormats(t *testing.T) {
	table := tableOf(t, "n x when tags raw none",
		arrowtest.Array(t, arrowtest.Int64, `[-3, null]`), arrowtest.Array(t, arrowtest.Float64, `[1234567.125, "Inf"]`),
		arrowtest.Array(t, arrow.FixedWidthTypes.Timestamp_ms, `["2024-03-01T10:00:00.5Z", null]`),
		arrowtest.Array(t, arrow.StructOf(arrow.Field{Name: "z", Type: arrow.ListOf(arrowtest.Float64), Nullable: true}), `[{"z": [1, null]}, null]`),
		arrowtest.Array(t, arrow.BinaryTypes.Binary, `["AP8=", null]`), arrowtest.Array(t, arrow.Null, `[null, null]`))
	for format, want := range map[string]string{
		"csv": `n,x,when,tags,raw,none
-3,1234567.125,2024-03-01T10:00:00.5Z,"{""z"":[1,null]}",AP8=,
,+Inf,,,,
`,
		"json": `{"n":-3,"x":1234567.125,"when":"2024-03-01T10:00:00.5Z","tags":{"z":[1,null]},"raw":"AP8=","none":null}
{"n":null,"x":null,"when":null,"tags":null,"raw":null,"none":null}
`,
		"table": `      n             x  when                      tags            raw        none
     -3  1234567.1250  2024-03-01T10:00:00.500Z  {"z":[1,null]}  (2 bytes)  -
      -          +Inf  -                         -               -          -
`,
	} {
		if got := written(t, format, table); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", format, got, want)
		}
	}
}

func TestColumnsThatChangeInAStream(t *testing.T) {
	cell := func(json string) arrow.Array { return arrowtest.Array(t, arrowtest.Text, json) }
	both, fewer := tableOf(t, "id p", cell(`["a"]`), cell(`["x"]`)), tableOf(t, "p", cell(`["y"]`))
	if got, want := written(t, "csv", both, fewer, tableOf(t, "q", cell(`["z"]`))), "id,p\na,x\n,y\nq\nz\n"; got != want {
		t.Errorf("csv: got %q, want %q", got, want)
	}
	wider := tableOf(t, "id p", cell(`["long"]`), cell(`["x"]`))
	if got, want := written(t, "table", both, both, wider, both), "id  p\na   x\na   x\n\nid    p\nlong  x\na     x\n"; got != want {
		t.Errorf("table: got %q, want %q", got, want)
	}
	w, _ := NewWriter(io.Discard, "parquet")
	if err := errors.Join(w.Write(both), w.Write(fewer)); err == nil || !strings.Contains(err.Error(), "from 2 columns to 1") {
		t.Errorf("parquet: got %v", err)
	}
}

func TestEveryOutputInEveryFormat(t *testing.T) {
	in := tableOf(t, "id note", arrowtest.Array(t, arrowtest.Int64, `[1, 2]`), arrowtest.Array(t, arrowtest.Text, `["a", null]`))
	features := model.Rows{Len: 1, Columns: []model.Column{{Name: "v", Kind: model.List, Width: 2, Floats: []float64{1, 2}}}}
	for name, table := range map[string]*Table{
		"predictions": mustPredict(t, in, arrowtest.Predictions(2, model.Text, "late"), "note"),
		"summaries":   Summaries(model.Summary{LabelKind: model.Text, Pairs: []model.PairSummary{{ClassA: "a", ClassB: "b", Margin: math.NaN()}}}),
		"vectors":     Vectors(model.Vectors{LabelKind: model.Text, List: []model.Vector{{Label: "a", ClassA: "a", ClassB: "b"}}, Features: features}),
		"rejected":    Rejected(Reject{Subject: "s", Rows: []int{1, 2}, Payload: []byte{0, 255}}, Reject{Code: "gap"}),
	} {
		for format, lines := range map[string]int{"csv": table.Len() + 1, "tsv": table.Len() + 1, "table": table.Len() + 1, "json": table.Len()} {
			if got := written(t, format, table); strings.Count(got, "\n") != lines {
				t.Errorf("%s as %s should have %d lines:\n%s", name, format, lines, got)
			}
		}
		for _, format := range []string{"arrow", "parquet"} {
			back, err := tablesIn("-", FileOptions{Stdin: strings.NewReader(written(t, format, table))})
			if got, want := written(t, "json", back...), written(t, "json", table); err != nil || got != want {
				t.Errorf("%s through %s: %v\n%s\nwant:\n%s", name, format, err, got, want)
			}
		}
	}
}

func TestWriterReportsAClosedDestination(t *testing.T) {
	for _, format := range []string{"csv", "json", "table", "arrow", "parquet"} {
		r, closed := io.Pipe()
		r.Close()
		w, _ := NewWriter(closed, format)
		if err := errors.Join(w.Write(tableOf(t, "x", arrowtest.Array(t, arrowtest.Int64, `[1]`))), w.Close()); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func TestFormatNames(t *testing.T) {
	if format, err := FormatOf("out/Result.JSONL"); format != "json" || err != nil {
		t.Errorf("got %q, %v", format, err)
	}
	if _, err := FormatOf("result.xlsx"); err == nil {
		t.Error("xlsx was accepted")
	}
	if _, err := NewWriter(io.Discard, "jsno"); err == nil || !strings.Contains(err.Error(), `did you mean "json"`) {
		t.Errorf("got %v", err)
	}
}
