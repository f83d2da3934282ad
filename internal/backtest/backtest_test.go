package backtest

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/rowset"
	"github.com/hinge/hinge/model"
)

// stream returns points of the unit square, labelled by a rule that may change with the row.
func stream(n int, label func(row int, x, y float64) bool) model.Rows {
	random := rand.New(rand.NewPCG(1, 2))
	xs, ys, labels := make([]float64, n), make([]float64, n), make([]int64, n)
	for i := range n {
		xs[i], ys[i] = random.Float64(), random.Float64()
		labels[i] = int64(count(label(i, xs[i], ys[i])))
	}
	return model.Rows{Len: n, Columns: []model.Column{
		{Name: "x", Kind: model.Float, Floats: xs}, {Name: "y", Kind: model.Float, Floats: ys}, {Name: "label", Kind: model.Int, Ints: labels},
	}}
}

func diagonal(_ int, x, y float64) bool { return x > y }

func inBatches(rows model.Rows, size int) iter.Seq2[model.Rows, error] {
	return func(yield func(model.Rows, error) bool) {
		for at := 0; at < rows.Len; at += size {
			if !yield(rowset.Slice(rows, at, min(at+size, rows.Len)), nil) {
				return
			}
		}
	}
}

func mustRun(t *testing.T, rows model.Rows, options Options) Result {
	t.Helper()
	result, err := Run(t.Context(), model.DefaultSpec(), inBatches(rows, 64), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestLearnsASimpleRule(t *testing.T) {
	var progress []int
	result := mustRun(t, stream(620, diagonal), Options{Batch: 100, Warmup: 200, Progress: func(rows int) { progress = append(progress, rows) }})
	if result.Rows != 420 || result.RowsRead != 620 || result.Updates != 5 || !slices.Equal(progress, []int{200, 300, 400, 500, 600, 620}) {
		t.Errorf("%d of %d rows judged, %d updates, progress %v", result.Rows, result.RowsRead, result.Updates, progress)
	}
	if result.Accuracy < 0.95 || *result.Kappa < 0.9 || result.MajorityAccuracy > 0.6 || result.Brier == nil || *result.Brier > 0.05 {
		t.Errorf("got %+v", result)
	}
	var object map[string]any
	text, err := json.Marshal(result)
	if err = errors.Join(err, json.Unmarshal(text, &object)); err != nil {
		t.Fatal(err)
	}
	for key := range strings.FieldsSeq("rows accuracy kappa majority_accuracy repeat_accuracy brier updates update_seconds score_seconds objective") {
		if _, ok := object[key].(float64); !ok {
			t.Errorf("%s is no number in %s", key, text)
		}
	}
}

func TestRowsAreNotLearnedBeforeTheyArePredicted(t *testing.T) {
	coin := rand.New(rand.NewPCG(3, 4))
	spec := model.DefaultSpec()
	spec.Kernel = "{type: rbf, gamma: 1000}" // remembers every row that it has seen
	noise := stream(600, func(int, float64, float64) bool { return coin.IntN(2) == 0 })
	if result, err := Run(t.Context(), spec, inBatches(noise, 64), Options{Warmup: 100}); err != nil || result.Accuracy > 0.6 {
		t.Errorf("accuracy %v on noise, %v", result.Accuracy, err)
	}
}

func TestLabelsArriveAfterTheDelay(t *testing.T) {
	var seen []int64
	options := Options{Batch: 50, Warmup: 100, LabelDelay: 70, OnModel: func(m *model.Model) { seen = append(seen, m.Summary().RowsSeen) }}
	result := mustRun(t, stream(300, diagonal), options)
	if want := []int64{100, 130, 180, 230}; !slices.Equal(seen, want) || result.Rows != 200 || len(result.Warnings) > 0 {
		t.Errorf("models had seen %v rows, want %v; %d judged; %q", seen, want, result.Rows, result.Warnings)
	}
	direct := mustRun(t, stream(230, diagonal), Options{Warmup: 100})
	if result.Model.Summary().Features != 2 || math.Abs(*result.Objective / *direct.Objective - 1) > 1e-2 {
		t.Errorf("late labels give objective %v, the same rows at once %v", *result.Objective, *direct.Objective)
	}
}

func TestBaselinesKnowOnlyLabelsThatArrived(t *testing.T) {
	// The class changes every 10 rows. Each change costs a repeater one row, and one more for each row of delay.
	runs := stream(120, func(row int, _, _ float64) bool { return row/10%2 == 0 })
	for delay, want := range map[int]float64{0: 0.9, 3: 0.6} {
		if got := mustRun(t, runs, Options{Batch: 1, Warmup: 20, LabelDelay: delay}).RepeatAccuracy; got != want {
			t.Errorf("with a delay of %d, repeating scores %v, want %v", delay, got, want)
		}
	}
	// Class 1 is the commonest from row 28 on, and a batch's guess is made at its start.
	turn := stream(100, func(row int, _, _ float64) bool { return row >= 14 })
	if got := mustRun(t, turn, Options{Batch: 10, Warmup: 20}).MajorityAccuracy; got != 70.0/80 {
		t.Errorf("the majority scores %v", got)
	}
}

func TestTheFilesBatchesDoNotMatter(t *testing.T) {
	rows := stream(400, diagonal)
	rows.Columns[0].Null = make([]bool, rows.Len)
	rows.Columns[0].Null[222], rows.Columns[1].Faults = true, map[int]string{333: "unreadable"}
	var first Result
	for i, size := range []int{400, 7, 1} {
		result, err := Run(t.Context(), model.DefaultSpec(), inBatches(rows, size), Options{Warmup: 120})
		if err != nil || result.Refused != 1 || result.Rows != 279 || !strings.Contains(strings.Join(result.Warnings, "\n"), "row 333") {
			t.Fatalf("batches of %d: %+v, %v", size, result, err)
		}
		if i == 0 {
			first = result
		} else if *result.Objective != *first.Objective || !reflect.DeepEqual(result.Series, first.Series) {
			t.Errorf("batches of %d give objective %v, one batch %v", size, *result.Objective, *first.Objective)
		}
	}
}

func TestRunSaysWhyItHasNoFigures(t *testing.T) {
	unlabelled := stream(300, diagonal)
	unlabelled.Columns = unlabelled.Columns[:2]
	quantity := stream(300, diagonal)
	quantity.Columns[2] = model.Column{Name: "label", Kind: model.Float, Floats: slices.Repeat([]float64{1, 2, 2.5}, 100)}
	for _, c := range []struct {
		rows    model.Rows
		options Options
		want    string
	}{
		{quantity, Options{}, "2.5 in column \"label\" is not whole"},
		{stream(0, diagonal), Options{}, "no rows"},
		{stream(100, diagonal), Options{Warmup: 200}, "lower --warmup"},
		{stream(300, func(int, float64, float64) bool { return true }), Options{}, "class"},
		{unlabelled, Options{}, `"label"`},
		{unlabelled, Options{LabelDelay: 5}, `"label"`},
		{unlabelled, Options{LabelDelay: math.MaxInt}, "limits.waiting_rows"},
		{unlabelled, Options{Batch: -1}, "negative"},
	} {
		if _, err := Run(t.Context(), model.DefaultSpec(), inBatches(c.rows, 64), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%d rows, %+v: got %v, want %q", c.rows.Len, c.options, err, c.want)
		}
	}
}

func TestALastingWarningIsGivenOnce(t *testing.T) {
	spec := model.DefaultSpec()
	spec.Window, spec.Limits.WindowRows = "{type: time, span: 1h}", 50
	result, err := Run(t.Context(), spec, inBatches(stream(2000, diagonal), 64), Options{Batch: 100, Warmup: 200})
	if n := strings.Count(strings.Join(result.Warnings, "\n"), "limits.window_rows"); err != nil || n != 1 {
		t.Errorf("%v; the warnings are %q", err, result.Warnings)
	}
}

func TestRunStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Run(ctx, model.DefaultSpec(), inBatches(stream(500, diagonal), 64), Options{Progress: func(int) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBrierFindsThePositiveClassByValue(t *testing.T) {
	for _, positive := range []string{"1", "+1", "1.0", "True"} {
		spec := model.DefaultSpec()
		spec.Columns.Positive = positive
		result, err := Run(t.Context(), spec, inBatches(stream(500, diagonal), 64), Options{Warmup: 100})
		if err != nil {
			t.Fatal(err)
		}
		if *result.Brier > 0.05 {
			t.Errorf("with %s as the positive class, the Brier score is %v", positive, *result.Brier)
		}
	}
}
