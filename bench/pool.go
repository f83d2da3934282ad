package main

import (
	"runtime"
	"slices"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/model"
)

// measurePool sets the cost of pool: auto beside that of the default model. On one core, time is processor time.
func (b *bench) measurePool() {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var all [3][]series
	header("Stream", "Learning", "Scoring", "Memory of the learner", "Pool, rows learned", "Pool, rows scored")
	for _, name := range slices.Concat(chosenOn, heldOut) {
		table := b.stream(name)
		var ratios [3]series
		var learned, scored series
		for range b.runs {
			single, pool := b.costOf(model.DefaultSpec(), table), b.costOf(poolSpec(), table)
			for i, ratio := range []float64{pool.learning / single.learning, pool.scoring / single.scoring, pool.memory / single.memory} {
				ratios[i].add(ratio)
			}
			learned.add(1 / pool.learning)
			scored.add(1 / pool.scoring)
		}
		for i := range all {
			all[i] = append(all[i], ratios[i])
		}
		row(name, ratios[0].ratio(), ratios[1].ratio(), ratios[2].ratio(), rate(learned.median()), rate(scored.median()))
	}
	row("**Geometric mean**", geometricMean(all[0]).ratio(), geometricMean(all[1]).ratio(), geometricMean(all[2]).ratio(), "", "")
}

// cost is in seconds a row, and in the bytes that a learner holds at the end.
type cost struct{ learning, scoring, memory float64 }

// costOf learns a stream batch by batch. Every tenth model also scores a thousand rows, as a scorer would.
func (b *bench) costOf(spec model.Spec, table *arrowio.Table) (c cost) {
	const scoreEvery, scoredRows = 10, 1000
	probe, scored := span{0, scoredRows}.of(table), 0
	empty, learner := memoryInUse(), must(model.NewLearner(spec))
	for n, lo := 1, 0; lo < table.Len(); n++ {
		hi := min(max(lo+backtest.DefaultBatch, backtest.DefaultWarmup), table.Len())
		rows := span{lo, hi}.of(table)
		c.learning += timed(func() {
			learner.Learn(rows, time.Time{})
			_, _ = learner.Update(b.ctx) // a window may have one class for a while
		})
		if m := learner.Model(); n%scoreEvery == 0 && m != nil {
			c.scoring, scored = c.scoring+timed(func() { m.Predict(probe) }), scored+scoredRows
		}
		lo = hi
	}
	check(b.ctx.Err())
	held := float64(memoryInUse().HeapAlloc) - float64(empty.HeapAlloc)
	runtime.KeepAlive(learner)
	return cost{c.learning / float64(table.Len()), c.scoring / float64(scored), held}
}
