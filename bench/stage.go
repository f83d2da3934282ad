package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
)

func (b *bench) weather() (workload, *arrowio.Table) {
	all := b.readWorkloads()
	return all[slices.IndexFunc(all, func(w workload) bool { return w.name == "weather" })], load(b.workloads, "weather.arrow")
}

// startTrained runs a worker that serves the model of a workload's first window.
func (b *bench) startTrained(w workload, table *arrowio.Table, settings ...string) *process {
	spec, window := svmSpec(w.job), w.job.Train
	worker := b.startWorker(append(settings, fmt.Sprint("window.size=", window.To), "scaler="+string(spec.Scaler), "kernel="+string(spec.Kernel), "solver="+string(spec.Solver))...)
	worker.store("hinge.train", messages(table, window, window.To)[0])
	worker.awaitModel(messages(table, span{0, 1}, 1)[0], "")
	return worker
}

// measureStage runs `hinge run`, a producer and a reader on the same cores, with the weather workload's model.
func (b *bench) measureStage() {
	weather, table := b.weather()
	window := weather.job.Train
	inMemory, _ := b.fit(svmSpec(weather.job), table, window.To)

	worker := b.startTrained(weather, table)
	defer worker.stop()
	idle := b.startIdleWorker()
	defer idle.stop()

	all := span{0, table.Len()}
	large, single := messages(table, all, 1000), messages(table, span{0, 1000}, 1)
	slides := append(messages(table, span{window.To, all.To}, slideRows), messages(table, window, slideRows)...)

	var tails [2]series  // with the trainer busy, and at rest
	var delays [2]series // after a pause, and straight after another model
	for range b.runs {
		tails[1].add(worker.roundTrips(single, 4000, 500*time.Microsecond).quantile(0.99))
		stopFeeding := worker.keepBusy(&slides)
		tails[0].add(worker.roundTrips(single, 4000, 500*time.Microsecond).quantile(0.99))
		stopFeeding()
		for range 4 {
			time.Sleep(2 * configs.Default().Publish.Interval)
			for i := range delays {
				version := worker.request(single[0])
				worker.store("hinge.train", rotate(&slides))
				delays[i].add(timed(func() { worker.awaitModel(single[0], version) }))
			}
		}
	}
	rows := table.Rows()
	inMemoryRate := func() float64 {
		const passes = 30
		return passes * float64(rows.Len) / timed(func() {
			for range passes {
				inMemory.learner.Model().Predict(rows)
			}
		})
	}
	var thousands, thousandsWaiting, ones, onesWaiting, trips [2]series // hinge's, then its yardstick's
	for range b.runs {
		inTurn(&thousands, func() float64 { return 1000 * worker.flood(large, 500, 64) }, inMemoryRate)
		inTurn(&thousandsWaiting, func() float64 { return 1000 * worker.drain(large, 500) }, inMemoryRate)
	}
	// These come last, as the broker then holds their ids for minutes, which makes each collection slower.
	for range b.runs {
		inTurn(&ones, func() float64 { return worker.flood(single, 20_000, 2048) }, func() float64 { return idle.flood(single, 20_000, 2048) })
		inTurn(&onesWaiting, func() float64 { return worker.drain(single, 20_000) }, func() float64 { return idle.drain(single, 20_000) })
		for i, l := range []*process{worker, idle} {
			trips[i].add(l.roundTrips(single, 3000, 0).median())
		}
	}

	header("Measure", "hinge", "Yardstick", "Ratio")
	rates := func(measure string, s [2]series) {
		row(measure, rate(s[0].median()), rate(s[1].median()), s[0].over(s[1]).percent())
	}
	rates("Rows, in messages of 1,000; beside scoring in memory", thousands)
	rates("The same from a backlog, with no producer or reader", thousandsWaiting)
	rates("Messages of one row; beside a do-nothing worker", ones)
	rates("The same from a backlog, with no producer or reader", onesWaiting)
	row("`predict` round trip, median; beside an echo", duration(trips[0].median()), duration(trips[1].median()), trips[0].over(trips[1]).ratio())
	row("Its 99th percentile, trainer busy; beside at rest", duration(tails[0].median()), duration(tails[1].median()), tails[0].over(tails[1]).ratio())
	row("From a stored label to a prediction by its model, after a pause", duration(delays[0].median()), "", "")
	row("The same straight after another model", duration(delays[1].median()), "", "")
}

// inTurn adds a rate to each series. It takes them a few times in turn, so that a slow spell of the machine touches both.
func inTurn(into *[2]series, ours, yardstick func() float64) {
	var turns [2]series
	for range 4 {
		turns[0].add(ours())
		turns[1].add(yardstick())
	}
	for i := range into {
		into[i].add(stat.HarmonicMean(turns[i], nil))
	}
}

func rotate(payloads *[][]byte) []byte {
	first := (*payloads)[0]
	*payloads = append((*payloads)[1:], first)
	return first
}

// keepBusy sends labelled rows faster than the trainer can slide, so that it always has some waiting.
func (l *link) keepBusy(slides *[][]byte) (stop func()) {
	feeder := l.dial(l.conn.ConnectedUrl())
	ctx, cancel := context.WithCancel(l.ctx)
	ended := make(chan error, 1)
	go func() {
		var err error
		for tick := time.Tick(2 * time.Millisecond); err == nil && ctx.Err() == nil; <-tick {
			_, err = feeder.js.Publish(l.ctx, "hinge.train", rotate(slides))
		}
		ended <- err
	}()
	return func() {
		cancel()
		check(<-ended)
		feeder.conn.Close()
		time.Sleep(time.Second) // for the trainer to catch up
	}
}
