package solver

import (
	"math"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// Sparse rows mostly have little in common. Thousands are then free and each must move, but it hardly
// disturbs the others. So a round can take many SMO steps at once, each as if it were alone. That reads
// the rows of K on all cores and searches v once, where a block has one core, and two searches for each step.
const (
	pairsPerRound = 128
	// pairsReach is how far into the gap, from each end, a round looks for them.
	pairsReach = 0.2
	// minRowsForPairs: on fewer rows, or in a slide with fewer free vectors, a block's steps are cheap.
	minRowsForPairs, minFreeForPairs = 512, 256
	// The gap must halve within a step for each freePerHalving free vectors. A slower descent
	// is left to the blocks, which choose their pairs with more care, and can take Newton steps.
	freePerHalving = 4
	// leastRoundSteps is what a round's search counts as.
	leastRoundSteps = 16
	// minPairCurvature, as a share of a pair's diagonal, is below that of rows with little in common.
	minPairCurvature = 0.1
	// Steps that together pass the lowest point by more than maxOvershoot of the way there are taken
	// back to it. If that leaves under minPairsShare of them, the rows do disturb each other.
	maxOvershoot, minPairsShare = 0.7, 0.25
)

// pairMatrix is a kernelMatrix that may suit such rounds.
type pairMatrix interface {
	value(d *dual, i, j int32) float64
}

// pairRounds says for how long a descent goes on that way.
type pairRounds struct {
	stepsLeft int
	gap       float64 // when it last halved
}

func (d *dual) newPairRounds(slide bool) pairRounds {
	if _, suits := d.matrix.(pairMatrix); !suits || len(d.slots) < minRowsForPairs || slide && d.countFree() < minFreeForPairs {
		return pairRounds{}
	}
	if slide {
		return pairRounds{stepsLeft: 1, gap: math.Inf(1)}
	}
	return pairRounds{stepsLeft: len(d.slots), gap: math.Inf(1)} // the gap stays until most rows have moved
}

// take runs a round, and returns its steps.
func (r *pairRounds) take(d *dual, gap float64) (steps int) {
	if gap <= r.gap/2 {
		r.gap, r.stepsLeft = gap, max(r.stepsLeft, d.countFree()/freePerHalving)
	}
	steps, paid := d.stepPairs()
	if r.stepsLeft -= max(steps, leastRoundSteps); !paid {
		r.stepsLeft = 0
	}
	return steps
}

// stepPairs is such a round. It pairs the highest v that can rise with the lowest that
// can fall, and reports whether another round is worth trying.
func (d *dual) stepPairs() (steps int, paid bool) {
	c := scratch.Get[chooseSpace]()
	defer scratch.Put(c)
	values := make([]float64, d.findEnds(c))
	for k := range values { // apart from the steps, so that the processor waits for them all at once
		values[k] = d.matrix.(pairMatrix).value(d, c.rising.entries[k].slot, c.falling.entries[k].slot)
	}
	moves, diagonal := d.noMoves(), d.matrix.diagonal()
	before := make([]float64, 0, 2*pairsPerRound)
	for k, value := range values {
		i, j := c.rising.entries[k].slot, c.falling.entries[k].slot
		drop, own := d.v[i]-d.v[j], diagonal[i]+d.ridge[i]+diagonal[j]+d.ridge[j]
		curvature := own - 2*value
		if drop < minBlockTarget*d.Tolerance || !(curvature > minPairCurvature*own && own > 0) {
			continue
		}
		step := min(drop/curvature, d.high[i]-d.beta[i], d.beta[j]-d.low[j])
		for side, slot := range [2]int32{i, j} {
			v := d.v[slot]
			if d.move(&moves, slot, shifted(d.beta[slot], step*float64(1-2*side), d.low[slot], d.high[slot])); len(before) < len(moves.slots) {
				before = append(before, v)
			}
		}
		steps++
	}
	d.apply(moves)
	d.spentMoves = moves
	// Along the moves, the objective is a parabola with these slopes at either end.
	start, end := 0.0, 0.0
	for k, slot := range moves.slots {
		start, end = start+moves.coef[k]*before[k], end+moves.coef[k]*d.v[slot]
	}
	if overshot := start < 0 && end > -maxOvershoot*start; !overshot {
		return steps, start < 0
	}
	share := start / (start - end)
	var back terms
	for k, slot := range moves.slots {
		d.move(&back, slot, min(max(d.beta[slot]+(1-share)*moves.coef[k], d.low[slot]), d.high[slot]))
	}
	d.apply(back)
	return steps, share > minPairsShare
}

// findEnds lists as many slots from each end of the gap. No slot is at both.
func (d *dual) findEnds(c *chooseSpace) (pairs int) {
	c.rising.reset(pairsPerRound)
	c.falling.reset(pairsPerRound)
	reach := (d.highest - d.lowest) * pairsReach
	c.rising.threshold, c.falling.threshold = d.highest-reach, -d.lowest-reach
	v := d.v[:len(d.freedom)]
	for slot, f := range d.freedom {
		if key := v[slot] - risePenalty[f&free]; key > c.rising.threshold {
			c.rising.add(key, slot)
		} else if key := -v[slot] - fallPenalty[f&free]; key > c.falling.threshold {
			c.falling.add(key, slot)
		}
	}
	pairs = min(len(c.rising.entries), len(c.falling.entries), pairsPerRound)
	for _, list := range []*topK{&c.rising, &c.falling} {
		if list.size = pairs; pairs > 0 {
			list.trim()
		}
	}
	return pairs
}
