package solver

import (
	"bytes"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// result reads the decision function and its figures off β and v.
func (d *dual) result(p Problem) Result {
	d.settleOnBounds()
	highest, lowest := d.highest, d.lowest
	r := Result{
		Alpha: scratch.Resized(d.spent.Alpha, len(d.slots)), Margins: scratch.Resized(d.spent.Margins, len(d.slots)),
		Bias: d.bias(highest, lowest), Gap: max(highest-lowest, 0), Tolerance: d.Tolerance,
	}
	if d.spent = (Result{}); d.task == Classify {
		d.measureMargins(&r, p)
	} else {
		d.measureErrors(&r, p)
	}
	w, shift := d.matrix.plane(d)
	r.W, r.Bias = w, r.Bias+shift
	return r
}

// Reuse takes back the last Result, so that the next needs no new memory.
func (d *dual) Reuse(r Result) { d.spent = r }

// measureMargins fills in the figures of Classify.
func (d *dual) measureMargins(r *Result, p Problem) {
	n, bias := len(d.beta), r.Bias
	y, v, beta, alpha, margins := d.y[:n], d.v[:n], d.beta, r.Alpha[:len(d.slots)], r.Margins[:len(d.slots)]
	var slack, ridgeTerm float64
	vectors := 0
	for i, slot := range d.slots {
		short := y[slot] * (v[slot] - bias) // of a margin of 1
		alpha[i], margins[i] = math.Abs(beta[slot]), 1-short
		slack, vectors = slack+(short+math.Abs(short)), vectors+oneIf(math.Float64bits(alpha[i]) != 0)
	}
	slack, r.AtBound = slack/2, vectors-d.countFree()
	if squared := d.Loss == squaredLoss; squared || p.Weights != nil {
		slack = 0
		for i, slot := range d.slots {
			margins[i], ridgeTerm = margins[i]-d.ridge[slot]*alpha[i], ridgeTerm+alpha[i]*alpha[i]*d.ridge[slot]
			xi := max(1-margins[i], 0)
			if squared {
				xi *= xi
			}
			slack += p.weight(i) * xi
		}
	}
	alphaSum := floats.Dot(beta, y)
	squaredNorm := alphaSum - floats.Dot(beta, v) - ridgeTerm
	if squaredNorm < 0 && squaredNorm > -alphaSum*d.Tolerance {
		squaredNorm = 0 // rounding; beyond that, an indefinite kernel has no norm
	}
	r.Norm = math.Sqrt(squaredNorm)
	r.Objective = (squaredNorm+ridgeTerm)/2 - alphaSum
	primal := squaredNorm/2 + d.C*slack
	if d.hardMargin() { // scale w up until it is feasible
		primal = math.NaN()
		if minMargin := floats.Min(margins); minMargin > 0 {
			primal = squaredNorm / 2 / (minMargin * minMargin)
		}
	}
	r.DualityGap = max(primal+r.Objective, 0)
}

// measureErrors fills in the figures of Detect and Regress.
func (d *dual) measureErrors(r *Result, p Problem) {
	var squaredNorm, linear, slack float64
	for i, slot := range d.slots {
		beta, sum := d.beta[slot], d.y[slot]-d.v[slot]
		squaredNorm, linear = squaredNorm+beta*sum, linear+beta*d.y[slot]
		r.Alpha[i], r.AtBound = beta, r.AtBound+oneIf(beta == d.side(slot))
		if d.task == Detect {
			r.Margins[i] = sum + r.Bias
			slack += p.weight(i) * max(-r.Margins[i], 0)
		} else {
			r.Margins[i] = p.Y[i] - sum - r.Bias
			slack += d.C * p.weight(i) * max(math.Abs(r.Margins[i])-d.Epsilon, 0)
		}
	}
	r.Norm, r.Objective = math.Sqrt(max(squaredNorm, 0)), squaredNorm/2-linear
	r.DualityGap = max(squaredNorm/2+slack+d.total*r.Bias+r.Objective, 0)
}

// bias is the mean v of the free vectors or, with none, the middle of the range that KKT allows.
func (d *dual) bias(highest, lowest float64) float64 {
	sum, count := 0.0, 0
	for slot := range d.freeSlots {
		sum, count = sum+d.v[slot], count+1
	}
	if count == 0 {
		return (highest + lowest) / 2
	}
	return sum / float64(count)
}

// freeSlots yields those of the free vectors, which are mostly few.
func (d *dual) freeSlots(yield func(slot int32) bool) {
	for slot := 0; ; slot++ {
		at := bytes.IndexByte(d.freedom[slot:], free)
		if slot += at; at < 0 || !yield(int32(slot)) {
			return
		}
	}
}

// settleOnBounds puts the free vectors on their bounds if only the rounding of Σβ keeps each of them off.
// With none, the bias may lie anywhere in a wide range, and such a one would pin it to an end.
func (d *dual) settleOnBounds() {
	const nearness = 1e-9 // as a share of the bound
	nearest := func(slot int32) float64 {
		if side := d.side(slot); math.Abs(d.beta[slot]) > math.Abs(side)/2 {
			return side
		}
		return 0
	}
	for slot := range d.freeSlots {
		if side := math.Abs(d.side(slot)); math.IsInf(side, 0) || math.Abs(d.beta[slot]-nearest(slot)) > nearness*min(side, d.alphaSum) {
			return
		}
	}
	var moves terms
	for slot := range d.freeSlots {
		d.move(&moves, slot, nearest(slot))
	}
	if len(moves.slots) > 0 {
		d.apply(moves)
		d.extremes()
	}
}
