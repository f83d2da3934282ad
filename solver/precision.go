package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
)

// precision tracks how far v may be from its true value. Kernel values are
// float32 until an estimate of their noise, or an audit, rules that out.
type precision struct {
	form       gram.Form
	cacheBytes int
	double     bool

	// Each support vector's |β| × error scale, and sums of those, are kept up with the moves.
	sizes                []float64
	sizeSum, sizeSquares float64
	maxErrorScale        float64 // of the rows

	baseSquares   float64 // squares, as recompute left it
	squares       float64 // Σ (change × roughness)² since recompute began
	unaudited     float64 // Σ |change| since the last audit
	auditAfter    float64 // the unaudited change at which an audit is due
	auditedNoise  float64 // the estimate at the last audit
	measuredError float64 // the error that it measured
	audits        uint64
	refreshes     int // in this Solve
}

const (
	// maxFloat32Noise is the estimated error, as a fraction of the tolerance, at
	// which float32 is given up. It is all that the promise on the gap allows each v.
	maxFloat32Noise = 0.5
	// minFloat32Tolerance is the least tolerance that float32 is tried for: under 200 of its roundings of a v near 1.
	minFloat32Tolerance = 1e-5
	// worstCaseRoundings is the most that a kernel value is taken to be off by, in estimated errors.
	worstCaseRoundings = 4
	// minRefreshGain is how many times the squared error of a new v the present one must have for recomputing to help.
	minRefreshGain = 1.25
	// minSizeShare: once the alphas are this small beside their past changes, their running sums may be mostly rounding.
	minSizeShare = 1e-6
	// maxRefreshes limits those recomputations in one Solve, so that one that does not help leads on to float64.
	maxRefreshes = 2
)

// A new matrix costs a recomputation of v, so enough rows must have come to pay for it.
const (
	// relayoutDivisor: an eighth of the window, if the sparse layout no longer suits the rows.
	relayoutDivisor = 8
	// recentreWindows: two whole windows, to move the centre or to try float32 again.
	recentreWindows = 2
)

func (p *precision) recordMoves(moves terms, beta, errorScales []float64) {
	for j, slot := range moves.slots {
		change, size, was := moves.coef[j]*errorScales[slot], math.Abs(beta[slot])*errorScales[slot], p.sizes[slot]
		p.squares, p.unaudited = p.squares+change*change, p.unaudited+math.Abs(moves.coef[j])
		p.sizes[slot], p.sizeSum, p.sizeSquares = size, p.sizeSum+(size-was), p.sizeSquares+(size*size-was*was)
	}
}

// measureSizes works those out from nothing.
func (d *dual) measureSizes() {
	p := &d.precision
	errorScales, _ := d.matrix.errorScales()
	p.sizes, p.sizeSum, p.sizeSquares, p.maxErrorScale = scratch.Resized(p.sizes, len(d.beta)), 0, 0, 0
	d.alphaSum = floats.Norm(d.beta, 1)
	for slot, beta := range d.beta {
		size := math.Abs(beta) * errorScales[slot]
		p.sizes[slot], p.sizeSum, p.sizeSquares = size, p.sizeSum+size, p.sizeSquares+size*size
		if errorScales[slot] > p.maxErrorScale && d.freedom[slot] != 0 {
			p.maxErrorScale = errorScales[slot]
		}
	}
}

// followRows takes note of new rows. If the roughest has left, or the window has grown, it starts again.
func (d *dual) followRows(added []int32, roughestLeft bool) {
	if p := &d.precision; roughestLeft || len(p.sizes) < len(d.beta) {
		d.measureSizes()
		return
	}
	errorScales, _ := d.matrix.errorScales()
	for _, slot := range added {
		d.precision.maxErrorScale = max(d.precision.maxErrorScale, errorScales[slot])
	}
}

func (p *precision) scale(factor, alphaSum float64) {
	p.squares *= factor * factor
	p.unaudited += factor * alphaSum
}

// noise estimates the rounding error in v: current is that of the support vectors'
// kernel values, and accumulated adds what each change since recompute left behind.
// Worst is current if all its errors had one sign, as among copies of a row.
func (d *dual) noise() (current, accumulated, worst float64) {
	p := &d.precision
	if !(p.sizeSquares > p.squares*minSizeShare) {
		d.measureSizes()
	}
	_, epsilon := d.matrix.errorScales()
	unit := epsilon * p.maxErrorScale
	return unit * math.Sqrt(p.sizeSquares), unit * math.Sqrt(p.sizeSquares+p.squares), worstCaseRoundings * unit * p.sizeSum
}

// tooNoisy reports that the alphas are too large for the matrix's precision.
func (d *dual) tooNoisy() bool {
	current, _, _ := d.noise()
	return !(current < maxFloat32Noise*d.Tolerance)
}

// rebuild makes a new matrix, in float32 unless that is ruled out.
func (d *dual) rebuild(double bool) error {
	p := &d.precision
	// On dense rows the linear kernel goes through w, where float32 would save little.
	p.double = double || d.Tolerance < minFloat32Tolerance || p.form.Family == gram.Linear && !d.layout.sparse || p.form.Family == gram.Custom
	var fits bool
	if !p.double {
		d.matrix, fits = d.newKernelMatrix(false)
		d.measureSizes()
		p.double = !fits || d.tooNoisy()
	}
	if p.double {
		if d.matrix, fits = d.newKernelMatrix(true); !fits {
			return ErrOverflow
		}
	}
	d.addedSinceBuild, d.addedAtCheck = 0, 0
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
	d.measureSizes()
	d.apply(d.support())
	p.baseSquares = p.squares
}

// needsRebuild reports that so many rows have come since the matrix was built that a
// new one, which suits them, might be cheaper or more exact.
func (d *dual) needsRebuild() bool {
	if d.matrix == nil || d.addedSinceBuild <= d.addedAtCheck+len(d.slots)/relayoutDivisor {
		return false
	}
	d.addedAtCheck = d.addedSinceBuild
	layout, centre := d.matrix.worn()
	return layout || d.addedSinceBuild > recentreWindows*len(d.slots) && (d.precision.double || centre)
}

// raisePrecision makes v more exact, if it can.
func (d *dual) raisePrecision(stuck bool) (raised bool, err error) {
	p := &d.precision
	// Many changes leave more rounding behind than one computation does.
	if !stuck && p.squares > minRefreshGain*p.baseSquares && p.refreshes < maxRefreshes {
		p.refreshes++
		d.recompute()
		return true, nil
	}
	if !p.double {
		return true, d.rebuild(true)
	}
	return false, nil
}
