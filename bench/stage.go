package main

import (
	"context"
	"fmt"
	"time"

	"github.com/hinge/hinge/configs"
)

// measureStage runs `hinge run`, a producer and a reader on the same cores, with the weather workload's model.
func (b *bench) measureStage() {
	var weather workload
	for _, w := range b.readWorkloads() {
		if w.name == "weather" {
			weather = w
		}
	}
	table, window := load(b.workloads, "weather.arrow"), weather.job.Train
	spec := svmSpec(weather.job)
	inMemory, _ := b.fit(spec, table, window.To)

	worker := b.startWorker(fmt.Sprint("window.size=", window.To), "scaler="+string(spec.Scaler), "kernel="+string(spec.Kernel), "solver="+string(spec.Solver))
	defer worker.stop()
	idle := b.startIdleWorker()
	defer idle.stop()

	all := span{0, table.Len()}
	large, single := messages(table, all, 1000), messages(table, span{0, 1000}, 1)
	slides := append(messages(table, span{window.To, all.To}, slideRows), messages(table, window, slideRows)...)
	worker.store("hinge.train", messages(table, window, window.To)[0])
	worker.awaitModel(single[0], "")

	var tails [2]series  // with the trainer busy, and at rest
	var delays [2]series // after a pause, and straight after another model
	for range b.runs {
		tails[1].add(worker.roundTrips(single, 1500, 500*time.Microsecond).quantile(0.99))
		stopFeeding := worker.keepBusy(&slides)
		tails[0].add(worker.roundTrips(single, 1500, 500*time.Microsecond).quantile(0.99))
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
	var drained series
	var rows, ones, backlogs, trips [2]series // hinge's, then its yardstick's
	for range b.runs {
		rows[0].add(1000 * worker.flood(large, 1500, 64))
		const passes = 50
		rows[1].add(passes * float64(all.To) / timed(func() {
			for range passes {
				inMemory.learner.Model().Predict(table.Rows())
			}
		}))
		drained.add(1000 * worker.drain(large, 1500))
		for i, l := range []*process{worker, idle} {
			ones[i].add(l.flood(single, 30_000, 2048))
			backlogs[i].add(l.drain(single, 30_000))
			trips[i].add(l.roundTrips(single, 3000, 0).median())
		}
	}

	header("Measure", "hinge", "Yardstick", "Ratio")
	row("Rows, in messages of 1,000; beside scoring in memory", rate(rows[0].median()), rate(rows[1].median()), rows[0].over(rows[1]).percent())
	row("The same from a backlog, with no producer or reader", rate(drained.median()), rate(rows[1].median()), drained.over(rows[1]).percent())
	row("Messages of one row; beside a do-nothing worker", rate(ones[0].median()), rate(ones[1].median()), ones[0].over(ones[1]).percent())
	row("The same from a backlog, with no producer or reader", rate(backlogs[0].median()), rate(backlogs[1].median()), backlogs[0].over(backlogs[1]).percent())
	row("`predict` round trip, median; beside an echo", duration(trips[0].median()), duration(trips[1].median()), trips[0].over(trips[1]).ratio())
	row("Its 99th percentile, trainer busy; beside at rest", duration(tails[0].median()), duration(tails[1].median()), tails[0].over(tails[1]).ratio())
	row("From a stored label to a prediction by its model, after a pause", duration(delays[0].median()), "", "")
	row("The same straight after another model", duration(delays[1].median()), "", "")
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
