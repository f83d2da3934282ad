package sparse

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/gram"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/compute/simd"
)

// Index is an inverted index: for each id, the points that have it. It gives the kernel values of any
// point with all of its own, and touches only the entries that they share. Only a Sliding changes one.
type Index struct {
	form   gram.Form
	head   Head
	ops    *simd.Ops[float64]
	points [][]float64

	ids      Table
	unused   int // of those: how many no point has any longer
	known    filter
	numbers  [][]int32 // of each point's ids; only a Sliding keeps them
	columns  []column  // by the ids' numbers
	postings []posting

	// Lines have a value for every point, for the vector path: the points' own terms, ones, the head, and the common ids.
	lines  []float64
	padded int
	centre []float64 // of the head; zeros but for a distance, whose terms would otherwise cancel
	work   int
}

// column says where an id's postings lie or, if to is below 0, which line it has.
type column struct{ from, to int }

type posting struct {
	point int32
	value float64
}

const ownLine, onesLine, headLines = 0, 1, 2

func (x *Index) line(number int) []float64 { return x.lines[number*x.padded:][:x.padded] }

// own is the term that a point brings to each product: its offset, or what turns that into minus half a squared distance.
func (x *Index) own(point []float64) float64 {
	if x.form.Family != gram.RBF {
		return point[x.head]
	}
	return -(gram.SquaredDistance(point[:x.head], x.centre) + squares(x.head.Entries(point))) / 2
}

// Work is a guess at the processor cycles that a row takes.
func (x *Index) Work() int { return x.work }

// Row returns the kernel's value at a point and each of the Index's, in the memory of dst. It is padded with zeros to whole lines.
func (x *Index) Row(dst, point []float64) []float64 {
	if dst = scratch.Zeroed(dst, x.padded); x.padded == 0 {
		return dst
	}
	own := x.own(point)
	switch f := &x.form; f.Family {
	case gram.RBF:
		scale := 2 * f.Gamma * math.Log2E
		x.addProducts(dst, point, scale, scale, scale*own)
		x.mendFar(dst, point, -scale*own)
		x.ops.Exp2(dst)
	case gram.Polynomial:
		x.addProducts(dst, point, f.Gamma, f.Gamma, f.Gamma*own+f.Coef0)
		x.ops.Power(dst, f.Degree)
	case gram.Sigmoid:
		scale := 2 * f.Gamma * math.Log2E
		x.addProducts(dst, point, scale, scale, scale*own+2*math.Log2E*f.Coef0)
		x.ops.Tanh(dst)
	default:
		x.addProducts(dst, point, 1, 1, own)
	}
	clear(dst[len(x.points):])
	return dst
}

// Sums returns the value of each sum over the vectors, at each point of the Index.
func (x *Index) Sums(vectors [][]float64, sums []gram.Terms, workers int) [][]float64 {
	parts := make([][]float64, workers) // of fixed shares, so that the sums round alike each time
	cores.Each(workers, workers, func(part int) {
		var row []float64
		parts[part] = make([]float64, len(sums)*x.padded)
		from, to, next := part*len(vectors)/workers, (part+1)*len(vectors)/workers, make([]int, len(sums))
		for s, sum := range sums {
			next[s], _ = slices.BinarySearch(sum.Vectors, from)
		}
		for vector := from; vector < to; vector++ {
			row = x.Row(row, vectors[vector])
			for s, j := range next {
				if sum := &sums[s]; j < len(sum.Vectors) && sum.Vectors[j] == vector {
					floats.AddScaled(parts[part][s*x.padded:][:x.padded], sum.Coef[j], row)
					next[s]++
				}
			}
		}
	})
	for _, part := range parts[1:] {
		floats.Add(parts[0], part)
	}
	totals := make([][]float64, len(sums))
	for s := range totals {
		totals[s] = parts[0][s*x.padded:][:len(x.points)]
	}
	return totals
}

// addProducts adds, for each of the Index's points, scale times its product with another, ownScale times its own term, and a constant.
func (x *Index) addProducts(dst, point []float64, scale, ownScale, constant float64) {
	lines := x.ops.Adder(dst)
	lines.Add(x.line(ownLine), ownScale)
	lines.Add(x.line(onesLine), constant)
	for f, centre := range x.centre {
		if v := point[f] - centre; v != 0 {
			lines.Add(x.line(headLines+f), scale*v)
		}
	}
	// Ids are looked up a few at a time, so that the processor waits for their memory all at once.
	var found [64]column
	var space [2 * len(found)]float64
	for some := range slices.Chunk(x.head.Entries(point), len(space)) {
		entries := x.known.pass(space[:], some)
		x.ids.Fetch(entries)
		for k := range len(entries) / 2 {
			found[k] = column{}
			if number := x.ids.Number(int64(entries[2*k])); number >= 0 {
				found[k] = x.columns[number]
			}
		}
		for k, c := range found[:len(entries)/2] {
			if v := scale * entries[2*k+1]; c.to < 0 {
				lines.Add(x.line(c.from), v)
			} else {
				scatter(dst, x.postings[c.from:c.to], v)
			}
		}
	}
	lines.Finish()
}

func scatter(dst []float64, postings []posting, v float64) {
	for _, p := range postings {
		dst[p.point] += v * p.value
	}
}

// A point whose own term is past farExponent would lose digits of its exponents. Below vanishing, none of them matter.
const farExponent, vanishing = 1 << 10, -64

// mendFar recomputes the exponents of such a point from differences.
func (x *Index) mendFar(exponents, point []float64, size float64) {
	if size < farExponent {
		return
	}
	for i, z := range x.points {
		if !(exponents[i] < vanishing-size*0x1p-30) {
			exponents[i] = -x.form.Gamma * math.Log2E * x.head.SquaredDistance(point, z)
		}
	}
}
