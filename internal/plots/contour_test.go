package plots

import (
	"math"
	"testing"
)

// area is what the rings enclose, less their holes.
func area(rings []Ring) float64 {
	twice := 0.0
	for _, ring := range rings {
		for i, p := range ring {
			q := ring[(i+1)%len(ring)]
			twice += p.X*q.Y - q.X*p.Y
		}
	}
	return twice / 2
}

func TestOutlineEnclosesTheArea(t *testing.T) {
	g := grid{x: Axis{Min: -2, Max: 2}, y: Axis{Min: -3, Max: 3}, cols: 101, rows: 120}
	for name, c := range map[string]struct {
		field func(x, y float64) float64
		rings int
		area  float64
	}{
		"nothing":     {func(_, _ float64) float64 { return -1 }, 0, 0},
		"everything":  {func(_, _ float64) float64 { return 1 }, 1, 24},
		"half plane":  {func(x, _ float64) float64 { return x - 1 }, 1, 6},
		"disc":        {func(x, y float64) float64 { return 1 - math.Hypot(x, y) }, 1, math.Pi},
		"hole":        {func(x, y float64) float64 { return math.Hypot(x, y) - 1 }, 2, 24 - math.Pi},
		"two stripes": {func(x, _ float64) float64 { return math.Abs(x) - 1.5 }, 2, 6},
		"saddle":      {func(x, y float64) float64 { return (x - 0.01) * y }, 1, 12},
	} {
		t.Run(name, func(t *testing.T) {
			var field []float64
			for row := range g.rows {
				for col := range g.cols {
					p := g.place(node{col, row})
					field = append(field, c.field(p.X, p.Y))
				}
			}
			rings := g.outline(field)
			if len(rings) != c.rings || math.Abs(area(rings)-c.area) > 0.01 {
				t.Errorf("%d rings enclose %.4f; want %d and %.4f", len(rings), area(rings), c.rings, c.area)
			}
		})
	}
}
