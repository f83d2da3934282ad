package main

import (
	"image/color"
	"os"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// drawChart draws, for each measure, how many times faster than oneDAL hinge is on each workload.
func drawChart(path string, contests []contest) {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plotter.DefaultFont = plot.DefaultFont
	canvas := vgsvg.New(640, 190)
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	tiles := draw.Tiles{Rows: 1, Cols: measures, PadX: 14, PadTop: 8, PadBottom: 8, PadLeft: 8, PadRight: 8}
	for measure := range measures {
		var (
			ratios plotter.Values
			marks  plotter.XYLabels
			names  []string
		)
		for i := range contests {
			c := contests[len(contests)-1-i] // the first goes on top
			ratio := c.onedal[measure].over(c.hinge[measure]).median()
			ratios, names = append(ratios, ratio), append(names, c.name)
			marks.XYs, marks.Labels = append(marks.XYs, plotter.XY{X: ratio, Y: float64(i)}), append(marks.Labels, digits(ratio)+"×")
		}
		bars, labels := must(plotter.NewBarChart(ratios, 14)), must(plotter.NewLabels(marks))
		bars.Horizontal, bars.Color, bars.LineStyle.Width = true, color.RGBA{R: 37, G: 99, B: 235, A: 255}, 0
		labels.Offset = vg.Point{X: 3, Y: -3}
		p := plot.New()
		p.Title.Text, p.X.Label.Text = measureNames[measure], "times as fast as oneDAL"
		p.Title.Padding, p.X.Label.TextStyle.Font.Size = 6, 9
		p.Add(bars, labels)
		p.NominalY(names...)
		p.X.Min, p.X.Max = 0, p.X.Max*1.1
		p.Draw(tiles.At(whole, measure, 0))
	}
	file := must(os.Create(path))
	must(canvas.WriteTo(file))
	check(file.Close())
}
