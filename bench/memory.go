package main

import (
	"fmt"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

// measureMemory has the default worker learn and score ten million rows of weather, over and over.
func (b *bench) measureMemory() {
	const total, reports, batch, stretch = 10_000_000, 5, 1000, 20
	worker := b.startWorker()
	defer worker.stop()
	weather := b.dataSet("weather.csv.gz")
	payloads := messages(weather, span{0, weather.Len()}, batch)
	summaries := must(worker.conn.SubscribeSync("hinge.summaries"))

	header("Rows learned, and scored", "Resident", "Most so far")
	for sent := 0; sent < total; {
		for range stretch {
			worker.store("hinge.train", rotate(&payloads))
		}
		worker.flood(payloads, stretch, stretch)
		if sent += stretch * batch; sent%(total/reports) != 0 {
			continue
		}
		for seen := 0; seen < sent; {
			summary := must(arrowio.Decode(must(summaries.NextMsg(patience)).Data, model.DefaultSpec().Limits))
			seen = int(summary.Rows().Column("rows_seen").Ints[0])
		}
		row(fmt.Sprint(sent), megabytes(worker.memory("VmRSS")), megabytes(worker.memory("VmHWM")))
	}
}
