package sparse

import (
	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// commonShare: an id that one point in so many has is quicker as a line.
const commonShare = 8

// NewIndex keeps the points.
func NewIndex(form gram.Form, head Head, points [][]float64) *Index {
	x := newEmptyIndex(form, head)
	x.points, x.numbers = points, make([][]int32, len(points))
	x.build()
	x.numbers = nil
	return x
}

func newEmptyIndex(form gram.Form, head Head) *Index {
	return &Index{form: form, head: head, ops: simd.For[float64]()}
}

// build indexes the points as they now are.
func (x *Index) build() {
	x.padded, x.centre = x.ops.Padded(len(x.points)), scratch.Zeroed(x.centre, int(x.head))
	for i := 0; x.form.Family == gram.RBF && i < len(x.points); i++ {
		floats.AddScaled(x.centre, 1/float64(len(x.points)), x.points[i][:x.head])
	}
	x.number()
	x.known.reset(x.ids.IDs)
	x.columns = scratch.Zeroed(x.columns, len(x.ids.IDs))
	for _, numbers := range x.numbers {
		for _, number := range numbers {
			x.columns[number].to++
		}
	}
	x.layOut()
	x.fill()
}

// number looks up the ids of each point that has no numbers. If those are all, or a third of the ids are out of use, it begins anew.
func (x *Index) number() {
	if 3*x.unused > len(x.ids.IDs) {
		clear(x.numbers)
	}
	lacking, anew := 0, true
	for i, point := range x.points {
		if x.numbers[i] == nil {
			lacking += len(x.head.Entries(point)) / 2
		} else {
			anew = false
		}
	}
	if anew {
		x.ids.reset(lacking)
	}
	space := make([]int32, lacking)
	for i, point := range x.points {
		if entries := x.head.Entries(point); x.numbers[i] == nil {
			x.numbers[i], space = space[:len(entries)/2], space[len(entries)/2:]
			x.ids.Fetch(entries)
			for k := range x.numbers[i] {
				x.numbers[i][k] = int32(x.ids.Add(int64(entries[2*k])))
			}
		}
	}
}

// layOut gives each column, whose to is its number of entries, its place, as yet empty.
func (x *Index) layOut() {
	lines, postings, shared := headLines+int(x.head), 0, 0
	x.unused = 0
	for i, c := range x.columns {
		x.unused += 1 - min(c.to, 1)
		if shared += c.to * min(c.to, x.padded/commonShare); c.to*commonShare > x.padded {
			x.columns[i], lines = column{lines, -1}, lines+1
		} else {
			x.columns[i], postings = column{postings, postings}, postings+c.to
		}
	}
	x.lines, x.postings = scratch.Zeroed(x.lines, lines*x.padded), scratch.Resized(x.postings, postings)
	const perPosting, perLookup, perValue = 3, 20, 5
	x.work = (perPosting*shared+perLookup*postings)/max(len(x.points), 1) + x.padded*(perValue+int(x.head)/2)
}

func (x *Index) fill() {
	for i, point := range x.points {
		x.line(ownLine)[i], x.line(onesLine)[i] = x.own(point), 1
		for f, centre := range x.centre {
			x.line(headLines + f)[i] = point[f] - centre
		}
		entries := x.head.Entries(point)
		for k, number := range x.numbers[i] {
			if c := &x.columns[number]; c.to < 0 {
				x.line(c.from)[i] = entries[2*k+1]
			} else {
				x.postings[c.to] = posting{int32(i), entries[2*k+1]}
				c.to++
			}
		}
	}
}
