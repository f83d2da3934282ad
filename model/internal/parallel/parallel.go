// Package parallel shares a loop among the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls do with each number from 0 to n−1, and returns when all are done.
func For(n int, do func(i int)) {
	if n == 1 {
		do(0)
		return
	}
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
			do(int(i))
		}
	}
	var others sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

// Chunks is For over consecutive ranges of at most size numbers.
func Chunks(n, size int, do func(lo, hi int)) {
	For((n+size-1)/size, func(i int) { do(i*size, min(n, (i+1)*size)) })
}
