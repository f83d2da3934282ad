// Package plots draws models, and accuracy over time, as PNG or SVG.
//
// A [Slice] is the geometry of a model's picture with no drawing in it, so that
// the live page shows what the files show.
package plots

import (
	"cmp"
	"image/color"
	"iter"
	"math"
	"slices"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// leastVectors are drawn however much the rows are thinned.
const leastVectors = 200

// Slice is what a model decides on a plane through its features.
type Slice struct {
	Task    solver.Task
	Caption string // says how the plane was chosen
	X, Y    Axis   // Y has no label if the model has one feature
	Classes []Class
	Patches []Patch // the largest first
	Vectors []Dot   // support vectors
	Data    []Dot
	Usable  int // rows of data that Data was sampled from
	Outside int // dots too far out to draw
}

// Axis is one side of a Slice.
type Axis struct {
	Label string  `json:"label"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
}

// Class is one class's part of a Slice. For a detector or a regression, it is that of a range of values.
type Class struct {
	Name     string
	Colour   color.NRGBA
	Unfilled bool   // only its core is, as its area is just the side of a curve
	Area     []Ring // where it is predicted; the outline is the boundary
	Core     []Ring // where it beats every other class by 1 or more; the outline is its margin
}

// Dot is a row, projected onto a Slice.
type Dot struct {
	XY
	Class int // an index into Classes; −1 if the row has no label that the model knows
}

// View says what to put in a Slice.
type View struct {
	Features []string                     // the two to cut along; default: the principal components
	Data     iter.Seq2[model.Rows, error] // may be nil
	Dots     int                          // the most rows, and the most support vectors, to show
	Nodes    int                          // along each side of the grid on which the model is evaluated
}

// Bounds that keep the picture of a very large model quick and small.
const (
	mostCells    = 4 << 20 // feature values in the dots
	mostProducts = 2e10    // multiplications to evaluate the grid
	leastNodes   = 16
)

// Cut evaluates a model on a plane. Of a pool it takes the member of most weight.
func Cut(m *model.Model, view View) (*Slice, error) {
	m = m.Member("")
	summary := m.Summary()
	limit := min(view.Dots, mostCells/summary.Features)
	s := &Slice{Task: summary.Task}
	var data []example
	var err error
	if view.Data != nil {
		if data, s.Usable, err = sample(m, view.Data, limit); err != nil {
			return nil, err
		}
		// Thinned less than the rows, support vectors would seem to be most of the data.
		limit = min(limit, max(leastVectors, summary.SupportVectors*len(data)/s.Usable))
	}
	vectors, err := supportVectors(m, limit)
	if err != nil {
		return nil, err
	}
	pl, err := choosePlane(m, view.Features, data, vectors)
	if err != nil {
		return nil, err
	}
	s.Caption = pl.caption
	var ranges bands
	if s.Task != solver.Classify {
		ranges = newBands(summary, slices.Concat(data, vectors))
		ranges.sort(m, data)
		ranges.sort(m, vectors)
	}
	s.place(pl, data, vectors, len(summary.Classes)+len(ranges.names))

	affordable := math.Sqrt(mostProducts / float64(summary.Features) / float64(max(summary.SupportVectors, 1)))
	nodes := min(view.Nodes, max(int(affordable), leastNodes))
	switch g := (grid{x: s.X, y: s.Y, cols: nodes, rows: nodes}); {
	case s.Task == solver.Classify:
		s.trace(m, pl, g, summary.Classes)
	case s.isCurve(pl):
		s.traceCurve(m, pl, g)
	default:
		s.traceBands(m, pl, g, ranges)
	}
	if s.Task != solver.Regress && !slices.ContainsFunc(s.Classes, func(c Class) bool { return s.crosses(c.Area) }) {
		s.Caption += " No boundary is in view."
	}
	return s, nil
}

func choosePlane(m *model.Model, names []string, data, vectors []example) (plane, error) {
	features := m.Features()
	switch {
	case len(names) > 0:
		along, err := findFeatures(features, names)
		return featurePlane(features, along), err
	case len(features) <= 2:
		return featurePlane(features, []int{0, 1}[:len(features)]), nil
	case len(data) > 2:
		return componentPlane(features, featuresOf(data), "data"), nil
	case len(vectors) > 2:
		return componentPlane(features, featuresOf(vectors), "support vectors"), nil
	}
	// With no rows there are no components.
	if names = Strongest(m, nil); names != nil {
		return choosePlane(m, names, nil, nil)
	}
	return featurePlane(features, []int{0, 1}), nil
}

func (s *Slice) isCurve(pl plane) bool { return s.Task == solver.Regress && pl.y.label == "" }

// place projects the rows onto the plane, and sets the axes around them.
func (s *Slice) place(pl plane, data, vectors []example, classes int) {
	var xs, ys []float64
	project := func(examples []example) []Dot {
		dots := make([]Dot, len(examples))
		for i, e := range examples {
			dots[i] = Dot{pl.project(e.features), e.class}
			switch {
			case s.isCurve(pl) && !math.IsNaN(e.label):
				dots[i].Y, dots[i].Class = e.label, 0
			case s.isCurve(pl):
				dots[i].Y = math.NaN() // and so it is left out
				continue
			case pl.y.label == "":
				dots[i].Y = float64(e.class) // with one feature, each class gets a lane
			}
			xs, ys = append(xs, dots[i].X), append(ys, dots[i].Y)
		}
		return dots
	}
	s.Data, s.Vectors = project(data), project(vectors)

	// Support vectors hug the boundary, so without data the axes also take in the bulk of the window.
	bulk := 0.0
	if len(data) == 0 {
		bulk = 1.5
	}
	s.X, s.Y = span(pl.x, xs, bulk), span(pl.y, ys, bulk)
	if s.isCurve(pl) {
		s.Y = span(direction{label: "label"}, ys, 0)
	} else if pl.y.label == "" {
		s.Y = Axis{Min: -1.5, Max: float64(classes) + 0.5}
	}

	outside := func(d Dot) bool { return !s.holds(d.XY) }
	s.Data, s.Vectors = slices.DeleteFunc(s.Data, outside), slices.DeleteFunc(s.Vectors, outside)
	s.Outside = len(data) + len(vectors) - len(s.Data) - len(s.Vectors)
}

// span returns an axis that covers bulk deviations around the mean, and the
// values but for stray ones that would squeeze the rest into a corner.
func span(d direction, values []float64, bulk float64) Axis {
	low, high := d.mean-2*d.deviation, d.mean+2*d.deviation
	if n := len(values); n > 0 {
		slices.Sort(values)
		low, high = values[n/100], values[n-1-n/100]
		low, high = max(values[0], low-(high-low)/2), min(values[n-1], high+(high-low)/2)
	}
	if bulk > 0 && d.deviation > 0 {
		low, high = min(low, d.mean-bulk*d.deviation), max(high, d.mean+bulk*d.deviation)
	}
	pad := cmp.Or(0.05*(high-low), max(1, 1e-3*math.Abs(low)))
	return Axis{d.label, low - pad, high + pad}
}

// holds reports whether p is strictly inside the axes.
func (s *Slice) holds(p XY) bool {
	x, y := s.Fraction(p)
	const edge = 1e-9
	return x > edge && x < 1-edge && y > edge && y < 1-edge
}

// Fraction returns how far along each axis p lies, from 0 to 1.
func (s *Slice) Fraction(p XY) (x, y float64) {
	return (p.X - s.X.Min) / (s.X.Max - s.X.Min), (p.Y - s.Y.Min) / (s.Y.Max - s.Y.Min)
}

// crosses reports whether an outline does more than follow the axes.
func (s *Slice) crosses(rings []Ring) bool {
	return slices.ContainsFunc(rings, func(r Ring) bool { return slices.ContainsFunc(r, s.holds) })
}

// trace outlines each class's area and core.
func (s *Slice) trace(m *model.Model, pl plane, g grid, classes []string) {
	winners, leads := evaluate(m, pl, g, len(classes))
	s.Patches = g.patches(winners)
	area, core := make([]float64, len(leads)), make([]float64, len(leads))
	for k, name := range classes {
		class := Class{Name: name, Colour: Colour(k)}
		if slices.Contains(winners, k) {
			for i, lead := range leads {
				// A winner by a tied vote has a negative lead, and still owns the place.
				area[i], core[i] = math.Abs(lead), lead-1
				if winners[i] != k {
					area[i] = -max(area[i], math.SmallestNonzeroFloat64)
					core[i] = area[i] - 1
				}
			}
			class.Area, class.Core = g.outline(area), g.outline(core)
		}
		s.Classes = append(s.Classes, class)
	}
}

// evaluate returns the predicted class at each node, and its smallest decision
// value against another. Where the kernel overflows, no class wins.
func evaluate(m *model.Model, pl plane, g grid, classes int) (winners []int, leads []float64) {
	eachNode(m, pl, g, func(winner int, decisions []float64) {
		lead := leadOf(winner, classes, decisions)
		if math.IsNaN(lead) || math.IsInf(lead, 0) {
			winner, lead = -1, 0
		}
		winners, leads = append(winners, winner), append(leads, lead)
	})
	return winners, leads
}

// eachNode shows what a model decides at each node, row by row.
func eachNode(m *model.Model, pl plane, g grid, visit func(class int, decisions []float64)) {
	line := make(solver.Rows, g.cols)
	for col := range line {
		line[col] = make([]float64, len(pl.origin))
	}
	for row := range g.rows {
		for col := range line {
			pl.at(line[col], g.place(node{col, row}))
		}
		predicted, decisions := m.Decide(line)
		for col, class := range predicted {
			visit(class, decisions.RawRowView(col))
		}
	}
}

func leadOf(winner, classes int, decisions []float64) float64 {
	lead, pair := math.Inf(1), 0
	for a := range classes {
		for b := a + 1; b < classes; b++ {
			switch winner {
			case a:
				lead = min(lead, decisions[pair])
			case b:
				lead = min(lead, -decisions[pair])
			}
			pair++
		}
	}
	return lead
}
