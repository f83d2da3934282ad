package cmd

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// smallHeap is the size to which the heap may always grow.
const smallHeap = 64 << 20

// paceCollector lets garbage gather up to smallHeap, and beyond that to half of
// what is live, until ctx ends. By default a small heap would be collected many
// times a second, which shows in latency, and a large one would double.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	const least, most, step = 50, 300, 25
	percent := least
	defer debug.SetGCPercent(debug.SetGCPercent(percent))
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-tick {
		metrics.Read(live)
		// A change stops the world, so they come in steps.
		want := min(max(int(100*smallHeap/(live[0].Value.Uint64()+1))-100, least), most) / step * step
		if want != percent {
			percent = want
			debug.SetGCPercent(percent)
		}
	}
}
