package parquet

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow/memory"
)

// cappedAllocator refuses the sizes that a damaged file may ask for.
type cappedAllocator struct {
	memory.Allocator
	limit int
}

func (a cappedAllocator) Allocate(size int) []byte {
	a.check(size)
	return a.Allocator.Allocate(size)
}

func (a cappedAllocator) Reallocate(size int, b []byte) []byte {
	a.check(size)
	return a.Allocator.Reallocate(size, b)
}

func (a cappedAllocator) check(size int) {
	if size > a.limit {
		panic(fmt.Sprintf("a page asks for %d bytes, past limits.decoded_bytes", size))
	}
}
