package solver

import (
	"math"
	"slices"
	"sync/atomic"
)

// exactValues recomputes decision values in float64, and remembers a few. A row that
// is repeated in the window is often a free vector, so a detector's value for it is 0, each time that it comes.
type exactValues [1 << exactBits]atomic.Pointer[exactValue]

const exactBits = 6

type exactValue struct {
	function int
	x        []float64
	value    float64
}

func (e *exactValues) of(d *Decider, function int, x []float64) float64 {
	hash := uint64(function)
	for _, v := range x {
		hash = nextRandom(hash ^ hash>>32 ^ math.Float64bits(v))
	}
	place := &e[hash>>(64-exactBits)]
	if known := place.Load(); known != nil && known.function == function && slices.Equal(known.x, x) {
		return known.value
	}
	f := &d.functions[function]
	vectors := make(Rows, len(f.Vectors))
	for j, vector := range f.Vectors {
		vectors[j] = d.vectors[vector]
	}
	value := d.form.Sums(Rows{x}, vectors, f.Coef, 1)[0] + f.Bias
	place.Store(&exactValue{function, slices.Clone(x), value})
	return value
}
