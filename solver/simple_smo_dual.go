package solver

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// simpleDual is a point of the dual problem. A move of a row "by t" adds t to
// its αy, so a move of one row by t and of another by −t keeps Σαy = 0.
type simpleDual struct {
	gram        [][]float64 // gram[i][j] = K(xᵢ, xⱼ)
	y, c, alpha []float64
	f           []float64 // g(xᵢ) without the bias
}

// fillGram stops early if the context ends. No step is taken after that, and
// alphas of 0 need no kernel values.
func (d *simpleDual) fillGram(ctx context.Context, k Kernel, x Rows) error {
	for i := 0; i < len(x) && ctx.Err() == nil; i++ {
		row := make([]float64, len(x))
		k.Gram(row, x[i:i+1], x)
		if checkFinite(i, row) != nil {
			return ErrOverflow
		}
		d.gram = append(d.gram, row)
	}
	return nil
}

// maxMove is how far row i can move in the given direction, +1 or −1, within 0 ≤ α ≤ C.
func (d *simpleDual) maxMove(i int, direction float64) float64 {
	if direction == d.y[i] {
		return d.c[i] - d.alpha[i]
	}
	return d.alpha[i]
}

// marginBias is the bias that would put row i exactly on its margin.
func (d *simpleDual) marginBias(i int) float64 { return d.y[i] - d.f[i] }

// biasRange returns the limits that the KKT conditions set on the bias. At the
// optimum floor ≤ ceiling; until then, their difference is the gap.
func (d *simpleDual) biasRange() (floor, ceiling float64) {
	floor, ceiling = math.Inf(-1), math.Inf(1)
	for i := range d.y {
		if d.maxMove(i, +1) > 0 {
			floor = max(floor, d.marginBias(i))
		}
		if d.maxMove(i, -1) > 0 {
			ceiling = min(ceiling, d.marginBias(i))
		}
	}
	return floor, ceiling
}

// bias is the mean of the free vectors' marginBias, or else the middle of the range.
func (d *simpleDual) bias() float64 {
	sum, free := 0.0, 0.0
	for i, alpha := range d.alpha {
		if 0 < alpha && alpha < d.c[i] {
			sum += d.marginBias(i)
			free++
		}
	}
	if free > 0 {
		return sum / free
	}
	floor, ceiling := d.biasRange()
	return (floor + ceiling) / 2
}

// worstViolator returns the row with the largest (yg − 1)² among those that
// break the KKT conditions, and the direction to move it in. A row off its margin
// breaks them if its bounds allow the move that would bring it closer.
func (d *simpleDual) worstViolator(bias float64) (worst int, direction float64) {
	largest := 0.0
	for i := range d.y {
		residual := d.marginBias(i) - bias // y − g, whose square is (yg − 1)²
		if towards := math.Copysign(1, residual); d.maxMove(i, towards) > 0 && residual*residual > largest {
			worst, direction, largest = i, towards, residual*residual
		}
	}
	return worst, direction
}

// randomPartner draws one of the rows that can move against row i and lower the
// dual at a slope above minSlope. While the gap is over 4·minSlope, there is one.
func (d *simpleDual) randomPartner(i int, direction, minSlope float64, random *rand.Rand) (partner int, found bool) {
	candidates := 0
	for j := range d.y {
		if d.maxMove(j, -direction) > 0 && direction*(d.marginBias(i)-d.marginBias(j)) > minSlope {
			candidates++
			if random.IntN(candidates) == 0 {
				partner = j
			}
		}
	}
	return partner, candidates > 0
}

// solvePair moves rows i and j against each other. Along that line the dual is
// −slope·t + curvature·t²/2, least at t = slope/curvature unless a bound comes
// first. With no upward curvature, a bound always does.
func (d *simpleDual) solvePair(i, j int, direction float64) {
	slope := direction * (d.marginBias(i) - d.marginBias(j))
	curvature := d.gram[i][i] + d.gram[j][j] - 2*d.gram[i][j]
	t := min(d.maxMove(i, direction), d.maxMove(j, -direction))
	if curvature > 0 {
		t = min(t, slope/curvature)
	}
	d.move(i, direction, t)
	d.move(j, -direction, t)
}

func (d *simpleDual) move(i int, direction, t float64) {
	if direction == d.y[i] && t == d.maxMove(i, direction) {
		d.alpha[i] = d.c[i] // α + (C − α) may round to just beside C
	} else {
		d.alpha[i] += direction * d.y[i] * t
	}
	floats.AddScaled(d.f, direction*t, d.gram[i])
}

// recompute removes from f the rounding errors that the steps have accumulated.
func (d *simpleDual) recompute() {
	clear(d.f)
	for i, row := range d.gram {
		floats.AddScaled(d.f, d.alpha[i]*d.y[i], row)
	}
}

func (d *simpleDual) result() Result {
	floor, ceiling := d.biasRange()
	r := Result{Alpha: d.alpha, Bias: d.bias(), Gap: max(0, floor-ceiling), Margins: make([]float64, len(d.y))}
	normSquared, penalty := 0.0, 0.0
	for i, alpha := range d.alpha {
		r.Margins[i] = d.y[i] * (d.f[i] + r.Bias)
		normSquared += alpha * d.y[i] * d.f[i]
		penalty += d.c[i] * max(0, 1-r.Margins[i])
		if alpha == d.c[i] {
			r.AtBound++
		}
	}
	r.Norm = math.Sqrt(normSquared)
	r.Objective = normSquared/2 - floats.Sum(d.alpha)
	r.DualityGap = normSquared/2 + penalty + r.Objective
	return r
}
