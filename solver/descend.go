package solver

import (
	"context"
	"math"
)

// descend runs rounds until the KKT gap is within the tolerance. A round
// optimises a block of rows among themselves, then updates v for all rows.
func (d *dual) descend(ctx context.Context, chosen []int32) (stop Stop, steps int, err error) {
	maxSteps := 20_000_000 + 1000*len(d.slots)
	d.precision.refreshes = 0
	for idle, slid := 0, false; ; chosen = nil {
		highest, lowest := d.extremes()
		gap := highest - lowest
		if slid {
			d.answer, slid = min(gap, 250*d.Tolerance), false
		}
		if gap <= d.Tolerance {
			switch d.certify() {
			case certain:
				return Converged, steps, nil
			case corrected:
				continue
			case doubtful:
			}
		}
		if stuck := idle == maxIdleRounds; stuck || gap <= d.Tolerance {
			if sharper, err := d.sharpen(stuck); err != nil || !sharper {
				return Stalled, steps, err
			}
			idle = 0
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

		// A block is not worth solving more closely than the other rows will
		// answer back. After a slide, they will do so about as they did last time.
		answer, scatter := gap, gap
		if slid = chosen != nil; slid {
			answer = d.answer
		} else {
			if idle > 0 { // the last block may have missed the violators by chance
				scatter = 1e-6 * gap
			}
			if gap < 100*d.Tolerance {
				answer = 0
			}
			chosen, d.reach = d.choose(d.reach, scatter), min(d.reach+d.reach/4, widestReach)
		}
		target := max(answer/5, finalShare*d.Tolerance)
		moves, taken := d.matrix.optimise(ctx, d, chosen, (highest+lowest)/2, target)
		d.apply(moves)
		if steps, idle = steps+taken, idle+1; len(moves.slots) > 0 || slid {
			idle = 0
		}
		if err := d.review(); err != nil {
			return Stalled, steps, err
		}
	}
}

const (
	// finalShare of the tolerance is a block's closest target, so that its own rounding costs no further round.
	finalShare = 0.9
	// maxIdleRounds in a row that move nothing mean that the precision is used up.
	maxIdleRounds = 2
)

// review runs between rounds, to catch alphas that grow without end.
func (d *dual) review() error {
	if d.hardMargin() {
		if err := d.stretch(); err != nil {
			return err
		}
	}
	if !d.precision.double && d.tooNoisy() {
		return d.reviewInDouble()
	}
	return nil
}

// reviewInDouble looks again at once, as alphas that have outgrown float64 too may leave no gap for another round.
func (d *dual) reviewInDouble() error {
	if err := d.rebuild(true); err != nil {
		return err
	}
	return d.review()
}

// thinnest is the narrowest hard margin worth the name, relative to the size of the rows.
const thinnest = 1e-5

// stretch scales β to the best point on its ray, which a hard margin allows. As
// no margin is wider than ‖w‖/Σα, it also finds out classes that touch.
func (d *dual) stretch() error {
	var alphas, squaredNorm, largest float64
	diagonal := d.matrix.diagonal()
	for slot, beta := range d.beta {
		if beta != 0 {
			alphas += math.Abs(beta)
			squaredNorm += beta * (d.y[slot] - d.v[slot])
			largest = max(largest, math.Abs(diagonal[slot]))
		}
	}
	if alphas == 0 {
		return nil
	}
	if squaredNorm <= largest*(thinnest*alphas)*(thinnest*alphas) {
		if d.precision.double {
			return ErrNotSeparable
		}
		return d.reviewInDouble()
	}
	if factor := alphas / squaredNorm; factor > 2 {
		for slot, y := range d.y {
			d.beta[slot] *= factor
			d.v[slot] = y - factor*(y-d.v[slot])
		}
		d.precision.scale(factor, alphas)
	}
	return nil
}
