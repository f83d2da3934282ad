package main

import (
	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

// measureMemory gives the default worker's resident memory, with its embedded broker, under one load after another.
func (b *bench) measureMemory() {
	const total, batch, stretch, singles = 10_000_000, 1000, 20, 500_000
	worker := b.startWorker()
	defer worker.stop()
	weather := b.dataSet("weather.csv.gz")
	payloads := messages(weather, span{0, weather.Len()}, batch)
	summaries := must(worker.conn.SubscribeSync("hinge.summaries"))

	header("After", "Resident", "Most so far")
	report := func(after string) { row(after, megabytes(worker.memory("VmRSS")), megabytes(worker.memory("VmHWM"))) }
	report("The start")
	for sent := 0; sent < total; {
		for range stretch {
			worker.store("hinge.train", rotate(&payloads))
		}
		worker.flood(payloads, stretch, stretch)
		sent += stretch * batch
	}
	for seen := 0; seen < total; {
		summary := must(arrowio.Decode(must(summaries.NextMsg(patience)).Data, model.DefaultSpec().Limits))
		seen = int(summary.Rows().Column("rows_seen").Ints[0])
	}
	report("Ten million rows learned and scored, in messages of 1,000")
	perSecond := worker.flood(payloads, total/batch, stretch) * batch
	report("Ten million more only scored, at " + rate(perSecond))
	perSecond = worker.flood(messages(weather, span{0, batch}, 1), singles, batch)
	report("Half a million messages of one row, at " + rate(perSecond))
}
