package stage_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/model"
)

func TestTheWorkerLearnsWhatBacktestLearns(t *testing.T) {
	const warmup, size, batches = 100, 40, 20
	for _, delay := range []int{0, 2 * size} {
		t.Run("labels late by "+strconv.Itoa(delay), func(t *testing.T) {
			r := newRig(t, "window.size=300", "labels.wait=1h")
			var want []*model.Model
			file := func(yield func(model.Rows, error) bool) { yield(drifting(0, warmup+batches*size), nil) }
			must(backtest.Run(t.Context(), r.config.Spec, file, backtest.Options{
				Batch: size, Warmup: warmup, LabelDelay: delay, OnModel: func(m *model.Model) { want = append(want, m) },
			}))

			r.start()
			r.send("train", drifting(0, warmup))
			r.learned(warmup)
			for first := warmup; first < warmup+batches*size; first += size {
				switch due := first - delay; {
				case delay == 0:
					r.send("train", drifting(first, size))
				case due < warmup:
					r.send("score", only(drifting(first, size), "id", "x", "y"))
					continue
				default:
					r.send("score", only(drifting(first, size), "id", "x", "y"))
					r.send("labels", only(drifting(due, size), "id", "label"))
				}
				r.learned(first - delay + size) // no backlog
			}

			r.wantStored("hinge.summaries", len(want))
			probe := drifting(500, 200)
			for i, theirs := range want {
				ours := must(r.client.Get(t.Context(), uint64(i+1)))
				wantSameOptimum(t, ours.Summary().Objective, theirs.Summary().Objective)
				if !slices.Equal(ours.Predict(probe).Class, theirs.Predict(probe).Class) {
					t.Errorf("version %d predicts otherwise", i+1)
				}
				if got, want := ours.Summary().Metrics, theirs.Summary().Metrics; got.Rows != want.Rows || got.Rows > 0 && got.Accuracy != want.Accuracy {
					t.Errorf("version %d has metrics %+v, want %+v", i+1, got, want)
				}
			}
		})
	}
}
