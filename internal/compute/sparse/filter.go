package sparse

import (
	"math/bits"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// filter is a Bloom filter with one hash. It turns away most of the ids that a Table lacks, in a
// twentieth of its memory and with no branch to mispredict.
type filter struct {
	words []uint64
	shift int
}

const filterBitsPerID = 16

func (f *filter) reset(ids []int64) {
	size := bits.Len(uint(max(filterBitsPerID*len(ids), 64) - 1))
	f.words, f.shift = scratch.Zeroed(f.words, 1<<size/64), 64-size
	for _, id := range ids {
		bit := f.bit(id)
		f.words[bit/64] |= 1 << (bit % 64)
	}
}

func (f *filter) bit(id int64) uint64 {
	mixed := uint64(id) * goldenRatio // which alone would crowd ids with some strides together
	return (mixed ^ mixed>>32) * goldenRatio >> (f.shift & 63)
}

// pass copies to dst, which is at least as long, the entries whose ids it may have.
func (f *filter) pass(dst, entries []float64) []float64 {
	n := 0
	for k := 1; k < len(entries); k += 2 {
		dst[n], dst[n+1] = entries[k-1], entries[k]
		bit := f.bit(int64(entries[k-1]))
		n += 2 * int(f.words[bit/64]>>(bit%64)&1)
	}
	return dst[:n]
}
