package backtest

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/rowset"
	"github.com/hinge/hinge/internal/testkit/shareddata"
	"github.com/hinge/hinge/model"
)

func keyedSpec() model.Spec {
	spec := model.DefaultSpec()
	spec.Columns.Key = "machine"
	return spec
}

// inTurns deals the rows to the keys, one each. Every key numbers its own from 0.
func inTurns(rows model.Rows, keys ...string) model.Rows {
	key, id := model.Column{Name: "machine", Kind: model.Text}, model.Column{Name: "id", Kind: model.Int}
	for i := range rows.Len {
		key.Texts, id.Ints = append(key.Texts, keys[i%len(keys)]), append(id.Ints, int64(i/len(keys)))
	}
	rows.Columns = append(slices.Clip(rows.Columns), key, id)
	return rows
}

// opposed gives odd rows the opposite label, so that one model for two keys can only guess.
func opposed(row int, x, y float64) bool { return (x > y) == (row%2 == 0) }

func mustRunByKey(t *testing.T, spec model.Spec, rows model.Rows, options Options) Result {
	t.Helper()
	options.Warmup = DefaultWarmup
	result, err := Run(t.Context(), spec, inBatches(rows, 64), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestKeysAreSetBesideOneModelThatDoesNotSeeThem(t *testing.T) {
	for _, delay := range []int{0, 70} {
		for _, features := range [][]string{nil, {"x", "Machine", "y"}} {
			spec := keyedSpec()
			spec.Columns.Features = features
			got := mustRunByKey(t, spec, inTurns(stream(800, opposed), "007", "7"), Options{LabelDelay: delay})
			one := mustRun(t, stream(800, opposed), Options{Warmup: DefaultWarmup, LabelDelay: delay})
			k := got.Keys
			if got.Accuracy < 0.93 || got.Refused != 0 || k.Verdict != "better" || k.Count != 2 || k.OwnModels != 2 || k.OwnModelShare != 1 {
				t.Errorf("delay %d: accuracy %v, warnings %q, %+v", delay, got.Accuracy, got.Warnings, k)
			}
			if k.OneModel.Accuracy != one.Accuracy || len(k.OneModel.Series) != len(got.Series) || one.Keys != nil {
				t.Errorf("delay %d, features %q: one model gets %v, and alone %v", delay, features, k.OneModel.Accuracy, one.Accuracy)
			}
			worst, best := k.ByKey[0], k.ByKey[1]
			if worst.Rows != 300 || worst.Accuracy > best.Accuracy || math.Abs(worst.Accuracy+best.Accuracy-2*got.Accuracy) > 1e-12 {
				t.Errorf("delay %d: %+v", delay, k.ByKey)
			}
		}
	}
}

func TestBaselinesGoByKey(t *testing.T) {
	rows := inTurns(stream(400, func(row int, _, _ float64) bool { return row%2 == 0 }), "a", "b")
	got := mustRunByKey(t, keyedSpec(), rows, Options{})
	if got.MajorityAccuracy != 1 || got.RepeatAccuracy != 1 || got.Keys.OwnModels != 0 || got.Rows != 200 {
		t.Errorf("got %+v", got)
	}
}

func TestTinyKeysStayOnTheSharedModel(t *testing.T) {
	keys := make([]string, 300)
	for i := range keys {
		keys[i] = fmt.Sprint(i)
	}
	spec := keyedSpec()
	spec.Keys.Partitions = 1
	got := mustRunByKey(t, spec, inTurns(stream(600, diagonal), keys...), Options{})
	if k := got.Keys; k.OwnModelShare != 0 || k.Verdict != "unclear" || k.Count != 300 || got.Accuracy < 0.95 || len(got.Warnings) > 0 {
		t.Errorf("accuracy %v, warnings %q, own share %v, verdict %s", got.Accuracy, got.Warnings, k.OwnModelShare, k.Verdict)
	}
}

func TestTheLateLabelOfARowWithNoKeyGoesToNoOther(t *testing.T) {
	got := mustRunByKey(t, keyedSpec(), inTurns(stream(800, opposed), "", "a"), Options{LabelDelay: 30})
	if got.Refused != 400 || got.Rows != 300 || got.Accuracy < 0.93 || len(got.Keys.ByKey) != 1 {
		t.Errorf("%d refused, %d judged, accuracy %v: %q", got.Refused, got.Rows, got.Accuracy, got.Warnings)
	}
}

func TestWithCostsTheVerdictGoesByThem(t *testing.T) {
	spec := keyedSpec()
	spec.Decision.Costs = map[string]float64{"1": 5}
	got := mustRunByKey(t, spec, inTurns(stream(1200, opposed), "a", "b"), Options{})
	if k := got.Keys; k.Metric != Cost || k.Gain != k.OneModel.Cost-got.Cost || k.Verdict != "better" {
		t.Errorf("cost %v, %+v", got.Cost, k)
	}
}

func TestWarnsOfRowsSortedByKey(t *testing.T) {
	keys := append(slices.Repeat([]string{"a"}, 200), slices.Repeat([]string{"b"}, 200)...)
	got := mustRunByKey(t, keyedSpec(), inTurns(stream(400, diagonal), keys...), Options{})
	if len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "sorted by key") {
		t.Errorf("got %q", got.Warnings)
	}
}

func TestAWarningIsGivenForOneKeyOnly(t *testing.T) {
	var n notes
	for _, warning := range []string{`for the key "a", it is full; 1`, `for the key "b\";", it is full; 2`, `for the key "b", it is empty`} {
		n.warn(warning)
	}
	if want := []string{`for the key "a", it is full; 1`, `for the key "b", it is empty`}; !slices.Equal(n.all(), want) {
		t.Errorf("got %q", n.all())
	}
}

func TestKeysAreSpelledAsAFleetSpellsThem(t *testing.T) {
	for _, c := range []model.Column{
		{Kind: model.Text, Texts: []string{"007", "", " a\n", "\xff", strings.Repeat("k", model.MaxKeyBytes+1)}},
		{Kind: model.Float, Floats: []float64{7, 7.5, math.NaN(), -1e15, 0}},
		{Kind: model.Int, Ints: []int64{7, -1, 0, 1, 2}, Null: []bool{false, false, true, false, false}},
		{Kind: model.Bool, Ints: []int64{0, 1, 0, 1, 0}},
	} {
		c.Name = "machine"
		rows := model.Rows{Len: 5, Columns: []model.Column{c}}
		for i := range rows.Len {
			if got, want := keyAt(&c, i), strings.Join(rowset.Slice(rows, i, i+1).ByKey(c.Name).Keys, ""); got != want {
				t.Errorf("row %d of %v is %q, not %q", i, c.Kind, got, want)
			}
		}
	}
}

func TestTuneByKeyTriesOnlyWindowsThatAKeyFills(t *testing.T) {
	t.Parallel()
	tuning := mustTune(t, keyedSpec(), inTurns(stream(800, opposed), "a", "b"), TuneOptions{})
	windows := map[int]bool{}
	for _, trial := range tuning.Trials {
		windows[trial.Window] = true
	}
	if tuning.KeyRows != 200 || !reflect.DeepEqual(windows, map[int]bool{100: true, 1000: true}) {
		t.Errorf("a key has %d rows, and the windows are %v", tuning.KeyRows, windows)
	}
	for _, f := range []Finalist{tuning.Default, tuning.Winner, tuning.Auto.Finalist} {
		if k := f.HeldOut.Keys; k.Verdict != "better" || k.ByKey[0].Rows != 200 {
			t.Errorf("got %+v", k)
		}
	}
}

// The references are 85.5% with a model for each station, and 83.7% with one.
func TestAModelForEachWeatherStation(t *testing.T) {
	t.Parallel()
	spec := model.DefaultSpec()
	spec.Columns.Key, spec.Columns.Ignore = "Location", []string{"Date", "WindGustDir", "WindDir9am", "WindDir3pm", "RainToday"}
	file, err := arrowio.Open(shareddata.Path(t, "data/weather_aus.csv.gz"), arrowio.FileOptions{Columns: spec.Columns})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	got, err := Run(t.Context(), spec, file.Rows(), Options{Batch: 490, Warmup: 4900})
	if err != nil {
		t.Fatal(err)
	}
	if k := got.Keys; got.Accuracy < 0.853 || math.Abs(k.OneModel.Accuracy-0.837) > 0.002 || k.Verdict != "better" || k.OwnModels != 49 {
		t.Errorf("accuracy %.4f with %d models, and %.4f with one", got.Accuracy, k.OwnModels, k.OneModel.Accuracy)
	}
}
