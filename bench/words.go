package main

import (
	"fmt"
	"path/filepath"

	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/model"
)

const wordsBatch, wordsWindow = 200, 4000

// compareWords runs backtest on free text, with the defaults and with a pool, beside three learners that are made for it.
func (b *bench) compareWords() {
	header("Stream", "Default", "Pool", "Naive Bayes", "Linear SGD", "Vowpal Wabbit")
	for _, stream := range []struct {
		name    string
		columns []string
	}{{"sms_spam", []string{"text"}}, {"ag_news", []string{"title", "text"}}} {
		table := b.stream(stream.name)
		var all []replayed
		for _, spec := range []model.Spec{model.DefaultSpec(), poolSpec()} {
			spec.Columns.Words, spec.Window = stream.columns, model.Choice(fmt.Sprintf("{size: %d}", wordsWindow))
			all = append(all, b.replayWith(spec, table, backtest.Options{Batch: wordsBatch}))
		}
		theirs := ask[struct{ Bayes, SGD, Wabbit replayed }](b, "words",
			streamJob{filepath.Join(b.data, stream.name+".csv.gz"), table.Len(), backtest.DefaultWarmup, wordsBatch})
		cells := []string{stream.name}
		for _, r := range append(all, theirs.Bayes, theirs.SGD, theirs.Wabbit) {
			cells = append(cells, fmt.Sprintf("%.1f%%, %s", 100*r.Accuracy, rate(r.RowsPerSecond)))
		}
		row(cells...)
	}
}
