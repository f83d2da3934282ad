package solver

import (
	"context"
	"math"
	"slices"

	"github.com/hinge/hinge/internal/gram"
	"github.com/hinge/hinge/internal/scratch"
	"github.com/hinge/hinge/internal/simd"
)

// block is the dual restricted to the rows of one round: small enough that a
// step, which reads and writes all of it, stays in the processor's cache.
type block[T simd.Float] struct {
	d *dual
	m *matrix[T]

	slots           []int32
	beta, low, high []float64
	// These are padded to whole lines. The level is taken off v, so that its digits go to the differences.
	v, diagonal, riseBar, fallBar []T

	rows     [][]T // of K, computed when first touched
	arena    arena[T]
	gathered bool // whether the free vectors' rows have come from the cache
	panels   gram.Panels[T]
}

func (m *matrix[T]) optimise(ctx context.Context, d *dual, chosen []int32, target float64) (moves terms, steps int) {
	b := scratch.Get[block[T]]()
	defer scratch.Put(b)
	b.load(d, m, chosen)
	steps = b.descend(ctx, T(target))
	for i, slot := range b.slots {
		d.move(&moves, slot, b.beta[i])
	}
	b.d, b.m = nil, nil
	return moves, steps
}

func (b *block[T]) load(d *dual, m *matrix[T], chosen []int32) {
	n, padded := len(chosen), m.padded(len(chosen))
	b.d, b.m, b.slots = d, m, chosen
	b.beta, b.low, b.high, b.rows = zeroed(b.beta, n), zeroed(b.low, n), zeroed(b.high, n), zeroed(b.rows, n)
	b.v, b.diagonal = zeroed(b.v, padded), zeroed(b.diagonal, padded)
	b.riseBar, b.fallBar = zeroed(b.riseBar, padded), zeroed(b.fallBar, padded)
	level := d.v[chosen[0]]
	for i, slot := range chosen {
		b.beta[i], b.low[i], b.high[i] = d.beta[slot], d.low[slot], d.high[slot]
		b.v[i], b.diagonal[i] = T(d.v[slot]-level), T(m.records.Diagonal[slot]+d.ridge[slot])
		b.bar(i)
	}
	for i := n; i < padded; i++ {
		b.riseBar[i], b.fallBar[i] = barred, barred
	}
	b.arena.reset()
	b.gathered = false
	if !m.wide() {
		b.panels.Reset(m.codec, pick(d.rows, chosen), 1)
	}
}

func zeroed[E any](s []E, n int) []E {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (b *block[T]) bar(i int) {
	f := freedomOf(b.beta[i], b.low[i], b.high[i])
	b.riseBar[i], b.fallBar[i] = T(riseBar[f&free]), T(fallBar[f&free])
}

// descend is second-order SMO: each step pairs the highest v that can rise with
// the row that, falling, gains the most, and solves that pair exactly.
func (b *block[T]) descend(ctx context.Context, target T) (steps int) {
	ops, rounding := b.m.codec.Ops, 4*b.m.codec.Epsilon()
	maxSteps := 2000 + 50*len(b.slots)
	for i := b.recentre(); steps < maxSteps && i < len(b.slots) && b.riseBar[i] == 0; steps++ {
		if steps%256 == 255 {
			if ctx.Err() != nil {
				break
			}
			i = b.recentre()
		}
		// Curvature that rounding cannot tell from zero, or that is negative, counts as just that much.
		floor := max(rounding*math.Abs(float64(b.diagonal[i])), 1e-20)
		rowI := b.row(i)
		j, gap := ops.Partner(b.v, rowI, b.diagonal, b.fallBar, b.v[i], b.diagonal[i], T(floor))
		if !(gap > target) || j >= len(b.slots) || b.fallBar[j] != 0 || !(b.v[i] > b.v[j]) {
			break
		}
		curvature := max(float64(b.diagonal[i])+float64(b.diagonal[j])-2*float64(rowI[j]), floor)
		rowJ := b.row(j)
		i = ops.Step(b.v, rowI, rowJ, b.riseBar, T(b.exchange(i, j, float64(b.v[i]-b.v[j])/curvature)))
	}
	return steps
}

// recentre makes the highest v that can rise zero, and returns its row. The
// searches compare three digits, and those must be of the gap, not of the level.
func (b *block[T]) recentre() int {
	ops := b.m.codec.Ops
	i := ops.Step(b.v, b.diagonal, b.diagonal, b.riseBar, 0)
	if i < len(b.slots) {
		level := b.v[i]
		for k := range b.v {
			b.v[k] -= level
		}
	}
	return ops.Step(b.v, b.diagonal, b.diagonal, b.riseBar, 0)
}

// exchange raises βᵢ and lowers βⱼ by as much of step as their bounds allow, and returns that.
func (b *block[T]) exchange(i, j int, step float64) float64 {
	roomI, roomJ := b.high[i]-b.beta[i], b.beta[j]-b.low[j]
	step = min(step, roomI, roomJ)
	b.beta[i] += step
	b.beta[j] -= step
	// Land on a bound exactly, also when rounding leaves the two rooms a hair apart.
	if roomI <= step*(1+1e-13) {
		b.beta[i] = b.high[i]
	}
	if roomJ <= step*(1+1e-13) {
		b.beta[j] = b.low[j]
	}
	b.bar(i)
	b.bar(j)
	return step
}
