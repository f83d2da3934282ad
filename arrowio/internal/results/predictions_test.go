package results

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/arrowio/internal/ipc"
	"github.com/hinge/hinge/model"
)

// signature lists a table's columns and types, as the Arrow library reads them.
func signature(t testing.TB, table columnar.Table) string {
	var words []string
	for _, f := range arrowtest.ReadBack(t, ipc.Marshal(table)).Schema().Fields() {
		words = append(words, f.Name+":"+f.Type.Name())
	}
	return strings.Join(words, " ")
}

func TestPredictions(t *testing.T) {
	in := tableOf(t, "x City ID",
		arrowtest.Array(t, arrowtest.Float64, `[0, 1, 2, 3]`),
		arrowtest.Array(t, arrowtest.DictionaryOf(arrowtest.Text), `["Rome", "Oslo", null, "Oslo"]`),
		arrowtest.Array(t, arrow.PrimitiveTypes.Int32, `[10, 11, 12, 13]`))
	out, err := Predictions(in.Slice(1, 4), model.Predictions{
		Version: 3, LabelKind: model.Int, Classes: []string{"-1", "5"},
		Class: []int{1, -1, 0}, Score: []float64{0.5, math.NaN(), 2}, Probability: []float64{math.NaN(), math.NaN(), 0.9},
		Status:  []model.RowStatus{model.OK, model.BadRow, model.Imputed},
		Reasons: map[int]string{1: "x is infinite", 2: "x is missing"},
	}, model.Columns{ID: "id", Keep: []string{"city", "id", "absent"}}, 100)
	if err != nil {
		t.Fatal(err)
	}
	const columns = "row:int64 id:int32 city:utf8 absent:null prediction:int64 score:float64 probability:float64 model_version:int64 status:utf8 reason:utf8"
	if got := signature(t, out); got != columns {
		t.Errorf("got %s", got)
	}
	want := map[string]string{
		"row": "int 100 101 102", "id": "int 11 12 13", "city": "text Oslo - Oslo", "absent": "empty - - -",
		"prediction": "int 5 - -1", "score": "float 0.5 - 2", "probability": "float - - 0.9", "model_version": "int 3 3 3",
		"status": "text ok bad_row imputed", "reason": "text - x is infinite x is missing",
	}
	if got := arrowtest.ShowAll(mustDecode(t, ipc.Marshal(out)).Rows()); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAPredictionHasItsLabelsType(t *testing.T) {
	in := tableOf(t, "x", arrowtest.Array(t, arrowtest.Float64, `[1]`))
	for kind, want := range map[model.Kind][2]string{model.Int: {"-3", "int -3"}, model.Bool: {"true", "bool 1"}, model.Text: {"true", "text true"}} {
		got := arrowtest.ShowAll(mustPredict(t, in, arrowtest.Predictions(1, kind, want[0])).Rows())
		if _, hasID := got["id"]; got["prediction"] != want[1] || got["reason"] != "text -" || hasID {
			t.Errorf("got %v, want %s and no id", got, want[1])
		}
	}
}

func TestAKeptColumnCannotTakeAnOutputsName(t *testing.T) {
	in := tableOf(t, "score", arrowtest.Array(t, arrowtest.Float64, `[1]`))
	for _, columns := range []model.Columns{{Keep: []string{"score"}}, {Keep: []string{"row"}}, {ID: "score"}} {
		if _, err := Predictions(in, arrowtest.Predictions(1, model.Text, "a"), columns, 0); err == nil || !strings.Contains(err.Error(), "columns.keep") {
			t.Errorf("%+v: got %v", columns, err)
		}
	}
}

func TestPartsDependOnTheInputAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		limit, lengths := 3000+random.IntN(20_000), make([]int, random.IntN(200))
		for i := range lengths {
			lengths[i] = random.IntN(1 << random.IntN(16))
		}
		in, n := columnar.FromRows(arrowtest.Notes(lengths...)), len(lengths)
		var first []string
		for _, p := range []model.Predictions{arrowtest.LongestPredictions(n), arrowtest.Predictions(n, model.Bool, "true"), arrowtest.Predictions(n, model.Int, "1")} {
			var parts []string
			next := 0
			for _, part := range mustEncode(t, mustPredict(t, in, p, "note"), limit) {
				table := mustDecode(t, part)
				for _, row := range table.Rows().Columns[0].Ints {
					if row != int64(next) {
						t.Fatalf("row %d comes at %d", row, next)
					}
					next++
				}
				parts = append(parts, arrowtest.ShowAll(table.Rows())["id"]+arrowtest.ShowAll(table.Rows())["note"])
			}
			if first == nil {
				first = parts
			}
			if next != n || !slices.Equal(parts, first) {
				t.Fatalf("%d of %d rows in %d parts, and in %d under another model", next, n, len(parts), len(first))
			}
		}
	}
}

func TestAFullMessageGivesParts(t *testing.T) {
	const rows, limit = 120_000, 1 << 20
	in := mustDecode(t, mustEncode(t, columnar.FromRows(model.Rows{Len: rows, Columns: []model.Column{{Name: "x", Kind: model.Float, Floats: make([]float64, rows)}}}), limit)[0])
	parts := mustEncode(t, mustPredict(t, in, arrowtest.Predictions(in.Len, model.Text, "a")), limit)
	total := 0
	for _, part := range parts {
		total += int(arrowtest.ReadBack(t, part).NumRows())
	}
	if total != rows || len(parts) > rows/2000 {
		t.Errorf("%d rows in %d parts", total, len(parts))
	}
}

func TestARowTooLargeLosesOnlyItsLargestCell(t *testing.T) {
	var got []string
	for _, part := range mustEncode(t, mustPredict(t, columnar.FromRows(arrowtest.Notes(1, 2, 20_000, 3)), arrowtest.Predictions(4, model.Text, "a"), "note"), 10_000) {
		shown := arrowtest.ShowAll(mustDecode(t, part).Rows())
		got = append(got, shown["id"], shown["note"], shown["prediction"])
	}
	want := []string{"int 0 1", "text n nn", "text a a", "int 2", "text -", "text a", "int 3", "text nnn", "text a"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAKeptColumnTooLargeEvenAsNullLosesItsType(t *testing.T) {
	embedding := arrowtest.Array(t, arrow.FixedSizeListOf(5000, arrowtest.Float64), `[null, null]`)
	longName := arrowtest.Array(t, arrow.StructOf(arrow.Field{Name: strings.Repeat("n", 20_000), Type: arrowtest.Float64, Nullable: true}), `[null, null]`)
	for _, kept := range []arrow.Array{embedding, longName} {
		in := tableOf(t, "id kept", arrowtest.Array(t, arrowtest.Int64, `[1, 2]`), kept)
		parts := mustEncode(t, mustPredict(t, in, arrowtest.Predictions(2, model.Text, "a"), "kept"), 10_000)
		if last := arrowtest.ShowAll(mustDecode(t, parts[len(parts)-1]).Rows()); !strings.HasSuffix(last["id"], " 2") || !strings.HasPrefix(last["kept"], "empty") {
			t.Errorf("got %v", last)
		}
	}
}
