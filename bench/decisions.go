package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/model"
)

// measureDecisions backtests rare classes with a miss costing 20, and times reasons.
func (b *bench) measureDecisions() {
	const missCost = 20
	costs := model.Decision{Costs: map[string]float64{"1": missCost}}
	streams := []model.Rows{b.stream("mammography").Rows(), riskyPayments(streamRows)}
	header("Config", "mammography: mean cost", "probabilities over count", "Payments: mean cost", "probabilities over count")
	for _, config := range []struct {
		name string
		set  func(*model.Spec)
	}{
		{"The default", func(*model.Spec) {}},
		{"`per_class` window, balanced weights", func(s *model.Spec) { s.Window, s.Solver = "per_class", "{class_weights: balanced}" }},
		{"`pool: auto`", func(s *model.Spec) { s.Pool = poolSpec().Pool }},
		{"Costs", func(s *model.Spec) { s.Decision = costs }},
		{"Costs and `pool: auto`", func(s *model.Spec) { s.Decision, s.Pool = costs, poolSpec().Pool }},
	} {
		cells := []string{config.name}
		for _, rows := range streams {
			spec := model.DefaultSpec()
			spec.Columns.Positive = "1"
			config.set(&spec)
			result, sumOverCount := b.calibratedReplay(spec, rows)
			cost := 0.0
			for _, c := range result.Classes {
				cost += float64(c.Rows) * (1 - c.Recall) * max(costs.Costs[c.Class], 1)
			}
			cells = append(cells, fmt.Sprintf("%.3f", cost/float64(result.Rows)), fmt.Sprintf("%.2f", sumOverCount))
		}
		row(cells...)
	}
	never := func(rows model.Rows) string {
		positives := int64(0)
		for _, label := range rows.Column("label").Ints[backtest.DefaultWarmup:] {
			positives += label
		}
		return fmt.Sprintf("%.3f", missCost*float64(positives)/float64(rows.Len-backtest.DefaultWarmup))
	}
	row("No alerts", never(streams[0]), "", never(streams[1]), "")
	fmt.Println()
	b.timeReasons()
}

// calibratedReplay also returns the sum of the probabilities, over the number of positive rows among those that had one.
func (b *bench) calibratedReplay(spec model.Spec, rows model.Rows) (backtest.Result, float64) {
	var sum, count float64
	options := backtest.Options{Warmup: backtest.DefaultWarmup, OnPredictions: func(_ int, batch model.Rows, p model.Predictions) error {
		for i, probability := range p.Probability {
			if !math.IsNaN(probability) {
				sum, count = sum+probability, count+float64(batch.Column("label").Ints[i])
			}
		}
		return nil
	}}
	result := must(backtest.Run(b.ctx, spec, func(yield func(model.Rows, error) bool) { yield(rows, nil) }, options))
	return result, sum / count
}

// riskyPayments has six normal features. A row is risky if the first two are both high, as one in eight is,
// and one risky row in eight is fraud. So fraud is a minority everywhere.
func riskyPayments(n int) model.Rows {
	const features, high, share = 6, 0.375, 0.125
	random, rows := rand.New(rand.NewPCG(2, 2)), model.Rows{Len: n}
	for j := range features {
		c := model.Column{Name: fmt.Sprint("x", j), Kind: model.Float, Floats: make([]float64, n)}
		for i := range c.Floats {
			c.Floats[i] = random.NormFloat64()
		}
		rows.Columns = append(rows.Columns, c)
	}
	labels := model.Column{Name: "label", Kind: model.Int, Ints: make([]int64, n)}
	for i := range n {
		if rows.Columns[0].Floats[i] > high && rows.Columns[1].Floats[i] > high && random.Float64() < share {
			labels.Ints[i] = 1
		}
	}
	rows.Columns = append(rows.Columns, labels)
	return rows
}

func (b *bench) timeReasons() {
	const learned, scored, reasons = 2000, 500, 3
	header("Stream", "Columns", "Rows scored", "With three reasons", "Time, as a multiple")
	for _, name := range []string{"mammography", "nyc_flights_2013", "phishing", "spamassassin"} {
		table := b.stream(name)
		learner, rows := must(model.NewLearner(poolSpec())), span{learned, learned + scored}.of(table)
		learner.Learn(span{0, learned}.of(table), time.Time{})
		m := must(learner.Update(b.ctx))
		speed := func(top int) func() float64 {
			return func() float64 { return scored / timed(func() { m.PredictWithEffects(rows, top) }) }
		}
		var rates [2]series
		for range b.runs {
			inTurn(&rates, speed(0), speed(reasons))
		}
		row(name, fmt.Sprint(len(rows.Columns)-1), rate(rates[0].median()), rate(rates[1].median()), rates[0].over(rates[1]).ratio())
	}
}
