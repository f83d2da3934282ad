package cores

import (
	"sync/atomic"
	"time"
)

// Go polls the network only when a core is idle, or every 10 ms. So while
// callers wait on replies, training leaves one core to them.

const spareFor = time.Second

var (
	started    = time.Now()
	spareUntil atomic.Int64 // since started
)

// Spare keeps one core out of Background for the next second.
func Spare() { spareUntil.Store(int64(time.Since(started) + spareFor)) }

// Background is how many goroutines training should use at the moment.
func Background() int {
	if Sparing() {
		return max(1, Count()-1)
	}
	return Count()
}

// Yield lets a thread that is waiting for this core run, if a core is being
// spared. Linux may wake one behind a busy thread, and leave it there for 3 ms.
func Yield() {
	if Sparing() {
		yieldThread()
	}
}

// Sparing reports whether callers have waited on a reply within the last second.
func Sparing() bool { return int64(time.Since(started)) < spareUntil.Load() }
