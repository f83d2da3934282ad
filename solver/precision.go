package solver

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hinge/hinge/internal/cores"
	"github.com/hinge/hinge/internal/gram"
)

// precision tracks how far v may be from its true value. The gap is promised to
// twice the tolerance, so each v may be off by half of it.
//
// Kernel values are float32 while that is good enough, which is settled in two
// ways. A cautious estimate of the rounding noise rules float32 out when the
// alphas are large. Below that, an audit recomputes v for a few rows in float64,
// each time a good part of β has changed.
type precision struct {
	form       gram.Form
	cacheBytes int
	double     bool

	rebuilt   float64 // Σ change² as the last rebuild left it
	squares   float64 // Σ change² since v was computed from nothing
	unaudited float64 // Σ |change| since the last audit
	audits    uint64
}

// Limits, as shares of the tolerance.
const (
	hopeless   = 1.0     // noise at which float32 is given up
	auditLimit = 1.0 / 6 // error in an audited row; the worst of all rows is two or three times that
)

const auditedRows = 8

func (p *precision) note(moves terms) {
	for _, change := range moves.coef {
		p.squares += change * change
		p.unaudited += math.Abs(change)
	}
}

func (p *precision) scale(factor, alphas float64) {
	p.squares *= factor * factor
	p.unaudited += factor * alphas
}

// noise estimates the rounding error in v from the kernel values of the support vectors.
func (d *dual) noise() float64 {
	roughness, epsilon := d.matrix.roughness()
	var squares, roughest float64
	for slot, beta := range d.beta {
		term := beta * roughness[slot]
		squares += term * term
		if roughness[slot] > roughest && d.freedom[slot] != 0 {
			roughest = roughness[slot]
		}
	}
	return epsilon * roughest * math.Sqrt(squares)
}

// rebuild makes a new matrix and computes v from nothing.
func (d *dual) rebuild(double bool) error {
	p := &d.precision
	// The linear kernel goes through w, where float32 would save little.
	p.double = double || p.form.Family == gram.Linear || p.form.Family == gram.Custom
	var fits bool
	if !p.double {
		d.matrix, fits = newMatrix[float32](d)
		p.double = !fits || !(d.noise() < hopeless*d.Tolerance)
	}
	if p.double {
		if d.matrix, fits = newMatrix[float64](d); !fits {
			return ErrOverflow
		}
	}
	trace("rebuild", p.double)
	for slot, y := range d.y {
		d.v[slot] = y - d.ridge[slot]*d.beta[slot]
	}
	p.squares, d.arrived = 0, 0
	d.apply(d.support())
	p.rebuilt = p.squares
	return nil
}

// stale reports that the rows have all been replaced since the matrix was
// built, and that a new one, centred on them, might be cheaper or more exact.
func (d *dual) stale() bool {
	return d.matrix != nil && d.arrived > 2*len(d.slots) && (d.precision.double || d.matrix.offCentre())
}

// certify decides whether the gap that v shows can be trusted. If not, or if
// the descent got stuck, it makes v more exact if it can, and asks for a retry.
func (d *dual) certify(converged bool) (certain, retry bool, err error) {
	p := &d.precision
	if converged && d.trusted() {
		return true, false, nil
	}
	// Many updates leave more rounding behind than one computation does.
	if worn := p.squares > 8*p.rebuilt && d.arrived > 0; worn && converged {
		return false, true, d.rebuild(p.double)
	}
	if !p.double {
		return false, true, d.rebuild(true)
	}
	return false, false, nil
}

func (d *dual) trusted() bool {
	p, noise := &d.precision, d.noise()
	var alphas, squares float64
	for _, beta := range d.beta {
		alphas, squares = alphas+math.Abs(beta), squares+beta*beta
	}
	switch {
	case alphas == 0:
		return true
	case !(noise < hopeless*d.Tolerance):
		return false
	// Copies of a row err alike, so their errors add up in full.
	case noise*(alphas+math.Sqrt(p.squares))/math.Sqrt(squares) < d.Tolerance/8:
		return true
	case p.audits > 0 && p.unaudited < alphas/4:
		return true
	}
	worst := d.audit()
	trace("audit", worst, "noise", noise)
	if !(worst <= auditLimit*d.Tolerance) {
		return false
	}
	p.unaudited = 0
	return true
}

// audit returns the largest error in v among a few support vectors, drawn by
// their alphas, since errors gather where those are large.
func (d *dual) audit() (worst float64) {
	p, support := &d.precision, d.support()
	vectors, reach := make([][]float64, len(support.slots)), make([]float64, len(support.slots))
	total := 0.0
	for j, slot := range support.slots {
		total += math.Abs(support.coef[j])
		vectors[j], reach[j] = d.rows[slot], total
	}
	p.audits++
	offset := rand.New(rand.NewPCG(p.audits, 0)).Float64()
	var errs [auditedRows]float64
	cores.Split(auditedRows, len(vectors)*(30+len(vectors[0])), d.workers, func(from, to int) {
		for k := from; k < to; k++ {
			j, _ := slices.BinarySearch(reach, total*(float64(k)+offset)/auditedRows)
			slot := support.slots[min(j, len(reach)-1)]
			exact := d.y[slot] - d.ridge[slot]*d.beta[slot] + d.matrix.exactSum(d.rows[slot], vectors, support.coef)
			errs[k] = math.Abs(d.v[slot] - exact)
		}
	})
	return slices.Max(errs[:])
}
