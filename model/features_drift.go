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

	lists   listDrift
	entered int   // rows, since it was frozen
	outside []int // with compressions, for each number: how many more rows lie outside its range than at first
}

// moments are the sums of a number's distances from some origin.
type moments struct{ count, sum, squares float64 }

func (m *moments) add(distance, sign float64) {
	m.count, m.sum, m.squares = m.count+sign, m.sum+sign*distance, m.squares+sign*distance*distance
}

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
	d.entered += oneIf(sign > 0)
	if t.isSparse() && t.lists.compressions == nil {
		d.lists.count(t.schema, e.texts, sign)
	}
	if t.compressions != nil {
		d.countCompressed(t, e.numbers, sign)
	} else {
		d.countNumbers(t, e.numbers, sign)
	}
	for i, text := range e.texts[:t.categories] {
		if v := &t.vocabularies[i]; text != "" && !v.idLike {
			if _, known := v.index[text]; !known {
				d.unseen[i] += int(sign)
			}
		}
	}
}

func (d *drift) countNumbers(t *transform, numbers []float64, sign float64) {
	all, means := d.moments[:len(numbers)], t.means[:len(numbers)]
	for j, v := range numbers {
		v -= means[j]
		if !math.IsNaN(v) {
			all[j].add(v, sign)
		}
	}
}

// countCompressed sums the compressed values, among which a wild one is no larger than the rest.
func (d *drift) countCompressed(t *transform, numbers []float64, sign float64) {
	for j, v := range numbers {
		if math.IsNaN(v) {
			continue
		}
		c := &t.compressions[j]
		clamped := c.clamp(v)
		d.moments[j].add(c.bend(clamped)-c.mean, sign)
		if clamped != v {
			d.outside[j] += int(sign)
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
	// Clamping hides how far a number has gone, so its range is renewed once outsideShare of
	// the rows have left it, or newValueShare if it was constant. A few strays never count.
	outsideShare, strayRows = 0.15, 2
	// Clamped values do no harm while they wait, so compressions last until settledShare of the window is new.
	// Among many features one is nearly always on the move, and each freeze costs the solvers their warm start.
	settledShare = 0.25
)

// moved says whether a mean has moved half a deviation, a spread has halved or
// doubled, or unseen categories have reached 1% of the rows.
func (d *drift) moved(t *transform, rows int) bool {
	settled := float64(d.entered) >= settledShare*float64(rows)
	if !settled && (t.compressions != nil || t.lists.compressions != nil) {
		return false
	}
	if settled && (len(t.worded) > 0 || t.lists.compressions != nil) { // among so many features, some have surely moved
		return true
	}
	for i, unseen := range d.unseen {
		if float64(unseen) >= (newValueShare+shutOutAllowance*t.vocabularies[i].unseen)*float64(rows) {
			return true
		}
	}
	if t.compressions != nil {
		return d.movedCompressed(t, rows)
	}
	if t.identity {
		return d.movedUnscaled(t, rows)
	}
	for j, m := range d.moments {
		if m.movedFrom(t.means[j], t.deviations[j]) {
			return true
		}
	}
	return !t.lists.unchanged() && d.lists.moved(rows)
}

func (m moments) movedFrom(mean, deviation float64) bool {
	shift, variance := m.spread()
	now, noise := math.Sqrt(variance), 2*roundingOf(mean)
	return m.count > 0 && (math.Abs(shift) > deviation/2+noise || now > 2*deviation+noise || now < deviation/2)
}

func (d *drift) movedCompressed(t *transform, rows int) bool {
	for j, c := range t.compressions {
		share := newValueShare
		if c.deviation > 0 {
			share = outsideShare
			if d.moments[j].movedFrom(c.mean, c.deviation) {
				return true
			}
		}
		if float64(d.outside[j]) > strayRows+share*float64(rows) {
			return true
		}
	}
	return false
}

// movedUnscaled is the test when nothing is scaled. Then only gamma and the
// means that fill gaps can go stale, and the spread of a single feature, which
// in sparse data doubles all the time, does not matter.
func (d *drift) movedUnscaled(t *transform, rows int) bool {
	total, noise := t.variance, unscaledNoise*math.Sqrt(t.variance)
	for j, m := range d.moments {
		shift, variance := m.spread()
		was := t.deviations[j]
		if math.Abs(shift) > max(was, math.Sqrt(variance))/2+noise+2*roundingOf(t.means[j]) {
			return true
		}
		total += variance - was*was
	}
	moved, growth := d.lists.movedUnscaled(rows, noise)
	return moved || total+growth > 4*t.variance || total+growth < t.variance/4
}
