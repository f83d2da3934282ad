package solver

import (
	"math"

	"github.com/hinge/hinge/internal/compute/gram"
)

// precision tracks how far v may be from its true value. Kernel values are
// float32 until an estimate of their noise, or an audit, rules that out.
type precision struct {
	form       gram.Form
	cacheBytes int
	double     bool

	recomputed   float64 // squares as recompute left it
	squares      float64 // Σ (change × roughness)² since recompute began
	unaudited    float64 // Σ |change| since the last audit
	auditAfter   float64 // the unaudited change that is due an audit
	auditedNoise float64 // the estimate at the last audit
	found        float64 // the error that it measured
	audits       uint64
	refreshes    int // in this Solve
}

const (
	hopeless     = 0.5  // the noise, as a share of the tolerance, at which float32 is given up
	finestSingle = 1e-5 // the least tolerance that float32 is tried for
	maxRefreshes = 2
)

func (p *precision) note(moves terms, roughness []float64) {
	for j, change := range moves.coef {
		term := change * roughness[moves.slots[j]]
		p.squares += term * term
		p.unaudited += math.Abs(change)
	}
}

func (p *precision) scale(factor, alphas float64) {
	p.squares *= factor * factor
	p.unaudited += factor * alphas
}

// noise estimates the rounding error in v: that of the support vectors' kernel
// values, and with history, also what each change since recompute left behind.
// Worst is the error if all of the first were of one sign, as among copies of a row.
func (d *dual) noise() (now, history, worst float64) {
	roughness, epsilon := d.matrix.roughness()
	var sum, squares, roughest float64
	for slot, beta := range d.beta {
		term := math.Abs(beta) * roughness[slot]
		sum, squares = sum+term, squares+term*term
		if roughness[slot] > roughest && d.freedom[slot] != 0 {
			roughest = roughness[slot]
		}
	}
	unit := epsilon * roughest
	return unit * math.Sqrt(squares), unit * math.Sqrt(squares+d.precision.squares), 4 * unit * sum
}

// tooNoisy reports that the alphas are too large for the matrix's precision.
func (d *dual) tooNoisy() bool {
	now, _, _ := d.noise()
	return !(now < hopeless*d.Tolerance)
}

// rebuild makes a new matrix, in float32 unless that is ruled out.
func (d *dual) rebuild(double bool) error {
	p := &d.precision
	// The linear kernel goes through w, where float32 would save little.
	p.double = double || d.Tolerance < finestSingle || p.form.Family == gram.Linear || p.form.Family == gram.Custom
	var fits bool
	if !p.double {
		d.matrix, fits = newMatrix[float32](d)
		p.double = !fits || d.tooNoisy()
	}
	if p.double {
		if d.matrix, fits = newMatrix[float64](d); !fits {
			return ErrOverflow
		}
	}
	d.arrived = 0
	d.recompute()
	return nil
}

// recompute computes v from nothing.
func (d *dual) recompute() {
	p := &d.precision
	for slot, y := range d.y {
		d.v[slot] = y - d.ridge[slot]*d.beta[slot]
	}
	p.squares, p.auditAfter = 0, 0
	d.apply(d.support())
	p.recomputed = p.squares
}

// stale reports that so many rows have come since the matrix was built that a
// new one, which suits them, might be cheaper or more exact.
func (d *dual) stale() bool {
	if d.matrix == nil || d.arrived <= len(d.slots)/8 {
		return false
	}
	return d.matrix.overfull() || d.arrived > 2*len(d.slots) && (d.precision.double || d.matrix.offCentre())
}

// sharpen makes v more exact, if it can.
func (d *dual) sharpen(stuck bool) (sharper bool, err error) {
	p := &d.precision
	// Many changes leave more rounding behind than one computation does.
	if !stuck && p.squares > 1.25*p.recomputed && p.refreshes < maxRefreshes {
		p.refreshes++
		d.recompute()
		return true, nil
	}
	if !p.double {
		return true, d.rebuild(true)
	}
	return false, nil
}
