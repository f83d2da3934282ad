package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"gonum.org/v1/gonum/stat"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// valuesBatch is the batch of the protocol for detection and regression.
const valuesBatch = 100

func taskSpec(task solver.Task, pooled bool) model.Spec {
	spec := model.DefaultSpec()
	if spec.Task = task; pooled {
		spec.Pool = poolSpec().Pool
	}
	return spec
}

func (b *bench) backtest(spec model.Spec, table *arrowio.Table, labelDelay int) backtest.Result {
	batches := func(yield func(model.Rows, error) bool) { yield(table.Rows(), nil) }
	return must(backtest.Run(b.ctx, spec, batches, backtest.Options{Batch: valuesBatch, Warmup: backtest.DefaultWarmup, LabelDelay: labelDelay}))
}

// valuesJob is a streamJob, whose rows may go by a key.
type valuesJob struct {
	streamJob
	Key string `json:"key"`
}

func (b *bench) valuesJob(name, key string, table *arrowio.Table) valuesJob {
	return valuesJob{streamJob{filepath.Join(b.data, name+".csv.gz"), table.Len(), backtest.DefaultWarmup, valuesBatch}, key}
}

// compareDetectors gives the ROC AUC of backtest, of a real worker and of the peers. With a key it is the mean over the keys.
func (b *bench) compareDetectors() {
	header("ROC AUC", "Default", "flagged", "Pool", "No rows kept out", "Worker, paced", "Worker, from a backlog", "Isolation forest", "Half-space trees")
	for _, stream := range []struct{ name, key string }{{"mammography", ""}, {"skab", ""}, {"servers", "machine"}} {
		table := b.dataSet(stream.name + ".csv.gz")
		replay := func(pooled bool, adaptAfter int) (auc, flagged float64) {
			spec := taskSpec(solver.Detect, pooled)
			spec.Columns.Key, spec.Columns.Ignore, spec.Detect.AdaptAfter = stream.key, []string{"step"}, adaptAfter
			result := b.backtest(spec, table, 0)
			if result.Keys != nil {
				return *result.Keys.MeanAUC, result.AlertRate
			}
			return *result.AUC, result.AlertRate
		}
		adaptAfter := model.DefaultSpec().Detect.AdaptAfter
		plain, flagged := replay(false, adaptAfter)
		pooled, _ := replay(true, adaptAfter)
		ungated, _ := replay(false, 0)
		theirs := ask[struct{ Forest, Trees float64 }](b, "detectors", b.valuesJob(stream.name, stream.key, table))
		var paced, backlog series
		for range b.runs {
			paced.add(b.workerAUC(table, stream.key, 250*time.Millisecond))
			backlog.add(b.workerAUC(table, stream.key, 0))
		}
		auc := func(v float64) string { return fmt.Sprintf("%.3f", v) }
		aucs := func(s series) string {
			return fmt.Sprintf("%.3f (%.3f–%.3f)", s.median(), slices.Min(s), slices.Max(s))
		}
		row(stream.name, auc(plain), fmt.Sprintf("%.1f%%", 100*flagged), auc(pooled), auc(ungated), aucs(paced), aucs(backlog), auc(theirs.Forest), auc(theirs.Trees))
	}
}

// workerAUC sends a stream to score, a batch to a message with a pause after each, and ranks the scores that come back.
func (b *bench) workerAUC(table *arrowio.Table, key string, pause time.Duration) float64 {
	settings := []string{"task=detect", "columns.ignore=[step]", "columns.keep=[label]"}
	if key != "" {
		settings = append(settings, "columns.key="+key)
	}
	worker := b.startWorker(settings...)
	defer worker.stop()
	payloads, answers := messages(table, span{0, table.Len()}, valuesBatch), make(chan *nats.Msg, table.Len())
	must(worker.conn.ChanSubscribe("hinge.predictions", answers))
	for _, payload := range payloads {
		must(worker.js.PublishAsync("hinge.score", payload))
		time.Sleep(pause)
	}
	byKey := map[string]*backtest.Values{}
	for i := range payloads {
		select {
		case answer := <-answers:
			if i*valuesBatch >= backtest.DefaultWarmup {
				rankScores(must(arrowio.Decode(answer.Data, model.DefaultSpec().Limits)).Rows(), byKey)
			}
		case <-time.After(patience):
			check(errStopped)
		}
	}
	var aucs series
	for _, values := range byKey {
		aucs.add(*values.Result().AUC)
	}
	return stat.Mean(aucs, nil)
}

func rankScores(rows model.Rows, byKey map[string]*backtest.Values) {
	said := model.Predictions{Task: solver.Detect, Class: make([]int, rows.Len), Score: rows.Column("score").Floats}
	for i := range rows.Len {
		key := ""
		if keys := rows.Column("key"); keys != nil {
			key = keys.Texts[i]
		}
		byKey[key] = cmp.Or(byKey[key], new(backtest.Values))
		byKey[key].Add(&said, i, rows.Column("label"))
	}
}

// compareRegressions gives the mean absolute error of backtest beside that of boosting.
func (b *bench) compareRegressions() {
	header("Mean absolute error", "Default", "covered", "Pool", "covered", "Pool, labels 500 rows late", "covered", "Boosting", "The mean so far")
	for _, name := range []string{"bikes", "traffic", "pm25"} {
		table, cells := b.dataSet(name+".csv.gz"), []string{name}
		results := []backtest.Result{b.backtest(taskSpec(solver.Regress, false), table, 0), b.backtest(taskSpec(solver.Regress, true), table, 0), b.backtest(taskSpec(solver.Regress, true), table, lateRows)}
		for _, result := range results {
			cells = append(cells, fmt.Sprintf("%.1f", result.MAE), fmt.Sprintf("%.1f%%", 100*result.Coverage))
		}
		row(append(cells, fmt.Sprintf("%.1f", ask[float64](b, "boosting_error", b.valuesJob(name, "", table).streamJob)), fmt.Sprintf("%.1f", results[0].MeanMAE))...)
	}
}
