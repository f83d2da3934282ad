package main

import (
	"fmt"
	"path/filepath"

	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/model"
)

type streamJob struct {
	Path   string `json:"path"`
	Rows   int    `json:"rows"`
	Warmup int    `json:"warmup"`
	Batch  int    `json:"batch"`
}

type replayed struct {
	Accuracy      float64 `json:"accuracy"`
	RowsPerSecond float64 `json:"rows_per_second"`
}

// compareStreams runs backtest, with default settings, beside a refitted SVM and River's forest.
func (b *bench) compareStreams() {
	percent := func(share float64) string { return fmt.Sprintf("%.1f", 100*share) }
	header("Stream", "hinge", "Refitted SVM", "Forest", "Repeat last", "hinge's Brier score", "hinge, rows", "Refitted SVM, rows", "Forest, rows")
	for _, name := range []string{"weather", "elec2", "nyc_flights_2013", "keystroke", "outdoor", "phishing", "occupancy"} {
		table := b.dataSet(name + ".csv.gz")
		job := streamJob{filepath.Join(b.data, name+".csv.gz"), min(15_000, table.Len()), backtest.DefaultWarmup, backtest.DefaultBatch}
		rows := span{0, job.Rows}.of(table)
		var ours backtest.Result
		seconds := timed(func() {
			ours = must(backtest.Run(b.ctx, model.DefaultSpec(), func(yield func(model.Rows, error) bool) { yield(rows, nil) },
				backtest.Options{Batch: job.Batch, Warmup: job.Warmup}))
		})
		brier := ""
		if ours.Brier != nil {
			brier = fmt.Sprintf("%.3f", *ours.Brier)
		}
		theirs := ask[struct{ Forest, SVM replayed }](b, "stream", job)
		row(name, percent(ours.Accuracy), percent(theirs.SVM.Accuracy), percent(theirs.Forest.Accuracy), percent(ours.RepeatAccuracy), brier,
			rate(float64(job.Rows)/seconds), rate(theirs.SVM.RowsPerSecond), rate(theirs.Forest.RowsPerSecond))
	}
}
