package plots

import (
	"image/color"
	"math"
	"slices"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// bands cut the one value of a detector or a regression into ranges, which a Slice shows as it would classes.
type bands struct {
	edges   []float64 // rising; one fewer than the names
	names   []string
	colours []color.NRGBA
}

// rampColours rise from cool to warm.
var rampColours = []color.NRGBA{
	{0x2b, 0x55, 0xc4, 0xff}, {0x1f, 0xad, 0xc4, 0xff}, {0x22, 0xa3, 0x6c, 0xff}, {0xb8, 0x9b, 0x14, 0xff}, {0xee, 0x7a, 0x22, 0xff}, {0xdc, 0x44, 0x5a, 0xff},
}

// newBands gives a regression round edges among the labels of the rows that are drawn.
func newBands(s model.Summary, rows []example) bands {
	if s.Task == solver.Detect {
		return bands{[]float64{min(s.Threshold, 1)}, []string{"normal", "alert"}, []color.NRGBA{rampColours[0], rampColours[len(rampColours)-1]}}
	}
	b, labels := bands{}, knownLabels(rows)
	if n := len(labels); n > 0 && labels[n/20] < labels[n-1-n/20] {
		ticks := roundTicks(tickLabel)(labels[n/20], labels[n-1-n/20])
		for i := 0; i < len(ticks); i += 1 + len(ticks)/len(rampColours) {
			b.edges = append(b.edges, ticks[i].Value)
		}
	}
	for i := range len(b.edges) + 1 {
		b.names, b.colours = append(b.names, b.name(i)), append(b.colours, rampColours[i*(len(rampColours)-1)/max(len(b.edges), 1)])
	}
	return b
}

func knownLabels(rows []example) (sorted []float64) {
	for _, e := range rows {
		if !math.IsNaN(e.label) {
			sorted = append(sorted, e.label)
		}
	}
	slices.Sort(sorted)
	return sorted
}

func (b bands) name(band int) string {
	switch {
	case len(b.edges) == 0:
		return "any value"
	case band == 0:
		return "below " + tickLabel(b.edges[0])
	case band == len(b.edges):
		return "above " + tickLabel(b.edges[band-1])
	}
	return tickLabel(b.edges[band-1]) + " to " + tickLabel(b.edges[band])
}

// of returns a value's band, or −1 for NaN.
func (b bands) of(value float64) int {
	if math.IsNaN(value) {
		return -1
	}
	band, _ := slices.BinarySearch(b.edges, value)
	return band
}

// sort gives the rows of a regression the bands of their labels, and those of a detector the bands of their scores.
func (b bands) sort(m *model.Model, rows []example) {
	if m.Summary().Task == solver.Regress {
		for i := range rows {
			rows[i].class = b.of(rows[i].label)
		}
	} else if len(rows) > 0 {
		_, scores := m.Decide(solver.Rows(featuresOf(rows)))
		for i := range rows {
			rows[i].class = b.of(scores.At(i, 0))
		}
	}
}

// traceBands outlines where the model's value is in each band. A detector's core is the inside of its boundary.
func (s *Slice) traceBands(m *model.Model, pl plane, g grid, b bands) {
	var values []float64
	var winners []int
	eachNode(m, pl, g, func(_ int, decisions []float64) {
		values, winners = append(values, decisions[0]), append(winners, b.of(decisions[0]))
	})
	s.Patches = g.patches(winners)
	limits := slices.Concat([]float64{-math.MaxFloat32}, b.edges, []float64{math.MaxFloat32})
	outline := func(from, to float64) []Ring {
		field := make([]float64, len(values))
		for i, v := range values {
			if field[i] = min(v-from, to-v); math.IsNaN(field[i]) {
				field[i] = -1
			}
		}
		return g.outline(field)
	}
	for k, name := range b.names {
		s.Classes = append(s.Classes, Class{Name: name, Colour: b.colours[k], Area: outline(limits[k], limits[k+1])})
	}
	if s.Task == solver.Detect {
		s.Classes[0].Core = outline(limits[0], 0)
	}
}

// traceCurve draws a regression on one feature, whose other axis is the label: the area below its prediction, and its interval.
func (s *Slice) traceCurve(m *model.Model, pl plane, g grid) {
	var below, interval []float64
	summary := m.Summary()
	eachNode(m, pl, g, func(_ int, decisions []float64) {
		miss := g.place(node{row: len(below) / g.cols}).Y - decisions[0]
		below, interval = append(below, -miss), append(interval, min(miss-summary.Low, summary.High-miss))
	})
	s.Classes = []Class{{Name: "label", Colour: rampColours[0], Area: g.outline(below), Core: g.outline(interval), Unfilled: true}}
}
