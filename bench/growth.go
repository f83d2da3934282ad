package main

import (
	"fmt"
	"runtime"

	"github.com/hinge/hinge/model"
)

// measureGrowth slides windows of three sizes over the flights, text columns included, with default settings.
func (b *bench) measureGrowth() {
	const slides = 30
	flights := b.dataSet("nyc_flights_2013.csv.gz")
	header("Window", "Support vectors", "Cold fit", "Slide, median", "Slide, mean", "Allocated per slide", "Held", "An n × n matrix")
	for _, window := range []int{1000, 10_000, 100_000} {
		empty := memoryInUse()
		t, fit := b.fit(model.DefaultSpec(), flights, window)
		var each series
		before, total := memoryInUse(), 0.0
		for range slides {
			each.add(t.slide(1))
			total += each[len(each)-1]
		}
		after := memoryInUse()
		row(fmt.Sprint(window), fmt.Sprint(t.learner.Model().Summary().SupportVectors), duration(fit), duration(each.median()), duration(total/slides),
			megabytes(float64(after.TotalAlloc-before.TotalAlloc)/slides), megabytes(float64(after.HeapAlloc)-float64(empty.HeapAlloc)),
			megabytes(4*float64(window)*float64(window)))
	}
}

func memoryInUse() (stats runtime.MemStats) {
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return stats
}
