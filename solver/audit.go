package solver

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
)

// The gap is promised to twice the tolerance, so each v may be off by half of it.
// These limits on the typical error of v are shares of the tolerance. The worst
// row's error can be several times the typical one.
const (
	harmless  = 1.0 / 25 // no row is near its allowance
	reparable = 1.0 / 3  // above this, v must be computed anew
)

const auditedRows = 8

// trust says what to make of a gap that v shows to be within the tolerance.
type trust int

const (
	certain   trust = iota
	corrected       // v has been mended, and its gap is no longer small enough
	doubtful
)

// certify measures v's error on a few rows, each time a good part of β has changed.
// While that error is not harmless, it recomputes every v that could set the gap.
func (d *dual) certify() trust {
	p := &d.precision
	_, history, worst := d.noise()
	switch {
	case !(history < 2*hopeless*d.Tolerance):
		return doubtful
	case worst == 0 || worst+history < d.Tolerance/4:
		return certain
	case p.unaudited >= p.auditAfter || history >= 1.5*p.auditedNoise:
		p.found, p.unaudited, p.auditedNoise = d.audit(), 0, history
		// The smaller the error, the more may change before the next look.
		p.auditAfter = floats.Norm(d.beta, 1) / 4 * min(max(harmless*d.Tolerance/p.found, 1), 4)
	}
	switch {
	case p.found <= harmless*d.Tolerance:
		return certain
	case p.double || !(p.found <= reparable*d.Tolerance) || !d.mendMargin(max(20*p.found, 5*history)):
		return doubtful
	}
	if highest, lowest := d.extremes(); highest-lowest > d.Tolerance {
		return corrected
	}
	return certain
}

// mendMargin recomputes in float64 the v of each row that an error of this size
// could bring to either end of the gap. It declines if those are most of the rows.
func (d *dual) mendMargin(size float64) (mended bool) {
	highest, lowest := d.extremes()
	var near []int32
	for slot, f := range d.freedom {
		if v := d.v[slot]; v-riseBar[f&free] > highest-size || v+fallBar[f&free] < lowest+size || f == free {
			near = append(near, int32(slot))
		}
	}
	if len(near) > 1000+len(d.slots)/4 {
		return false
	}
	space := scratch.Get[doubleSpace]()
	defer scratch.Put(space)
	support := d.support()
	vectors := pick(d.rows, support.slots)
	codec := gram.NewCodec[float64](d.precision.form, vectors)
	space.records.Reset(codec, vectors, d.workers)
	space.panels.Reset(codec, pick(d.rows, near), d.workers)
	for j := range support.slots {
		support.slots[j] = int32(j)
	}
	sums := make([]float64, space.panels.Padded())
	gram.AddSum(sums, &space.panels, &space.records, support.slots, support.coef, d.workers)
	for k, slot := range near {
		d.v[slot] = d.y[slot] - d.ridge[slot]*d.beta[slot] + sums[k]
	}
	return true
}

type doubleSpace struct {
	records gram.Records[float64]
	panels  gram.Panels[float64]
}

// audit measures the typical error in v on a few support vectors: the
// roughest, and others drawn by their alphas, as errors gather where those are large.
func (d *dual) audit() float64 {
	p, support := &d.precision, d.support()
	vectors, reach := make([][]float64, len(support.slots)), make([]float64, len(support.slots))
	total := 0.0
	for j, slot := range support.slots {
		total += math.Abs(support.coef[j])
		vectors[j], reach[j] = d.rows[slot], total
	}
	p.audits++
	offset := rand.New(rand.NewPCG(p.audits, 0)).Float64()
	roughness, _ := d.matrix.roughness()
	audited := []int32{slices.MaxFunc(support.slots, func(a, b int32) int { return cmp.Compare(roughness[a], roughness[b]) })}
	for k := range auditedRows - 1 {
		j, _ := slices.BinarySearch(reach, total*(float64(k)+offset)/(auditedRows-1))
		audited = append(audited, support.slots[min(j, len(reach)-1)])
	}
	errs := d.matrix.exactSums(pick(d.rows, audited), vectors, support.coef, d.workers)
	for k, slot := range audited {
		errs[k] = math.Abs(d.y[slot] - d.ridge[slot]*d.beta[slot] + errs[k] - d.v[slot])
	}
	return max(floats.Norm(errs, 2)/math.Sqrt(auditedRows), slices.Max(errs)/2)
}
