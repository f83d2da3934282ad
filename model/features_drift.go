package model

import "math"

// drift follows how far the window has moved from the one that a transform was
// frozen on, at a cost that depends on the rows that come and go alone.
//
// Its sums are taken about the frozen means. A value large enough to swamp
// them ends the freeze, and they start again from the rows themselves.
type drift struct {
	frozenRows int
	moments    []moments // for each number
	unseen     []int     // for each text: rows whose value is outside the vocabulary
}

// moments are the sums of a number's distances from some origin.
type moments struct{ count, sum, squares float64 }

// spread returns the mean's distance from the origin, and the variance.
func (m moments) spread() (shift, variance float64) {
	if m.count == 0 {
		return 0, 0
	}
	shift = m.sum / m.count
	return shift, max(m.squares/m.count-shift*shift, 0)
}

// count takes in an example that enters the window (sign +1) or leaves it (−1).
func (d *drift) count(t *transform, e *example, sign float64) {
	all, means := d.moments[:len(e.numbers)], t.means[:len(e.numbers)]
	for j, v := range e.numbers {
		v -= means[j]
		if !math.IsNaN(v) {
			m := &all[j]
			m.count, m.sum, m.squares = m.count+sign, m.sum+sign*v, m.squares+sign*v*v
		}
	}
	for i, text := range e.texts {
		if v := &t.vocabularies[i]; text != "" && !v.idLike {
			if _, known := v.index[text]; !known {
				d.unseen[i] += int(sign)
			}
		}
	}
}

// outgrown says whether the window has doubled, so that it knows its features better.
func (d *drift) outgrown(rows int) bool { return rows >= 2*d.frozenRows }

const (
	// newValueShare of the rows must have values outside a vocabulary before it is renewed.
	newValueShare = 0.01
	// Values that a limit shut out are not news, nor is some churn among them.
	shutOutAllowance = 1.25
	// unscaledNoise is the shift, as a share of the total deviation, that rounding may leave in the sums.
	unscaledNoise = 1e-9
)

// moved says whether a mean has moved half a deviation, a spread has halved or
// doubled, or unseen categories have reached 1% of the rows.
func (d *drift) moved(t *transform, rows int) bool {
	for i, unseen := range d.unseen {
		if float64(unseen) >= (newValueShare+shutOutAllowance*t.vocabularies[i].unseen)*float64(rows) {
			return true
		}
	}
	if t.identity {
		return d.movedUnscaled(t)
	}
	for j, m := range d.moments {
		shift, variance := m.spread()
		was, now, noise := t.deviations[j], math.Sqrt(variance), 2*roundingOf(t.means[j])
		if m.count > 0 && (math.Abs(shift) > was/2+noise || now > 2*was+noise || now < was/2) {
			return true
		}
	}
	return false
}

// movedUnscaled is the test when nothing is scaled. Then only gamma and the
// means that fill gaps can go stale, and the spread of a single feature, which
// in sparse data doubles all the time, does not matter.
func (d *drift) movedUnscaled(t *transform) bool {
	total, noise := t.variance, unscaledNoise*math.Sqrt(t.variance)
	for j, m := range d.moments {
		shift, variance := m.spread()
		was := t.deviations[j]
		if math.Abs(shift) > max(was, math.Sqrt(variance))/2+noise+2*roundingOf(t.means[j]) {
			return true
		}
		total += variance - was*was
	}
	return total > 4*t.variance || total < t.variance/4
}
