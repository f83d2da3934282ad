// Package cores spreads a loop over the processor's cores.
package cores

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Count is how many goroutines can compute at once.
func Count() int { return min(runtime.GOMAXPROCS(0), runtime.NumCPU()) }

// grain is the work, in processor cycles, that is worth waking another core for.
const grain = 100_000

// Split calls do for consecutive ranges that together make [0, n), on at most
// the given number of goroutines, the caller's among them. Cost is a guess at
// the processor cycles that one item takes.
func Split(n, cost, workers int, do func(from, to int)) {
	step := max(1, grain/max(cost, 1)/2)
	workers = min(workers, n/step/2)
	if workers <= 1 {
		do(0, n)
		return
	}
	var next atomic.Int64
	work := func() {
		for {
			to := int(next.Add(int64(step)))
			if to-step >= n {
				return
			}
			do(to-step, min(to, n))
		}
	}
	var helpers sync.WaitGroup
	for range workers - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
