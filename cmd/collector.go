package cmd

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/hinge/hinge/internal/cores"
	"github.com/hinge/hinge/internal/outbox"
)

const (
	// smallHeap is the size to which the heap may always grow.
	smallHeap = 64 << 20

	// Each collection holds up a few requests, so they are rarer while callers wait.
	heapForCallers = 72 << 20

	// Thousands of tiny outputs a second make much garbage, and leave the broker as many
	// ids, which every collection must visit. So each recent one earns room for more.
	garbagePerOutput  = 32 << 10
	garbageForOutputs = 64 << 20 // at most, or as much as is live
)

// paceCollector lets garbage gather up to garbageRoom, or to half of what is live
// if that is more, until ctx ends. By default a small heap would be collected many
// times a second, which shows in latency, and a large one would double.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	const least, most, step = 50, 300, 10
	percent := least
	defer debug.SetGCPercent(debug.SetGCPercent(percent))
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var stored, recent uint64 // tiny outputs: all, and those of about the last eight ticks
	for tick := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-tick {
		metrics.Read(sample)
		live, now := sample[0].Value.Uint64(), outbox.Tiny()
		stored, recent = now, recent*7/8+now-stored
		// A change stops the world, so they come in steps.
		want := min(max(int(100*garbageRoom(live, recent, cores.Sparing())/(live+1)), least), most) / step * step
		if want != percent {
			percent = want
			debug.SetGCPercent(percent)
		}
	}
}

// garbageRoom returns the bytes of garbage that may gather beside those that are live.
func garbageRoom(live, recentOutputs uint64, callersWait bool) uint64 {
	room := max(smallHeap-min(live, smallHeap), min(recentOutputs*garbagePerOutput, max(garbageForOutputs, live)))
	if callersWait {
		return max(room, heapForCallers-min(live, heapForCallers))
	}
	return room
}
