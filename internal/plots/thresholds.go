package plots

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// Threshold is what comes of predicting a class from a probability on. An unknown figure is NaN.
type Threshold struct {
	Threshold                          float64
	Precision, Recall, AlertRate, Cost float64
}

// Thresholds draws precision, recall, alerts and cost by threshold. The cost is drawn as a share of neverCost, that of no alerts at all.
func Thresholds(title, class string, points []Threshold, neverCost float64) (*Figure, error) {
	if len(points) == 0 || neverCost == 0 {
		return nil, errors.New("there are no thresholds to draw, as no row of columns.positive had a probability")
	}
	const top = 1.2
	series := []struct {
		name  string
		style draw.LineStyle
		of    func(Threshold) float64
	}{
		{"recall", draw.LineStyle{Color: Colour(0), Width: 2}, func(t Threshold) float64 { return t.Recall }},
		{"precision", draw.LineStyle{Color: Colour(1), Width: 2}, func(t Threshold) float64 { return t.Precision }},
		{"cost, against no alerts", draw.LineStyle{Color: Colour(2), Width: 2}, func(t Threshold) float64 { return t.Cost / neverCost }},
		{"rows with an alert", draw.LineStyle{Color: quiet, Width: 1, Dashes: dashes}, func(t Threshold) float64 { return t.AlertRate }},
	}
	p := newPlot("threshold on the probability", "")
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, thresholdTicks()
	p.Y.Tick.Marker = roundTicks(func(v float64) string { return tickLabel(v) + "%" })
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: rule, Width: 0.6}})
	cheapest := points[0]
	for _, t := range points {
		if t.Cost < cheapest.Cost {
			cheapest = t
		}
	}
	f := &Figure{
		title: title, plot: p, width: 648, height: 360,
		captions: []string{fmt.Sprintf("Alerts for the class %s. The cost is least at about %.2g.", class, cheapest.Threshold)},
	}
	for _, s := range series {
		line := &plotter.Line{LineStyle: s.style}
		for _, t := range points {
			if v := s.of(t); !math.IsNaN(v) {
				line.XYs = append(line.XYs, plotter.XY{X: t.Threshold, Y: 100 * v})
			}
		}
		if len(line.XYs) > 0 {
			p.Add(line)
			f.key = append(f.key, keyEntry{s.name, line})
		}
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = points[0].Threshold, 1, 0, 100*top
	return f, nil
}

func thresholdTicks() (ticks plot.ConstantTicks) {
	for _, v := range []float64{0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1} {
		ticks = append(ticks, plot.Tick{Value: v, Label: fmt.Sprint(v)})
	}
	return ticks
}
