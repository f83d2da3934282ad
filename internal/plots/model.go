package plots

import (
	"fmt"
	"image/color"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

var (
	boundaryLine = draw.LineStyle{Color: ink, Width: 1.3}
	marginLine   = draw.LineStyle{Color: quiet, Width: 0.8, Dashes: dashes}
)

// Model draws a model's classes, boundary, margins and support vectors, over a
// sample of data unless that is nil. A model of more than two features is cut
// along the two that are named, or else along its principal components. Of a pool
// it draws the member of most weight.
func Model(m *model.Model, data iter.Seq2[model.Rows, error], features []string) (*Figure, error) {
	s, err := Cut(m, View{Features: features, Data: data, Dots: 2000, Nodes: 200})
	if err != nil {
		return nil, err
	}
	summary := m.Member("").Summary()
	p := newPlot(s.X.Label, s.Y.Label)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = s.X.Min, s.X.Max, s.Y.Min, s.Y.Max
	if s.Y.Label == "" {
		p.HideY()
	}
	drawn := sliceDrawing{s, dotRadius(len(s.Data) + len(s.Vectors))}
	p.Add(drawn)
	return &Figure{
		title: title(summary), captions: append(whichMember(m), s.Caption, counts(s, summary)),
		plot: p, key: drawn.key(), width: 576, height: 468,
	}, nil
}

// OfKey adds a caption that says whose model is drawn: a key's own, or else the shared one. The key may then be empty.
func (f *Figure) OfKey(key string, own bool) {
	caption := "The shared model, which answers for the keys that have none of their own."
	if own {
		caption = "The model of the key " + shorten(key) + "."
	} else if key != "" {
		caption = "The shared model, which answers for the key " + shorten(key) + "."
	}
	f.captions = slices.Insert(f.captions, 0, caption)
}

// whichMember returns the caption that says what part of a pool is drawn, or none.
func whichMember(m *model.Model) []string {
	for _, member := range m.Summary().Members {
		if m.Member(member.Name) == m.Member("") {
			return []string{fmt.Sprintf("One SVM of a pool: %s, the member of most weight (%.0f%%).", shorten(member.Name), 100*member.Weight)}
		}
	}
	return nil
}

// Method names a model's solver and kernel.
func Method(s model.Summary) string {
	return fmt.Sprintf("%s, %s kernel", resolve("solver", s.Solver).Name, resolve("kernel", s.Kernel).Name)
}

// resolve falls back on the choice as it was written, for a plugin that this binary lacks.
func resolve(kind string, choice model.Choice) plugin.Info {
	info, err := plugin.Resolve(kind, string(choice))
	if err != nil {
		return plugin.Info{Name: shorten(string(choice))}
	}
	return info
}

// title adds to the method the two settings that shape the picture most.
func title(s model.Summary) string {
	parts := []string{Method(s)}
	if s.Gamma > 0 && resolve("kernel", s.Kernel).Name != "linear" {
		parts = append(parts, fmt.Sprintf("γ = %.3g", s.Gamma))
	}
	for _, option := range resolve("solver", s.Solver).Options {
		switch {
		case s.Task == solver.Detect:
			if option.Name == "nu" {
				parts = append(parts, "ν = "+option.Value)
			}
		case option.Name == "c" && option.Value == ".inf":
			parts = append(parts, "hard margin")
		case option.Name == "c":
			parts = append(parts, "C = "+option.Value)
		}
	}
	return strings.Join(parts, ", ")
}

func counts(s *Slice, summary model.Summary) string {
	n := func(v int) string { return humanize.Comma(int64(v)) }
	line := "The model keeps no support vectors."
	if summary.SupportVectors > 0 {
		line = fmt.Sprintf("Support vectors: %s", n(summary.SupportVectors))
		if len(s.Vectors) < summary.SupportVectors {
			line += fmt.Sprintf(" (%s drawn)", n(len(s.Vectors)))
		}
		line += "."
	}
	if s.Usable > 0 {
		line += fmt.Sprintf(" Rows of data: %s", n(s.Usable))
		if len(s.Data) < s.Usable {
			line += fmt.Sprintf(" (%s drawn)", n(len(s.Data)))
		}
		line += "."
	}
	if s.Outside > 0 {
		line += fmt.Sprintf(" Points beyond the axes: %s.", n(s.Outside))
	}
	return line
}

// dotRadius shrinks dots as they crowd.
func dotRadius(dots int) vg.Length {
	return vg.Length(min(2.6, max(1.2, 50/math.Sqrt(float64(dots)))))
}

// sliceDrawing is a plot.Plotter.
type sliceDrawing struct {
	*Slice
	radius vg.Length
}

func (d sliceDrawing) colour(class int) color.NRGBA {
	if class < 0 {
		return Colour(class)
	}
	return d.Classes[class].Colour
}

func (d sliceDrawing) dot(class int) draw.GlyphStyle {
	return draw.GlyphStyle{Color: faded(d.colour(class), 0.85), Radius: d.radius, Shape: draw.CircleGlyph{}}
}

// circle takes a dark shade of its class, so that a crowd of them keeps its colour.
func (d sliceDrawing) circle(class int) draw.GlyphStyle {
	c := d.colour(class)
	c.R, c.G, c.B = c.R/3*2, c.G/3*2, c.B/3*2
	return draw.GlyphStyle{Color: c, Radius: 1.5*d.radius + 0.7, Shape: draw.RingGlyph{}}
}

func (d sliceDrawing) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	at := func(p XY) vg.Point { return vg.Point{X: x(p.X), Y: y(p.Y)} }

	for _, class := range d.Classes {
		if c.SetColor(faded(class.Colour, 0.11)); !class.Unfilled {
			fillRings(c, class.Area, at)
		}
		fillRings(c, class.Core, at)
	}
	for _, dots := range [][]Dot{d.Data, d.Vectors} {
		for _, dot := range dots {
			c.DrawGlyph(d.dot(dot.Class), at(dot.XY))
		}
	}
	for _, dot := range d.Vectors {
		c.DrawGlyph(d.circle(dot.Class), at(dot.XY))
	}
	for _, class := range d.Classes {
		strokeRings(c, marginLine, class.Core, at)
		strokeRings(c, boundaryLine, class.Area, at)
	}
}

func fillRings(c draw.Canvas, rings []Ring, at func(XY) vg.Point) {
	var path vg.Path
	for _, ring := range rings {
		path.Move(at(ring[0]))
		for _, p := range ring[1:] {
			path.Line(at(p))
		}
		path.Close()
	}
	if path != nil {
		c.Fill(path)
	}
}

// strokeRings leaves out the parts that only follow the axes.
func strokeRings(c draw.Canvas, style draw.LineStyle, rings []Ring, at func(XY) vg.Point) {
	const hair = 0.1
	inner := draw.Crop(c, hair, -hair, hair, -hair)
	for _, ring := range rings {
		line := make([]vg.Point, len(ring)+1)
		for i := range line {
			line[i] = at(ring[i%len(ring)])
		}
		c.StrokeLines(style, inner.ClipLinesXY(line)...)
	}
}

func (d sliceDrawing) key() []keyEntry {
	glyph := func(style draw.GlyphStyle) plot.Thumbnailer {
		style.Radius = 3.5
		return &plotter.Scatter{GlyphStyle: style}
	}
	var key []keyEntry
	for k, class := range d.Classes {
		key = append(key, keyEntry{shorten(class.Name), glyph(d.dot(k))})
	}
	const mostClasses = 30
	if len(key) > mostClasses {
		key = append(key[:mostClasses], keyEntry{fmt.Sprintf("and %d more", len(key)-mostClasses), &plotter.Scatter{}})
	}
	if slices.ContainsFunc(d.Data, func(dot Dot) bool { return dot.Class < 0 }) {
		key = append(key, keyEntry{"no known label", glyph(d.dot(-1))})
	}
	if len(d.Vectors) > 0 {
		key = append(key, keyEntry{"support vector", glyph(d.circle(-1))})
	}
	solid, dashed := d.Lines()
	if key = append(key, keyEntry{solid, &plotter.Line{LineStyle: boundaryLine}}); dashed != "" {
		key = append(key, keyEntry{dashed, &plotter.Line{LineStyle: marginLine}})
	}
	return key
}

// Lines names the outlines of the areas, and of the cores if there can be any.
func (s *Slice) Lines() (solid, dashed string) {
	switch {
	case s.Task == solver.Classify:
		return "boundary", "margins (score 1)"
	case s.Task == solver.Detect:
		return "threshold of alerts", "the SVM's boundary (score 0)"
	case s.Classes[0].Unfilled:
		return "prediction", "90% interval"
	}
	return "equal predictions", ""
}
