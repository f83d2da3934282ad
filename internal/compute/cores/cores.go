// Package cores spreads a loop over the processor's cores.
package cores

import (
	"runtime"
	"sync/atomic"
	"time"
)

// Count is how many goroutines can compute at once.
func Count() int { return min(runtime.GOMAXPROCS(0), runtime.NumCPU()) }

// minWork is the work, in processor cycles, that is worth waking another core for.
const minWork = 100_000

// Split calls do for consecutive ranges that together make [0, n), on at most
// the given number of goroutines, the caller's among them. Cost is a guess at
// the processor cycles that one item takes.
func Split(n, cost, workers int, do func(from, to int)) {
	if n <= 1 || n*cost < 2*minWork {
		do(0, n)
		return
	}
	distribute(n, max(1, minWork/2/cost), min(workers, n, n*cost/minWork), maxSpin, do)
}

// Shares is among how many goroutines training should divide so many processor cycles of work.
func Shares(work int) int { return max(min(Background(), work/minWork), 1) }

// Chunks calls do, on all cores, for ranges of at most size items that together make [0, n).
func Chunks(n, size int, do func(from, to int)) {
	distribute(n, size, min(Count(), (n+size-1)/size), 0, do)
}

// Each calls do with each number in [0, n), on at most the given number of goroutines.
func Each(n, workers int, do func(i int)) {
	distribute(n, 1, min(workers, n), 0, func(i, _ int) { do(i) })
}

// maxSpin is how long Split spins for the helpers' last ranges, which are short. Were
// its caller to sleep, it would wake on a helper's core, away from the data that it has cached.
const maxSpin = 100 * time.Microsecond

// distribute returns when the work is done, even if a helper has yet to start.
func distribute(n, size, workers int, spin time.Duration, do func(from, to int)) {
	if n == 1 { // as for the one pair of most models
		do(0, 1)
		Yield()
		return
	}
	var next, done atomic.Int64
	finished := make(chan struct{})
	work := func() {
		for {
			to := int(next.Add(int64(size)))
			from := to - size
			if from >= n {
				return
			}
			to = min(to, n)
			do(from, to)
			if int(done.Add(int64(to-from))) == n {
				close(finished)
			}
			Yield()
		}
	}
	for range workers - 1 {
		go work()
	}
	if workers > 1 {
		go func() {}() // the scheduler holds the newest goroutine back from other cores for a while
	}
	work()
	for began := time.Now(); int(done.Load()) < n; {
		if time.Since(began) >= spin {
			<-finished
		}
	}
}
