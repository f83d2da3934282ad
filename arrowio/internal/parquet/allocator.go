package parquet

import (
	"errors"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

var errPagesTooLarge = errors.New("its pages unpack to more than limits.decoded_bytes, which can be raised")

// cappedAllocator holds the pages that are open at one time to a size, whatever their headers ask for.
type cappedAllocator struct {
	left atomic.Int64
}

func (a *cappedAllocator) Allocate(size int) []byte { return a.Reallocate(size, nil) }

func (a *cappedAllocator) Reallocate(size int, b []byte) []byte {
	a.take(size - len(b))
	return memory.DefaultAllocator.Reallocate(size, b)
}

func (a *cappedAllocator) Free(b []byte) { a.left.Add(int64(len(b))) }

// take panics past the limit, since an allocator cannot return an error.
func (a *cappedAllocator) take(size int) {
	if int64(size) > a.left.Load() {
		panic(errPagesTooLarge)
	}
	a.left.Add(-int64(size))
}
