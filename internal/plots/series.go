package plots

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hinge/hinge/solver"
)

// Point is how a model and its baselines were doing after some rows: their accuracies, their
// mean errors, or a detector's share of alerts beside that of the anomalies. An unknown figure is NaN.
type Point struct {
	Rows                    int
	Model, Constant, Repeat float64
	OneModel                *float64 // that of one model for all keys; nil without keys
}

// seriesWords name what a task's series shows. A figure that is a share is drawn in percent.
var seriesWords = [...]struct {
	axis, constant, unit string
	factor               float64
}{
	solver.Classify: {"recent accuracy", "commonest class", "%", 100},
	solver.Detect:   {"rows flagged", "labelled as anomalies", "%", 100},
	solver.Regress:  {"mean absolute error", "the mean label", "", 1},
}

// Series draws a task's figure over time beside its baselines.
func Series(task solver.Task, title string, points []Point) (*Figure, error) {
	words := seriesWords[task]
	series := []struct {
		name  string
		style draw.LineStyle
		of    func(Point) float64
	}{
		{"repeat last label", draw.LineStyle{Color: Colour(3), Width: 1}, func(p Point) float64 { return p.Repeat }},
		{words.constant, draw.LineStyle{Color: quiet, Width: 1, Dashes: dashes}, func(p Point) float64 { return p.Constant }},
		{"one model for all keys", draw.LineStyle{Color: Colour(1), Width: 1.4}, func(p Point) float64 { return *cmp.Or(p.OneModel, new(math.NaN())) }},
		{"model", draw.LineStyle{Color: Colour(0), Width: 2}, func(p Point) float64 { return p.Model }},
	}
	p := newPlot("rows", words.axis)
	p.Y.Tick.Marker = roundTicks(func(v float64) string { return tickLabel(v) + words.unit })
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: rule, Width: 0.6}})
	f := &Figure{
		title: title, captions: []string{"Each row is predicted before it is learned."},
		plot: p, width: 648, height: 360,
	}
	for _, s := range series {
		line := &plotter.Line{LineStyle: s.style}
		for _, point := range points {
			if v := s.of(point); !math.IsNaN(v) {
				line.XYs = append(line.XYs, plotter.XY{X: float64(point.Rows), Y: words.factor * v})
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
		return nil, errors.New("there is nothing to draw, as no row was tested")
	}
	if p.X.Min = 0; task == solver.Classify {
		p.Y.Min, p.Y.Max = max(0, 10*math.Floor(p.Y.Min/10-0.1)), 101
	} else {
		p.Y.Min, p.Y.Max = 0, cmp.Or(1.05*p.Y.Max, 1)
	}
	return f, nil
}
