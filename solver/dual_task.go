package solver

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/gram"
)

// The tasks differ in the dual's constants, which this file gives:
//
//	task       y                 bounds              Σβ
//	Classify   the sign          [0, C] or [−C, 0]   0
//	Detect     0                 [0, 1]              ν·n
//	Regress    Y − ε or Y + ε    [0, C] or [−C, 0]   0
//
// A row of a regression has both pairs of bounds, but only one of its two variables is ever
// off zero. So it has one slot, which stands for the side that it is on or is likelier to join.

// setTask takes the constants that all of p's rows share.
func (d *dual) setTask(p Problem) {
	if d.task, d.total = p.Task, 0; p.Task != Detect {
		return
	}
	if n, _ := p.X.Dims(); p.Weights == nil {
		d.total = d.Nu * float64(n)
	} else {
		d.total = d.Nu * floats.Sum(p.Weights)
	}
}

// setRow gives a slot the constants of p's ith row. In a regression, the side is the sign of its β.
func (d *dual) setRow(slot int32, p *Problem, i int, side float64) {
	switch d.task {
	case Classify:
		d.y[slot], side = p.Y[i], p.Y[i]
	case Detect:
		d.y[slot], side = 0, 1
	case Regress:
		d.y[slot] = p.Y[i] - math.Copysign(d.Epsilon, side)
	}
	d.low[slot], d.high[slot], d.ridge[slot] = d.limits(side, p.weight(i))
}

// limits returns the bounds on the β of a row on that side of zero, and its ridge.
func (d *dual) limits(side, weight float64) (low, high, ridge float64) {
	if d.task == Detect {
		return 0, weight, 0
	}
	c := d.C * weight
	if d.Loss == squaredLoss {
		c, ridge = math.Inf(1), 1/(2*c)
	}
	if math.Signbit(side) {
		return -c, 0, ridge
	}
	return 0, c, ridge
}

// side is above 0 for a slot whose β may be, and else below.
func (d *dual) side(slot int32) float64 { return d.low[slot] + d.high[slot] }

// startOf returns the β that p.Start gives its ith row.
func (p *Problem) startOf(i int) float64 {
	switch alpha := p.Start[i]; {
	case !positive(math.Abs(alpha)):
	case p.Task == Regress:
		return alpha
	case alpha < 0:
	case p.Task == Detect:
		return alpha
	default:
		return alpha * p.Y[i]
	}
	return 0
}

// startFromOutskirts gives the whole of Σβ to the rows furthest from the mean, which with a wide kernel is nearly the optimum of Detect.
func (d *dual) startFromOutskirts(p Problem) {
	mean := make([]float64, d.layout.dense)
	for _, x := range d.rows {
		floats.AddScaled(mean, 1/float64(len(d.rows)), x[:len(mean)])
	}
	far := make([]candidate, len(d.rows))
	for i, x := range d.rows {
		far[i] = candidate{gram.SquaredDistance(x[:len(mean)], mean), int32(i)}
	}
	slices.SortFunc(far, func(a, b candidate) int { return cmp.Compare(b.key, a.key) })
	left := d.total
	for _, c := range far {
		d.beta[c.slot] = min(left, p.weight(int(c.slot)))
		left -= d.beta[c.slot]
	}
}

// otherSides widens the extremes of a regression by the variables that have no slot.
func (d *dual) otherSides(highest, lowest float64) (float64, float64) {
	width := 2 * d.Epsilon
	for slot, f := range d.freedom {
		if d.beta[slot] != 0 {
			continue
		}
		if v := d.v[slot]; f == canRise && v+width < lowest {
			lowest = v + width
		} else if f == canFall && v-width > highest {
			highest = v - width
		}
	}
	return highest, lowest
}

// chooseSides turns each row of a regression that is at zero to the side of the bias that its error is on.
// As that lies within the gap, both of the gap's ends then have slots.
func (d *dual) chooseSides(highest, lowest float64) {
	if d.task != Regress {
		return
	}
	bias := d.bias(highest, lowest)
	for slot, f := range d.freedom {
		if d.beta[slot] != 0 {
			continue
		}
		var shift float64
		if v := d.v[slot]; f == canRise && v+d.Epsilon < bias {
			shift = 2 * d.Epsilon
		} else if f == canFall && v-d.Epsilon > bias {
			shift = -2 * d.Epsilon
		} else {
			continue
		}
		d.y[slot], d.v[slot] = d.y[slot]+shift, d.v[slot]+shift
		d.low[slot], d.high[slot], d.freedom[slot] = -d.high[slot], -d.low[slot], f^free
	}
}
