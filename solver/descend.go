package solver

import (
	"context"
	"math"
)

const (
	// These limit the steps of one Solve, so that it ends even if its context never does.
	baseSteps, stepsPerRow = 20_000_000, 1000
	// maxIdleRounds in a row that move nothing mean that the precision is used up.
	maxIdleRounds = 2
	// idleJitter is the noise in ranking violators, as a fraction of the gap, after a round
	// that moved nothing. It only breaks ties, as the last block may have missed them by chance.
	idleJitter = 1e-6
)

// Updating the other rows after a round reopens the gap, so a block is not worth
// solving much more closely than the gap that is expected then.
const (
	// blockGapReduction is how many times smaller than that gap a block's target is.
	blockGapReduction = 5
	// maxFirstRoundGap caps, in tolerances, what a slide expects from the one before, however badly that went.
	maxFirstRoundGap = 1000
	// minBlockTarget is a block's closest target, in tolerances. It is below 1 so that rounding costs no further round.
	minBlockTarget = 0.9
)

// pace is how a descent chooses and solves its blocks.
type pace struct {
	jitter    float64 // the noise in ranking violators, as a fraction of the gap
	violators int     // the most on each side
	// reach, unless 0, first tries all the violators, and the rows within this share of the slide's own reach.
	reach float64
	// finalGap is the gap, in tolerances, below which a block is solved to the end, as its round may be the last.
	finalGap float64
}

var (
	coldPace = pace{jitter: 0.7, violators: maxViolatorsPerSide, finalGap: 100}
	// After a slide's first round few rows violate, and noise would lose those among the rest.
	slidePace = pace{jitter: 0.7, violators: maxViolatorsPerSide, reach: 0.2, finalGap: 1000}
	// A regression has thousands of rows near its tube.
	tubePace = pace{jitter: 0.02, violators: 150, finalGap: 100}
)

// descend runs rounds until the KKT gap is within the tolerance. A round
// optimises a block of rows among themselves, then updates v for all rows.
// After a slide, chosen is the first block; otherwise it is nil.
func (d *dual) descend(ctx context.Context, chosen []int32) (stop Stop, steps int, err error) {
	maxSteps := baseSteps + stepsPerRow*len(d.slots)
	d.precision.refreshes = 0
	idleRounds, firstOfSlide, pace := 0, false, coldPace
	if chosen != nil && d.task == Regress {
		pace = tubePace
	} else if chosen != nil {
		pace = slidePace
	}
	pairs := d.newPairRounds(chosen != nil)
	for ; ; chosen = nil {
		highest, lowest := d.extremes()
		gap := highest - lowest
		d.chooseSides(highest, lowest)
		if firstOfSlide {
			d.lastFirstRoundGap = min(gap, maxFirstRoundGap*d.Tolerance)
			firstOfSlide = false
		}
		if gap <= d.Tolerance {
			switch d.verifyGap() {
			case gapVerified:
				return Converged, steps, nil
			case gapReopened:
				continue
			case gapUnverified:
			}
		}
		stuck := idleRounds == maxIdleRounds
		if stuck || gap <= d.Tolerance {
			raised, err := d.raisePrecision(stuck)
			if err != nil || !raised {
				return Stalled, steps, err
			}
			idleRounds = 0
			continue
		}
		switch {
		case ctx.Err() != nil:
			return Interrupted, steps, nil
		case steps > maxSteps && d.hardMargin():
			return Stalled, steps, ErrNotSeparable
		case steps > maxSteps:
			return Stalled, steps, nil
		}

		if pairs.stepsLeft > 0 {
			steps += pairs.take(d, gap)
			if err := d.checkAlphaGrowth(); err != nil {
				return Stalled, steps, err
			}
			continue
		}

		firstOfSlide = chosen != nil
		expectedGap := d.lastFirstRoundGap
		if !firstOfSlide {
			chosen, expectedGap = d.nextBlock(pace, gap, idleRounds > 0)
		}
		target := max(expectedGap/blockGapReduction, minBlockTarget*d.Tolerance)
		moves, taken := d.matrix.optimise(ctx, d, chosen, (highest+lowest)/2, target)
		d.apply(moves)
		steps += taken
		idleRounds++
		if len(moves.slots) > 0 || firstOfSlide {
			idleRounds = 0
		}
		if err := d.checkAlphaGrowth(); err != nil {
			return Stalled, steps, err
		}
	}
}

// nextBlock picks a round's rows, and returns the gap to expect once the other rows have been updated.
func (d *dual) nextBlock(p pace, gap float64, afterIdleRound bool) (chosen []int32, expectedGap float64) {
	if d.matrix.oneBlock(d) {
		return d.slots, 0
	}
	jitter := p.jitter * gap
	if afterIdleRound {
		jitter = idleJitter * gap
	}
	if reach := p.reach * d.reach; reach > 0 && !afterIdleRound {
		chosen = d.chooseWithin(reach, d.bias(d.highest, d.lowest), d.countFree()+3*d.violatorsPerSide)
	}
	if chosen == nil {
		chosen = d.chooseBlock(min(d.violatorsPerSide, p.violators), jitter)
	}
	d.violatorsPerSide = min(d.violatorsPerSide+d.violatorsPerSide/violatorGrowthDivisor, maxViolatorsPerSide)
	if gap < p.finalGap*d.Tolerance {
		return chosen, 0
	}
	return chosen, gap
}

// checkAlphaGrowth runs between rounds, to catch alphas that grow without end.
func (d *dual) checkAlphaGrowth() error {
	if d.hardMargin() {
		if err := d.rescaleHardMargin(); err != nil {
			return err
		}
	}
	if !d.precision.double && d.tooNoisy() {
		return d.recheckInFloat64()
	}
	return nil
}

// recheckInFloat64 checks again at once: alphas that are too large
// for float64 too may show no gap, and then there is no further round.
func (d *dual) recheckInFloat64() error {
	if err := d.rebuild(true); err != nil {
		return err
	}
	return d.checkAlphaGrowth()
}

const (
	// minRelativeMargin is the narrowest hard margin, relative to the size of the rows, that counts as separating
	// them. The alphas grow with its inverse square, so at this width they take ten of float64's sixteen digits.
	minRelativeMargin = 1e-5
	// minRescale is the least factor that is worth a rescaling, which multiplies v's rounding error too.
	minRescale = 2
)

// rescaleHardMargin scales β to the best point on its ray, which a hard margin allows. As
// no margin is wider than ‖w‖/Σα, it also detects classes that cannot be separated.
func (d *dual) rescaleHardMargin() error {
	var alphaSum, squaredNorm, largest float64
	diagonal := d.matrix.diagonal()
	for slot, beta := range d.beta {
		if beta != 0 {
			alphaSum += math.Abs(beta)
			squaredNorm += beta * (d.y[slot] - d.v[slot])
			largest = max(largest, math.Abs(diagonal[slot]))
		}
	}
	if alphaSum == 0 {
		return nil
	}
	// The kernel's values are known to fit, so sums that overflow come of alphas that grew without end.
	if least := largest * (minRelativeMargin * alphaSum) * (minRelativeMargin * alphaSum); !(squaredNorm > least) || math.IsInf(squaredNorm, 0) {
		if d.precision.double {
			return ErrNotSeparable
		}
		return d.recheckInFloat64()
	}
	if factor := alphaSum / squaredNorm; factor > minRescale {
		for slot, y := range d.y {
			d.beta[slot] *= factor
			d.v[slot] = y - factor*(y-d.v[slot])
		}
		d.precision.scale(factor, alphaSum)
		d.measureSizes()
	}
	return nil
}
