package plots

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// Point is how well a model and its baselines were doing, as fractions, after
// some rows. An unknown figure is NaN.
type Point struct {
	Rows                       int
	Accuracy, Majority, Repeat float64
	OneModel                   *float64 // that of one model for all keys; nil without keys
}

// Accuracy draws a model's accuracy over time beside its baselines.
func Accuracy(title string, points []Point) (*Figure, error) {
	series := []struct {
		name  string
		style draw.LineStyle
		of    func(Point) float64
	}{
		{"repeat last label", draw.LineStyle{Color: Colour(3), Width: 1}, func(p Point) float64 { return p.Repeat }},
		{"commonest class", draw.LineStyle{Color: quiet, Width: 1, Dashes: dashes}, func(p Point) float64 { return p.Majority }},
		{"one model for all keys", draw.LineStyle{Color: Colour(1), Width: 1.4}, func(p Point) float64 { return *cmp.Or(p.OneModel, new(math.NaN())) }},
		{"model", draw.LineStyle{Color: Colour(0), Width: 2}, func(p Point) float64 { return p.Accuracy }},
	}
	p := newPlot("rows", "recent accuracy")
	p.Y.Tick.Marker = roundTicks(func(v float64) string { return tickLabel(v) + "%" })
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: rule, Width: 0.6}})
	f := &Figure{
		title: title, captions: []string{"Each row is predicted before it is learned."},
		plot: p, width: 648, height: 360,
	}
	for _, s := range series {
		line := &plotter.Line{LineStyle: s.style}
		for _, point := range points {
			if v := s.of(point); !math.IsNaN(v) {
				line.XYs = append(line.XYs, plotter.XY{X: float64(point.Rows), Y: 100 * v})
			}
		}
		switch len(line.XYs) {
		case 0:
			continue
		case 1: // a line through one point would not show
			p.Add(&plotter.Scatter{XYs: line.XYs, GlyphStyle: draw.GlyphStyle{Color: s.style.Color, Radius: 3, Shape: draw.CircleGlyph{}}})
		}
		p.Add(line)
		f.key = slices.Insert(f.key, 0, keyEntry{s.name, line})
	}
	if len(f.key) == 0 {
		return nil, errors.New("there is no accuracy to draw, as no row was tested")
	}
	p.X.Min, p.Y.Min, p.Y.Max = 0, max(0, 10*math.Floor(p.Y.Min/10-0.1)), 101
	return f, nil
}
