package solver

import (
	"context"
	"math"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// block is the dual restricted to some rows: few enough that a step, which reads
// and writes all of them, stays in the processor's cache.
type block[T simd.Float] struct {
	ops      *simd.Ops[T]
	rounding float64 // the relative error of a kernel value

	beta, low, high []float64
	// These are padded to whole lines. Only differences of v matter, so it is kept near zero.
	v, diagonal, riseBar, fallBar, zeros []T

	rows  [][]T       // of K, with the ridge; nil until first touched
	fetch func(i int) // makes row i, and perhaps others, through newRow
	arena arena[T]

	list  []int32   // the memory of active
	inner *block[T] // that of descendWithin
}

func (m *matrix[T]) optimise(ctx context.Context, d *dual, chosen []int32, level, target float64) (moves terms, steps int) {
	b, source := scratch.Get[block[T]](), scratch.Get[blockRows[T]]()
	defer scratch.Put(b)
	defer scratch.Put(source)
	b.reset(m.codec.Ops, 4*m.codec.Epsilon(), len(chosen))
	for i, slot := range chosen {
		b.set(i, d.beta[slot], d.low[slot], d.high[slot], T(d.v[slot]-level), T(m.records.Diagonal[slot]+d.ridge[slot]))
	}
	defer source.attach(b, d, m, chosen)()
	n := min(len(chosen), maxNewton)
	steps = b.descend(ctx, T(target), 5000+100*len(chosen)+n*n) // enough to pay for a Newton step
	for i, slot := range chosen {
		d.move(&moves, slot, b.beta[i])
	}
	return moves, steps
}

func (b *block[T]) reset(ops *simd.Ops[T], rounding float64, n int) {
	padded := (n + ops.Lanes - 1) / ops.Lanes * ops.Lanes
	b.ops, b.rounding = ops, rounding
	b.beta, b.low, b.high, b.rows = scratch.Zeroed(b.beta, n), scratch.Zeroed(b.low, n), scratch.Zeroed(b.high, n), scratch.Zeroed(b.rows, n)
	b.v, b.diagonal, b.zeros = scratch.Zeroed(b.v, padded), scratch.Zeroed(b.diagonal, padded), scratch.Zeroed(b.zeros, padded)
	b.riseBar, b.fallBar = scratch.Zeroed(b.riseBar, padded), scratch.Zeroed(b.fallBar, padded)
	for i := n; i < padded; i++ {
		b.riseBar[i], b.fallBar[i] = barred, barred
	}
	b.arena.reset()
}

func (b *block[T]) set(i int, beta, low, high float64, v, diagonal T) {
	b.low[i], b.high[i], b.v[i], b.diagonal[i] = low, high, v, diagonal
	b.setBeta(i, beta)
}

func (b *block[T]) setBeta(i int, beta float64) {
	f := freedomOf(beta, b.low[i], b.high[i]) & free
	b.beta[i], b.riseBar[i], b.fallBar[i] = beta, T(riseBar[f]), T(fallBar[f])
}

// shift moves βᵢ, and puts it on its bound if only rounding would keep it off.
func (b *block[T]) shift(i int, by float64) {
	beta := b.beta[i] + by
	switch dust := 1e-12 * (math.Abs(b.beta[i]) + math.Abs(by)); {
	case by > 0 && beta >= b.high[i]-dust:
		beta = b.high[i]
	case by < 0 && beta <= b.low[i]+dust:
		beta = b.low[i]
	}
	b.setBeta(i, beta)
}

func (b *block[T]) row(i int) []T {
	if b.rows[i] == nil {
		b.fetch(i)
	}
	return b.rows[i]
}

func (b *block[T]) newRow(i int) []T {
	b.rows[i] = b.arena.take(len(b.v))
	return b.rows[i]
}

const (
	// stint is how many steps are taken between looks at the block as a whole.
	stint = 128
	// overshoot lengthens each step past the pair's own minimum, as in
	// over-relaxation. Any factor below 2 descends; this one saves a fifth of the steps.
	overshoot = 1.4
)

// descend optimises the block until its gap is within target. Two shortcuts
// cost time up front, so each is taken only once plain steps have cost as much.
func (b *block[T]) descend(ctx context.Context, target T, maxSteps int) (steps int) {
	sinceShrink, sinceNewton := 0, 0
	for steps < maxSteps && ctx.Err() == nil {
		taken := b.smo(target)
		steps, sinceShrink, sinceNewton = steps+taken, sinceShrink+taken, sinceNewton+taken
		if taken < stint {
			break
		}
		cores.GiveWay()
		active := b.active()
		switch {
		case sinceShrink*(len(b.beta)-len(active)) > len(active)*len(active) && 4*len(active) < 3*len(b.beta) && len(b.v) > b.ops.Lanes:
			steps += b.descendWithin(ctx, active, target, maxSteps-steps)
			sinceShrink, sinceNewton = 0, 0
		case len(active) <= maxNewton && sinceNewton*(len(b.v)+200) > newtonCost(len(active)):
			b.newton(active)
			sinceNewton = 0
		}
	}
	return steps
}

// smo takes up to a stint of second-order steps. Each pairs the highest v that
// can rise with the row that, by falling, gains the most, and moves that pair.
func (b *block[T]) smo(target T) (steps int) {
	n := len(b.beta)
	for i := b.recentre(); steps < stint && i < n && b.riseBar[i] == 0; steps++ {
		// Curvature that rounding cannot tell from zero, or that is negative, counts as just that much.
		floor := b.rounding*math.Abs(float64(b.diagonal[i])) + 1e-20
		rowI := b.row(i)
		j, gap := b.ops.Partner(b.v, rowI, b.diagonal, b.fallBar, b.v[i], b.diagonal[i], T(floor))
		if violated := gap > target && j < n && b.fallBar[j] == 0 && b.v[i] > b.v[j]; !violated {
			break
		}
		curvature := float64(b.diagonal[i]) + float64(b.diagonal[j]) - 2*float64(rowI[j])
		step := overshoot * float64(b.v[i]-b.v[j]) / max(curvature, floor)
		step = min(step, min(b.high[i]-b.beta[i], b.beta[j]-b.low[j]))
		b.shift(i, step)
		b.shift(j, -step)
		i = b.ops.Step(b.v, rowI, b.row(j), b.riseBar, T(step))
	}
	return steps
}

// recentre makes the highest v that can rise zero, and returns its row. The
// searches compare three digits, which must be those of the gap.
func (b *block[T]) recentre() int {
	if i := b.highest(); i < len(b.beta) {
		level := b.v[i]
		for k := range b.v {
			b.v[k] -= level
		}
	}
	return b.highest()
}

func (b *block[T]) highest() int { return b.ops.Step(b.v, b.zeros, b.zeros, b.riseBar, 0) }

// addRow adds by·(row i) to v.
func (b *block[T]) addRow(i int, by float64) {
	b.ops.Step(b.v, b.zeros, b.row(i), b.riseBar, T(by))
}
