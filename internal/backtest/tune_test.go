package backtest

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/rowset"
	"github.com/hinge/hinge/model"
)

// stripes is too fine a pattern for the default gamma.
func stripes(_ int, x, _ float64) bool { return math.Sin(12*x) > 0 }

func mustTune(t *testing.T, spec model.Spec, rows model.Rows, options TuneOptions) Tuning {
	t.Helper()
	tuning, err := Tune(t.Context(), spec, inBatches(rows, 64), options)
	if err != nil {
		t.Fatal(err)
	}
	return tuning
}

func TestTunePrintsTheConfigThatWon(t *testing.T) {
	t.Parallel()
	rows, done, total := stream(1000, stripes), 0, 0
	tuning := mustTune(t, model.DefaultSpec(), rows, TuneOptions{Rows: 800, Progress: func(d, n int) { done, total = d, n }})
	if tuning.ChoiceRows != 400 || tuning.Winner.HeldOut.Rows != 400 || !tuning.MoreRows || done != total || tuning.Untried != 0 {
		t.Errorf("progress %d of %d; %+v", done, total, tuning)
	}
	if gain := tuning.Winner.HeldOut.Accuracy - tuning.Default.HeldOut.Accuracy; gain < 0.1 || tuning.Winner.Gamma <= tuning.Default.Gamma {
		t.Errorf("%+v gains %v over %+v", tuning.Winner.Trial, gain, tuning.Default.Trial)
	}
	spec := model.DefaultSpec()
	if err := yaml.Unmarshal([]byte(tuning.Config), &spec); err != nil {
		t.Fatal(err)
	}
	again, err := Run(t.Context(), spec, inBatches(rowset.Slice(rows, 0, 400), 64), Options{Warmup: 160})
	if err != nil || again.Accuracy != tuning.Winner.Accuracy {
		t.Errorf("the winner scored %v, but its config %v, %v:\n%s", tuning.Winner.Accuracy, again.Accuracy, err, tuning.Config)
	}
}

func TestHeldOutRowsHaveNoSay(t *testing.T) {
	t.Parallel()
	turned := func(row int, x, y float64) bool { return stripes(row, x, y) == (row < 200) }
	a := mustTune(t, model.DefaultSpec(), stream(400, stripes), TuneOptions{LabelDelay: 20})
	b := mustTune(t, model.DefaultSpec(), stream(400, turned), TuneOptions{LabelDelay: 20})
	if !reflect.DeepEqual(a.Trials, b.Trials) || b.Winner.HeldOut.Accuracy >= a.Winner.HeldOut.Accuracy {
		t.Errorf("winners %+v and %+v, held-out accuracies %v and %v", a.Winner.Trial, b.Winner.Trial, a.Winner.HeldOut.Accuracy, b.Winner.HeldOut.Accuracy)
	}
}

func TestTuneVariesOnlyWhatThePluginsHave(t *testing.T) {
	t.Parallel()
	spec := model.DefaultSpec()
	spec.Kernel, spec.Window, spec.Solver = "linear", "{type: time, span: 1h}", "type: smo\nclass_weights:\n  1: 2\n"
	tuning := mustTune(t, spec, stream(200, diagonal), TuneOptions{})
	const want = "window: {type: time, span: 1h}\nkernel: {type: linear}\nsolver: {type: smo, c: "
	if len(tuning.Trials) != len(cSteps) || !strings.HasPrefix(tuning.Config, want) || !strings.HasSuffix(tuning.Config, "class_weights: {1: 2}}\n") {
		t.Errorf("trials %+v, config:\n%s", tuning.Trials, tuning.Config)
	}
}

func TestTuneOutOfTimeKeepsTheDefaults(t *testing.T) {
	t.Parallel()
	tuning := mustTune(t, model.DefaultSpec(), stream(200, stripes), TuneOptions{Budget: -time.Second})
	if tuning.Untried == 0 || tuning.Winner.Trial != tuning.Default.Trial {
		t.Errorf("got %+v", tuning)
	}
	if _, err := Tune(t.Context(), model.DefaultSpec(), inBatches(stream(30, stripes), 64), TuneOptions{}); err == nil || !strings.Contains(err.Error(), "too few") {
		t.Errorf("30 rows: got %v", err)
	}
}

func TestTuneStartsFromThePluginsOwnDefaults(t *testing.T) {
	t.Parallel()
	spec := model.DefaultSpec()
	spec.Window, spec.Solver = "per_class", "{c: .inf}"
	tuning := mustTune(t, spec, stream(200, diagonal), TuneOptions{Budget: -time.Second})
	if !strings.HasPrefix(tuning.Config, "window: {type: per_class, size: 500}") || !strings.Contains(tuning.Config, "c: .inf") {
		t.Errorf("config:\n%s", tuning.Config)
	}
}
