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

// room is how far row i can move the given way, +1 or −1, within 0 ≤ α ≤ C.
func (d *simpleDual) room(i int, way float64) float64 {
	if way == d.y[i] {
		return d.c[i] - d.alpha[i]
	}
	return d.alpha[i]
}

// wanted is the bias that would put row i exactly on its margin.
func (d *simpleDual) wanted(i int) float64 { return d.y[i] - d.f[i] }

// biasRange returns the limits that the KKT conditions set on the bias. At the
// optimum floor ≤ ceiling; until then, their difference is the gap.
func (d *simpleDual) biasRange() (floor, ceiling float64) {
	floor, ceiling = math.Inf(-1), math.Inf(1)
	for i := range d.y {
		if d.room(i, +1) > 0 {
			floor = max(floor, d.wanted(i))
		}
		if d.room(i, -1) > 0 {
			ceiling = min(ceiling, d.wanted(i))
		}
	}
	return floor, ceiling
}

// bias is the mean of what the free vectors want, or else the middle of the range.
func (d *simpleDual) bias() float64 {
	sum, free := 0.0, 0.0
	for i, alpha := range d.alpha {
		if 0 < alpha && alpha < d.c[i] {
			sum += d.wanted(i)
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
// break the KKT conditions, and the way it should move. A row off its margin
// breaks them if it has room for the move that would bring it closer.
func (d *simpleDual) worstViolator(bias float64) (worst int, way float64) {
	largest := 0.0
	for i := range d.y {
		miss := d.wanted(i) - bias // y − g, whose square is (yg − 1)²
		if towards := math.Copysign(1, miss); d.room(i, towards) > 0 && miss*miss > largest {
			worst, way, largest = i, towards, miss*miss
		}
	}
	return worst, way
}

// randomPartner draws one of the rows that can move against row i and lower the
// dual at a slope above least. While the gap is over 4·least, there is one.
func (d *simpleDual) randomPartner(i int, way, least float64, random *rand.Rand) (partner int, found bool) {
	candidates := 0
	for j := range d.y {
		if d.room(j, -way) > 0 && way*(d.wanted(i)-d.wanted(j)) > least {
			if candidates++; random.IntN(candidates) == 0 {
				partner = j
			}
		}
	}
	return partner, candidates > 0
}

// solvePair moves rows i and j against each other. Along that line the dual is
// −slope·t + curvature·t²/2, least at t = slope/curvature unless a bound comes
// first. With no upward curvature, a bound always does.
func (d *simpleDual) solvePair(i, j int, way float64) {
	slope := way * (d.wanted(i) - d.wanted(j))
	curvature := d.gram[i][i] + d.gram[j][j] - 2*d.gram[i][j]
	t := min(d.room(i, way), d.room(j, -way))
	if curvature > 0 {
		t = min(t, slope/curvature)
	}
	d.move(i, way, t)
	d.move(j, -way, t)
}

func (d *simpleDual) move(i int, way, t float64) {
	if way == d.y[i] && t == d.room(i, way) {
		d.alpha[i] = d.c[i] // α + (C − α) may round to just beside C
	} else {
		d.alpha[i] += way * d.y[i] * t
	}
	floats.AddScaled(d.f, way*t, d.gram[i])
}

// recompute rids f of the rounding that the steps have gathered.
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
