package solver

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// The gap is promised to twice the tolerance, so each v may be off by half of it.
// These limits on the error of v are fractions of the tolerance.
const (
	// negligibleError is a typical error that needs no correction: the worst
	// row's, which can be several times as large, is still well under a half.
	negligibleError = 1.0 / 25
	// maxRepairableError is the typical error above which all of v is recomputed,
	// because rows away from the margin may be off by more than a half too.
	maxRepairableError = 1.0 / 3
	// maxUnauditedError spares the audit when even the worst-case estimate is half of what is allowed.
	maxUnauditedError = 1.0 / 4
	// maxAuditableNoise is the accumulated estimate above which v is recomputed
	// with no audit. Recomputing brings it back towards maxFloat32Noise.
	maxAuditableNoise = 2 * maxFloat32Noise
)

// An audit costs a float64 pass over the support vectors for each row that it
// checks, so it takes few rows, and runs only when its last result may be out of date.
const (
	auditedRows = 8
	// auditNoiseGrowth is the growth of the estimated error that calls for a new audit.
	auditNoiseGrowth = 1.5
	// So does a change in β of Σ|β|/maxAuditsPerTurnover, or up to all of Σ|β| if the last error was small.
	maxAuditsPerTurnover = 4
	// worstToTypical limits how far one large error in so small a sample is averaged away.
	worstToTypical = 2
)

const (
	// The rows to recompute are those within the larger of these multiples, of the measured
	// and of the estimated error, of an end of the gap. Both errors are typical ones, not bounds.
	measuredErrorFactor, estimatedErrorFactor = 20, 5
	// Recomputing near the margin is repeated at every Solve, so it is given up past
	// nearMarginRows rows and one in nearMarginDivisor of the window.
	nearMarginRows, nearMarginDivisor = 1000, 4
)

// verdict says whether a gap that v shows to be within the tolerance really is.
type verdict int

const (
	gapVerified   verdict = iota
	gapReopened           // v has been corrected, and its gap is no longer small enough
	gapUnverified         // v is too inexact to tell
)

// verifyGap measures v's error on a few rows, each time a good part of β has changed.
// Unless that error is negligible, it recomputes every v that could set the gap.
func (d *dual) verifyGap() verdict {
	p := &d.precision
	_, accumulated, worst := d.noise()
	switch {
	case !(accumulated < maxAuditableNoise*d.Tolerance):
		return gapUnverified
	case worst == 0 || worst+accumulated < maxUnauditedError*d.Tolerance:
		return gapVerified
	case p.unaudited >= p.auditAfter || accumulated >= auditNoiseGrowth*p.auditedNoise:
		p.measuredError, p.unaudited, p.auditedNoise = d.audit(), 0, accumulated
		// The smaller the error, the more may change before the next audit.
		intervals := min(max(negligibleError*d.Tolerance/p.measuredError, 1), maxAuditsPerTurnover)
		p.auditAfter = d.alphaSum / maxAuditsPerTurnover * intervals
	}
	switch {
	case p.measuredError <= negligibleError*d.Tolerance:
		return gapVerified
	case p.double || !(p.measuredError <= maxRepairableError*d.Tolerance):
		return gapUnverified
	}
	if !d.recomputeNearMargin(max(measuredErrorFactor*p.measuredError, estimatedErrorFactor*accumulated)) {
		return gapUnverified
	}
	if highest, lowest := d.extremes(); highest-lowest > d.Tolerance {
		return gapReopened
	}
	return gapVerified
}

// recomputeNearMargin recomputes in float64 the v of each row that an error of this size
// could bring to either end of the gap. It reports false if there are too many.
func (d *dual) recomputeNearMargin(maxError float64) (ok bool) {
	highest, lowest := d.extremes()
	var near []int32
	for slot, f := range d.freedom {
		if v := d.v[slot]; v-risePenalty[f&free] > highest-maxError || v+fallPenalty[f&free] < lowest+maxError || f == free {
			near = append(near, int32(slot))
		}
	}
	if len(near) > nearMarginRows+len(d.slots)/nearMarginDivisor {
		return false
	}
	support := d.support()
	sums := d.matrix.closeSums(d, pick(d.rows, near), pick(d.rows, support.slots), support.coef)
	for k, slot := range near {
		d.v[slot] = d.y[slot] - d.ridge[slot]*d.beta[slot] + sums[k]
	}
	return true
}

type auditSpace struct {
	vectors    Rows
	cumulative []float64
}

// audit measures the typical error in v on a few support vectors: the one with the largest
// error scale, and others drawn in proportion to their alphas, as errors grow with those.
func (d *dual) audit() float64 {
	p, support := &d.precision, d.support()
	space := scratch.Get[auditSpace]()
	defer scratch.Put(space)
	space.vectors, space.cumulative = scratch.Resized(space.vectors, len(support.slots)), scratch.Resized(space.cumulative, len(support.slots))
	vectors, cumulative := space.vectors, space.cumulative
	defer clear(vectors)
	total := 0.0
	for j, slot := range support.slots {
		total += math.Abs(support.coef[j])
		vectors[j], cumulative[j] = d.rows[slot], total
	}
	p.audits++
	offset := rand.New(rand.NewPCG(p.audits, 0)).Float64()
	errorScales, _ := d.matrix.errorScales()
	audited := []int32{slices.MaxFunc(support.slots, func(a, b int32) int { return cmp.Compare(errorScales[a], errorScales[b]) })}
	for k := range auditedRows - 1 {
		j, _ := slices.BinarySearch(cumulative, total*(float64(k)+offset)/(auditedRows-1))
		audited = append(audited, support.slots[min(j, len(cumulative)-1)])
	}
	errs := d.matrix.exactSums(pick(d.rows, audited), vectors, support.coef, d.workers)
	for k, slot := range audited {
		errs[k] = math.Abs(d.y[slot] - d.ridge[slot]*d.beta[slot] + errs[k] - d.v[slot])
	}
	return max(floats.Norm(errs, 2)/math.Sqrt(auditedRows), slices.Max(errs)/worstToTypical)
}
