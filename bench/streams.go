package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/model"
)

// The defaults and the members of pool: auto were chosen on the first half of the streams.
var (
	chosenOn = []string{"weather", "elec2", "nyc_flights_2013", "keystroke", "phishing", "occupancy", "outdoor"}
	heldOut  = []string{"insects", "rialto", "gas_drift", "ozone", "spamassassin", "banana", "phoneme"}
)

const (
	streamRows = 15_000
	lateRows   = 500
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

func poolSpec() model.Spec {
	spec := model.DefaultSpec()
	spec.Pool = model.Pool{{Name: "auto"}}
	return spec
}

func (b *bench) stream(name string) *arrowio.Table {
	table := b.dataSet(name + ".csv.gz")
	return table.Slice(0, min(streamRows, table.Len()))
}

func (b *bench) replay(spec model.Spec, table *arrowio.Table, labelDelay int) replayed {
	return b.replayWith(spec, table, backtest.Options{LabelDelay: labelDelay})
}

func (b *bench) replayWith(spec model.Spec, table *arrowio.Table, options backtest.Options) replayed {
	rows := table.Rows()
	options.Warmup = backtest.DefaultWarmup
	var result backtest.Result
	seconds := timed(func() {
		result = must(backtest.Run(b.ctx, spec, func(yield func(model.Rows, error) bool) { yield(rows, nil) }, options))
	})
	return replayed{result.Accuracy, float64(rows.Len) / seconds}
}

// compareStreams runs backtest, with the defaults and with a pool, beside the peers.
func (b *bench) compareStreams() {
	peers := []string{"Refitted SVM", "Forest", "Boosting", "Extra trees"}
	var all [][]replayed // by stream: the default, the pool, the peers, and the first two with late labels
	header(slices.Concat([]string{"Stream", "Default", "Pool"}, peers, []string{"Default, late", "Pool, late"})...)
	for _, name := range slices.Concat(chosenOn, heldOut) {
		table := b.stream(name)
		theirs := ask[struct{ SVM, Forest, Boosting, Trees replayed }](b, "stream",
			streamJob{filepath.Join(b.data, name+".csv.gz"), table.Len(), backtest.DefaultWarmup, backtest.DefaultBatch})
		all = append(all, []replayed{
			b.replay(model.DefaultSpec(), table, 0), b.replay(poolSpec(), table, 0), theirs.SVM, theirs.Forest, theirs.Boosting, theirs.Trees,
			b.replay(model.DefaultSpec(), table, lateRows), b.replay(poolSpec(), table, lateRows),
		})
		meanAccuracies(name, all[len(all)-1:])
	}
	meanAccuracies("**Mean of the first seven**", all[:len(chosenOn)])
	meanAccuracies("**Mean of the last seven**", all[len(chosenOn):])
	meanAccuracies("**Mean**", all)

	fmt.Println()
	header(slices.Concat([]string{"Rows a second", "Default", "Pool"}, peers)...)
	for _, figure := range []struct {
		name string
		of   func(rates series) float64
	}{{"Geometric mean", func(s series) float64 { return stat.GeometricMean(s, nil) }}, {"Slowest stream", slices.Min[series]}} {
		cells := []string{figure.name}
		for i := range 2 + len(peers) {
			cells = append(cells, rate(figure.of(column(all, i, func(r replayed) float64 { return r.RowsPerSecond }))))
		}
		row(cells...)
	}
}

func meanAccuracies(name string, streams [][]replayed) {
	cells := []string{name}
	for i := range streams[0] {
		cells = append(cells, fmt.Sprintf("%.1f", 100*stat.Mean(column(streams, i, func(r replayed) float64 { return r.Accuracy }), nil)))
	}
	row(cells...)
}

func column(streams [][]replayed, i int, figure func(replayed) float64) (values series) {
	for _, results := range streams {
		values.add(figure(results[i]))
	}
	return values
}
