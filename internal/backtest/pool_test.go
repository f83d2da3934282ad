package backtest

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/rowset"
	"github.com/hinge/hinge/model"
)

// With only a shadow beside it, the config's own SVM serves, so the figures must be those of no pool.
func TestAShadowIsJudgedOnTheBacktestsRows(t *testing.T) {
	t.Parallel()
	rows, spec := stream(1200, stripes), model.DefaultSpec()
	narrow := spec
	narrow.Kernel = "{gamma: auto*30}"
	spec.Pool = model.Pool{{Name: "narrow", Shadow: true, Kernel: narrow.Kernel}}
	for _, delay := range []int{0, 100} {
		options := Options{Warmup: 200, LabelDelay: delay}
		run := func(spec model.Spec, end int) Result {
			result, err := Run(t.Context(), spec, inBatches(rowset.Slice(rows, 0, end), 64), options)
			if err != nil {
				t.Fatal(err)
			}
			return result
		}
		pooled, alone := run(spec, rows.Len), run(model.DefaultSpec(), rows.Len)
		if pooled.Accuracy != alone.Accuracy || pooled.Updates != alone.Updates || alone.Members != nil {
			t.Errorf("delay %d: got %+v with a shadow, and %+v without", delay, pooled, alone)
		}
		labelled := rows.Len - delay
		got, served, shadow := pooled.Members[1].Comparison, run(model.DefaultSpec(), labelled), run(narrow, labelled)
		if got.Rows != served.Rows || math.Abs(got.ServedAccuracy-served.Accuracy) > 1e-12 || math.Abs(got.Accuracy-shadow.Accuracy) > 1e-12 || got.Verdict != "better" {
			t.Errorf("delay %d: got %+v, but alone they score %v and %v on %d rows", delay, got, shadow.Accuracy, served.Accuracy, served.Rows)
		}
		if updating := pooled.UpdateSeconds * float64(pooled.Updates); pooled.LearnSeconds < updating {
			t.Errorf("learning took %v s, which leaves out some of the updates' %v s", pooled.LearnSeconds, updating)
		}
	}
}

func TestTuneMeasuresAutoOnTheHeldOutRows(t *testing.T) {
	t.Parallel()
	rows, spec := stream(400, stripes), model.DefaultSpec()
	spec.Kernel, spec.Solver = "{sigma: 2}", "{c: 1, class_weights: balanced}"
	tuning := mustTune(t, spec, rows, TuneOptions{})

	spec.Kernel, spec.Solver, spec.Pool = "", "{class_weights: balanced}", model.Pool{{Name: "auto"}}
	want, err := Run(t.Context(), spec, inBatches(rows, 64), Options{Warmup: 80, judgeFrom: 200})
	if err != nil {
		t.Fatal(err)
	}
	auto := tuning.Auto
	if auto.HeldOut.Accuracy != want.Accuracy || auto.HeldOut.Rows != 200 || auto.Present || !slices.Equal(auto.Without, []string{"solver.c", "kernel.sigma"}) {
		t.Errorf("got %+v, want the accuracy %v", auto, want.Accuracy)
	}

	tuning = mustTune(t, spec, rows, TuneOptions{})
	if !tuning.Auto.Present || tuning.Default.HeldOut.Accuracy != want.Accuracy || tuning.Winner.HeldOut.Members != nil || strings.HasSuffix(tuning.Config, "pool: auto\n") == tuning.Improved {
		t.Errorf("with pool: auto in the config, got %+v", tuning)
	}
}
