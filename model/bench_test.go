package model_test

import (
	"fmt"
	"iter"
	"math"
	"testing"
	"time"

	"github.com/hinge/hinge/model"
)

// These benchmarks are for profiling this package's share of the work. The
// figures that are published come from the command in bench/.

type workload struct {
	name, file             string
	window                 int
	scaler, kernel, solver model.Choice
}

var workloads = []workload{
	{"weather", "data/weather.csv.gz", 10_000, "standard", "{gamma: 0.125}", "{c: 1}"},
	{"letter", "data/letter.csv.gz", 16_000, "standard", "{gamma: 0.2}", "{c: 10}"},
	{"ijcnn1", "bench/ijcnn1.arrow", 20_000, "none", "{gamma: 2}", "{c: 32}"},
	{"fashion", "bench/fashion.arrow", 8_000, "none", "{gamma: 0.01}", "{c: 10}"},
}

func (w workload) spec() model.Spec {
	spec := model.DefaultSpec()
	spec.Scaler, spec.Kernel, spec.Solver = w.scaler, w.kernel, w.solver
	spec.Window = model.Choice(fmt.Sprintf("{size: %d}", w.window))
	return spec
}

func (w workload) load(b *testing.B, batchRows, limit int) (batches []model.Rows) {
	for rows := range sharedRows(b, w.file, batchRows, limit) {
		batches = append(batches, rows)
	}
	return batches
}

func (w workload) fit(b *testing.B, batches []model.Rows) *model.Model {
	var all iter.Seq2[model.Rows, error] = func(yield func(model.Rows, error) bool) {
		for _, rows := range batches {
			if !yield(rows, nil) {
				return
			}
		}
	}
	m, _, err := model.Fit(b.Context(), w.spec(), all, model.FitOptions{})
	if err != nil {
		b.Fatal(err)
	}
	return m
}

func BenchmarkFit(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			batches := w.load(b, 2000, w.window)
			for b.Loop() {
				w.fit(b, batches)
			}
		})
	}
}

func BenchmarkSlide(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			learner, err := model.NewLearner(w.spec())
			if err != nil {
				b.Fatal(err)
			}
			batches, next := w.load(b, 100, math.MaxInt), 0
			slide := func(rows int) {
				for range rows / 100 {
					learner.Learn(batches[next%len(batches)], time.Time{})
					next++
				}
				if _, err := learner.Update(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
			slide(w.window)
			for b.Loop() {
				slide(100)
			}
		})
	}
}

func BenchmarkPredict(b *testing.B) {
	for _, w := range workloads {
		for _, rows := range []int{1, 2000} {
			b.Run(fmt.Sprintf("%s/%d", w.name, rows), func(b *testing.B) {
				m, batch := w.fit(b, w.load(b, 2000, w.window)), w.load(b, rows, rows)[0]
				for b.Loop() {
					m.Predict(batch)
				}
				b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
			})
		}
	}
}

// BenchmarkIntake leaves the solver out: it has no model, and never updates.
func BenchmarkIntake(b *testing.B) {
	for _, rows := range []int{1, 100} {
		for _, wait := range []time.Duration{0, time.Hour} {
			b.Run(fmt.Sprintf("%d/wait=%v", rows, wait), func(b *testing.B) {
				spec := model.DefaultSpec()
				spec.Labels.Wait = wait
				learner, err := model.NewLearner(spec)
				if err != nil {
					b.Fatal(err)
				}
				batches, next := workload{file: "data/nyc_flights_2013.csv.gz"}.load(b, rows, 5000), 0
				ids := model.Column{Name: "id", Kind: model.Int}
				for id := range rows {
					ids.Ints = append(ids.Ints, int64(id))
				}
				for i := range batches {
					batches[i].Columns = append(batches[i].Columns, ids)
				}
				for b.Loop() {
					batch := batches[next%len(batches)]
					next++
					if wait == 0 {
						learner.Learn(batch, time.Time{})
					} else {
						learner.Await(batch, time.Time{})
						learner.Label(batch, time.Time{})
					}
				}
			})
		}
	}
}
