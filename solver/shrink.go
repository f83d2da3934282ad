package solver

import (
	"context"
	"math"
)

// active lists the rows that are in some violating pair. The others sit at a
// bound and, late in a descent, mostly stay there.
func (b *block[T]) active() []int32 {
	highest, lowest := T(math.Inf(-1)), T(math.Inf(1))
	for i := range b.beta {
		if rise := b.v[i] - b.risePenalty[i]; rise > highest {
			highest = rise
		}
		if fall := b.v[i] + b.fallPenalty[i]; fall < lowest {
			lowest = fall
		}
	}
	b.activeRows = b.activeRows[:0]
	for i := range b.beta {
		if b.v[i]-b.risePenalty[i] >= lowest || b.v[i]+b.fallPenalty[i] <= highest {
			b.activeRows = append(b.activeRows, int32(i))
		}
	}
	return b.activeRows
}

// descendShrunk optimises some of the rows as a smaller block, whose steps are
// cheaper, and then brings v up to date for the rest.
func (b *block[T]) descendShrunk(ctx context.Context, chosen []int32, target T, maxSteps int) (steps int) {
	if b.inner == nil {
		b.inner = new(block[T])
	}
	inner := b.inner
	inner.reset(b.ops, b.rounding, len(chosen))
	for k, i := range chosen {
		inner.set(k, b.beta[i], b.low[i], b.high[i], b.v[i], b.diagonal[i])
	}
	inner.fetch = func(k int) {
		row := inner.newRow(k)
		gather(row, b.row(int(chosen[k])), chosen)
		clear(row[len(chosen):])
	}
	steps = inner.descend(ctx, target, maxSteps)
	for k, i := range chosen {
		if change := inner.beta[k] - b.beta[i]; change != 0 {
			b.addRow(int(i), -change)
			b.setBeta(int(i), inner.beta[k])
		}
	}
	return steps
}
