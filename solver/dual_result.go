package solver

import (
	"math"
)

// result reads the decision function and its figures off β and v.
func (d *dual) result(p Problem) Result {
	highest, lowest := d.extremes()
	r := Result{
		Alpha: make([]float64, len(d.slots)), Margins: make([]float64, len(d.slots)),
		Bias: d.bias(highest, lowest), Gap: max(highest-lowest, 0), Tolerance: d.Tolerance,
	}
	if d.task == Classify {
		d.measureMargins(&r, p)
	} else {
		d.measureErrors(&r, p)
	}
	w, shift := d.matrix.plane(d)
	r.W, r.Bias = w, r.Bias+shift
	return r
}

// measureMargins fills in the figures of Classify.
func (d *dual) measureMargins(r *Result, p Problem) {
	var alphaSum, squaredNorm, ridgeTerm, slack float64
	minMargin, squared := math.Inf(1), d.Loss == squaredLoss
	for i, slot := range d.slots {
		y, beta := d.y[slot], d.beta[slot]
		sum := y - d.v[slot] - d.ridge[slot]*beta
		margin := y * (sum + r.Bias)
		r.Alpha[i], r.Margins[i] = math.Abs(beta), margin
		alphaSum += r.Alpha[i]
		squaredNorm += beta * sum
		ridgeTerm += beta * beta * d.ridge[slot]
		if margin < minMargin {
			minMargin = margin
		}
		xi := (1 - margin + math.Abs(1-margin)) / 2
		if squared {
			xi *= xi
		}
		slack += p.weight(i) * xi
		r.AtBound += oneIf(beta == d.low[slot]+d.high[slot])
	}
	if squaredNorm < 0 && squaredNorm > -alphaSum*d.Tolerance {
		squaredNorm = 0 // rounding; beyond that, an indefinite kernel has no norm
	}
	r.Norm = math.Sqrt(squaredNorm)
	r.Objective = (squaredNorm+ridgeTerm)/2 - alphaSum
	primal := squaredNorm/2 + d.C*slack
	if d.hardMargin() { // scale w up until it is feasible
		primal = math.NaN()
		if minMargin > 0 {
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
	for slot, f := range d.freedom {
		if f == free {
			sum, count = sum+d.v[slot], count+1
		}
	}
	if count == 0 {
		return (highest + lowest) / 2
	}
	return sum / float64(count)
}
