package model

import (
	"math"

	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/sparse"
	"github.com/hinge/hinge/model/internal/codec"
)

// listDrift is to the elements of sparse lists what drift is to numbers. It has only those that the window has, or had when it was frozen.
type listDrift struct {
	ids      sparse.Table
	elements []watchedElement // by their numbers
	vacant   int              // of those: how many have come and gone again
}

type watchedElement struct {
	mean, deviation float64 // when it was frozen
	present         moments // of its values other than 0, about that mean
}

func (e *watchedElement) isVacant() bool {
	return e.present.count == 0 && e.mean == 0 && e.deviation == 0
}

// number gives an id an element, unless it has one.
func (d *listDrift) number(id int64) int {
	number := d.ids.Add(id)
	if number == len(d.elements) {
		d.elements, d.vacant = append(d.elements, watchedElement{}), d.vacant+1
	}
	return number
}

func newWatchedElement(e element, frozen Sample) watchedElement {
	watched := watchedElement{mean: frozen.Mean, deviation: frozen.Deviation}
	for _, v := range e.values {
		watched.present.add(v-frozen.Mean, 1)
	}
	return watched
}

type listDriftSpace struct {
	entries []float64
	numbers []int
	read    float64 // keeps the compiler from dropping reads
}

// count takes in an example that enters the window (sign +1) or leaves it (−1).
func (d *listDrift) count(s *schema, texts []string, sign float64) {
	if len(s.sparse) == 0 {
		return
	}
	space := scratch.Get[listDriftSpace]()
	defer scratch.Put(space)
	// Each kind of lookup has its own loop, so that the processor waits for their memory all at once.
	entries, numbers := space.entries[:0], space.numbers[:0]
	for id, v := range s.listEntries(texts) {
		entries = append(entries, float64(id), v)
	}
	d.ids.Fetch(entries)
	for k := 0; k < len(entries); k += 2 {
		numbers = append(numbers, d.number(int64(entries[k])))
	}
	for _, number := range numbers {
		space.read += d.elements[number].present.count
	}
	space.entries, space.numbers = entries, numbers
	for k, number := range numbers {
		e, v := &d.elements[number], entries[2*k+1]
		d.vacant -= oneIf(e.isVacant())
		if e.present.add(v-e.mean, sign); e.present.count == 0 {
			e.present = moments{} // without the rounding
		}
		d.vacant += oneIf(e.isVacant())
	}
	if 2*d.vacant > len(d.elements) {
		old := *d
		*d = listDrift{}
		for number, e := range old.elements {
			if !e.isVacant() {
				d.ids.Add(old.ids.IDs[number])
				d.elements = append(d.elements, e)
			}
		}
	}
}

// moments are those of the element in all of so many rows.
func (e *watchedElement) moments(rows int) moments {
	all := e.present
	all.add(-e.mean, float64(rows)-all.count)
	return all
}

func (d *listDrift) moved(rows int) bool {
	for i := range d.elements {
		if e := &d.elements[i]; e.moments(rows).movedFrom(e.mean, e.deviation) {
			return true
		}
	}
	return false
}

// movedUnscaled is the elements' part of drift.movedUnscaled. It also returns how much their summed variance has grown.
func (d *listDrift) movedUnscaled(rows int, noise float64) (moved bool, growth float64) {
	for i := range d.elements {
		e := &d.elements[i]
		shift, variance := e.moments(rows).spread()
		if 4*shift*shift > variance && math.Abs(shift) > max(e.deviation, math.Sqrt(variance))/2+noise+2*roundingOf(e.mean) {
			return true, 0
		}
		growth += variance - e.deviation*e.deviation
	}
	return false, growth
}

func (d *listDrift) code(c *codec.Coder) {
	for number := range c.Count(len(d.elements), 41) {
		var id int64
		if !c.Reading() {
			id = d.ids.IDs[number]
		}
		codec.Int(c, &id)
		if c.Reading() {
			d.number(id)
			if !c.Check(len(d.elements) == number+1, "index") {
				return
			}
		}
		e := &d.elements[number]
		codeFloats(c, &e.mean, &e.deviation, &e.present.count, &e.present.sum, &e.present.squares)
		d.vacant -= oneIf(c.Reading() && !e.isVacant())
	}
}
