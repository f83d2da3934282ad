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
	v, diagonal, risePenalty, fallPenalty, zeros []T

	rows  [][]T       // of K, with the ridge; nil until first touched
	fetch func(i int) // makes row i, and perhaps others, through newRow
	arena arena[T]

	activeRows []int32   // reused by active
	inner      *block[T] // reused by descendShrunk
}

const (
	// kernelRoundings is the error of a kernel value, in epsilons: its dot product and its curve both round.
	kernelRoundings = 4
	// A round's steps are limited, so that a block that cannot reach its target returns to the checks between rounds.
	baseBlockSteps, blockStepsPerRow = 5000, 100
	// boundRoundoff is the relative distance from a bound that is put down to float64 rounding.
	boundRoundoff = 1e-12
	// minCurvature keeps a step finite where K's diagonal is zero.
	minCurvature = 1e-20
)

func (m *matrix[T]) optimise(ctx context.Context, d *dual, chosen []int32, level, target float64) (moves terms, steps int) {
	b, source := scratch.Get[block[T]](), scratch.Get[blockRows[T]]()
	defer scratch.Put(b)
	defer scratch.Put(source)
	b.reset(m.codec.Ops, kernelRoundings*m.codec.Epsilon(), len(chosen))
	for i, slot := range chosen {
		b.set(i, d.beta[slot], d.low[slot], d.high[slot], T(d.v[slot]-level), T(m.records.Diagonal[slot]+d.ridge[slot]))
	}
	defer source.attach(b, d, m, chosen)()
	steps = b.descend(ctx, T(target), maxBlockSteps(len(chosen)))
	moves = d.noMoves()
	for i, slot := range chosen {
		d.move(&moves, slot, b.beta[i])
	}
	d.spentMoves = moves
	return moves, steps
}

func maxBlockSteps(rows int) int {
	n := min(rows, maxNewtonRows)
	return baseBlockSteps + blockStepsPerRow*rows + n*n // n² more, so that a Newton step comes due
}

func (b *block[T]) reset(ops *simd.Ops[T], rounding float64, n int) {
	padded := ops.Padded(n)
	b.ops, b.rounding = ops, rounding
	b.beta, b.low, b.high, b.rows = scratch.Zeroed(b.beta, n), scratch.Zeroed(b.low, n), scratch.Zeroed(b.high, n), scratch.Zeroed(b.rows, n)
	b.v, b.diagonal, b.zeros = scratch.Zeroed(b.v, padded), scratch.Zeroed(b.diagonal, padded), scratch.Zeroed(b.zeros, padded)
	b.risePenalty, b.fallPenalty = scratch.Zeroed(b.risePenalty, padded), scratch.Zeroed(b.fallPenalty, padded)
	for i := n; i < padded; i++ {
		b.risePenalty[i], b.fallPenalty[i] = hugePenalty, hugePenalty
	}
	b.arena.reset()
}

func (b *block[T]) set(i int, beta, low, high float64, v, diagonal T) {
	b.low[i], b.high[i], b.v[i], b.diagonal[i] = low, high, v, diagonal
	b.setBeta(i, beta)
}

func (b *block[T]) setBeta(i int, beta float64) {
	f := freedomOf(beta, b.low[i], b.high[i]) & free
	b.beta[i], b.risePenalty[i], b.fallPenalty[i] = beta, T(risePenalty[f]), T(fallPenalty[f])
}

func (b *block[T]) shift(i int, by float64) {
	b.setBeta(i, shifted(b.beta[i], by, b.low[i], b.high[i]))
}

// shifted moves a β, and puts it on its bound if only rounding would keep it off.
func shifted(beta, by, low, high float64) float64 {
	roundoff := boundRoundoff * (math.Abs(beta) + math.Abs(by))
	switch beta += by; {
	case by > 0 && beta >= high-roundoff:
		return high
	case by < 0 && beta <= low+roundoff:
		return low
	}
	return beta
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
	// stepsPerCheck is how many steps are taken between checks for cancellation,
	// shrinking and a Newton step. A check is a scalar pass over the block.
	stepsPerCheck, minStepsPerCheck = 128, 8
	// overRelaxation lengthens each step past the pair's own minimum.
	// Any factor below 2 descends; this one saves a fifth of the steps.
	overRelaxation = 1.4
	// maxShrunkFraction is the most of a block that may be active for shrinking, which copies its rows, to pay.
	maxShrunkFraction = 0.75
	// stepOverhead is a guess at the processor cycles that a step takes beside one for each row.
	stepOverhead = 200
)

// descend optimises the block until its gap is within target. Shrinking and a Newton
// step cost time up front, so each is used only once plain steps have cost as much.
func (b *block[T]) descend(ctx context.Context, target T, maxSteps int) (steps int) {
	sinceShrink, sinceNewton := 0, 0
	for steps < maxSteps && ctx.Err() == nil {
		freeCount, allowed := b.countFree(), stepsPerCheck
		if untilNewton := b.stepsPerNewton(freeCount) - sinceNewton; freeCount <= maxNewtonRows && freeCount > 1 {
			if allowed = min(max(untilNewton, minStepsPerCheck), stepsPerCheck); untilNewton <= 0 {
				steps, sinceNewton = steps+b.newton(target), 0
			}
		}
		taken, zigzags := b.smo(target, allowed)
		steps, sinceShrink, sinceNewton = steps+taken, sinceShrink+taken, sinceNewton+zigzags
		if taken < allowed {
			break
		}
		if cores.Yield(); allowed < stepsPerCheck {
			continue
		}
		if active := b.active(); b.worthShrinking(len(active), sinceShrink) {
			steps += b.descendShrunk(ctx, active, target, maxSteps-steps)
			sinceShrink, sinceNewton = 0, 0
		}
	}
	return steps
}

// worthShrinking reports whether so many steps have spent more on inactive rows than copying the active ones costs.
func (b *block[T]) worthShrinking(active, steps int) bool {
	wasted := steps * (len(b.beta) - active)
	oneLine := len(b.v) <= b.ops.Lanes // a step costs no less on part of a line
	return wasted > active*active && float64(active) < maxShrunkFraction*float64(len(b.beta)) && !oneLine
}

// smo takes up to so many second-order steps. Each pairs the highest v that
// can rise with the row that, by falling, gains the most, and moves that pair. A zigzag is a step between two free vectors.
func (b *block[T]) smo(target T, most int) (steps, zigzags int) {
	n := len(b.beta)
	for i := b.recentre(); steps < most && i < n && b.risePenalty[i] == 0; steps++ {
		// Curvature that rounding cannot tell from zero, or that is negative, is raised to this floor.
		floor := b.rounding*math.Abs(float64(b.diagonal[i])) + minCurvature
		rowI := b.row(i)
		j, gap := b.ops.Partner(b.v, rowI, b.diagonal, b.fallPenalty, b.v[i], b.diagonal[i], T(floor))
		violated := gap > target && j < n && b.fallPenalty[j] == 0 && b.v[i] > b.v[j]
		if !violated {
			break
		}
		curvature := float64(b.diagonal[i]) + float64(b.diagonal[j]) - 2*float64(rowI[j])
		step := overRelaxation * float64(b.v[i]-b.v[j]) / max(curvature, floor)
		step = min(step, min(b.high[i]-b.beta[i], b.beta[j]-b.low[j]))
		zigzags += oneIf(b.isFree(i) && b.isFree(j))
		b.shift(i, step)
		b.shift(j, -step)
		i = b.ops.Step(b.v, rowI, b.row(j), b.risePenalty, T(step))
	}
	return steps, zigzags
}

// recentre makes the highest v that can rise zero, and returns its row. The
// searches compare only three digits, so v must be of the size of the gap.
func (b *block[T]) recentre() int {
	if i := b.highest(); i < len(b.beta) {
		level := b.v[i]
		for k := range b.v {
			b.v[k] -= level
		}
	}
	return b.highest()
}

func (b *block[T]) highest() int { return b.ops.Step(b.v, b.zeros, b.zeros, b.risePenalty, 0) }

// addRow adds by·(row i) to v.
func (b *block[T]) addRow(i int, by float64) {
	b.ops.Step(b.v, b.zeros, b.row(i), b.risePenalty, T(by))
}
