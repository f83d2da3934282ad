package main

import (
	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

// compareJSON gives the same rows to a worker that reads and writes JSON, and to one that reads and writes Arrow.
func (b *bench) compareJSON() {
	weather, table := b.weather()
	asJSON, asArrow := b.startTrained(weather, table, "publish.format=json"), b.startTrained(weather, table)
	defer asJSON.stop()
	defer asArrow.stop()

	header("Rows in a message", "JSON, in and out", "Arrow", "Ratio")
	for _, size := range []struct {
		name                     string
		rows, messages, inFlight int
	}{{"1,000", 1000, 300, 64}, {"1", 1, 20_000, 2048}} { // single rows last, as in measureStage
		arrow := messages(table, span{0, min(table.Len(), 1000*size.rows)}, size.rows)
		flood := func(worker *process, payloads [][]byte) func() float64 {
			return func() float64 { return float64(size.rows) * worker.flood(payloads, size.messages, size.inFlight) }
		}
		var rates [2]series
		for range b.runs {
			inTurn(&rates, flood(asJSON, jsonOf(arrow)), flood(asArrow, arrow))
		}
		row(size.name, rate(rates[0].median()), rate(rates[1].median()), rates[0].over(rates[1]).percent())
	}
}

// jsonOf spells each number as a float64, in up to 17 digits, as Python does.
func jsonOf(arrow [][]byte) (all [][]byte) {
	for _, payload := range arrow {
		all = append(all, must(arrowio.FromRows(must(arrowio.Decode(payload, model.DefaultSpec().Limits)).Rows()).EncodeJSON(1<<19))...)
	}
	return all
}
