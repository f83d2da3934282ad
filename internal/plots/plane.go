package plots

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model"
)

// plane is a flat cut through a model's features, which are in the user's units.
type plane struct {
	origin  []float64 // the features at (0, 0)
	x, y    direction
	caption string
}

// direction is one axis of a plane.
type direction struct {
	label string
	step  []float64 // what a unit along the axis adds to the features
	gauge []float64 // a row's place on the axis is gauge·(row − origin)

	mean, deviation float64 // of the window along the axis, as far as they are known
}

// at sets row to the features at p.
func (pl plane) at(row []float64, p XY) {
	floats.AddScaledTo(row, pl.origin, p.X, pl.x.step)
	floats.AddScaled(row, p.Y, pl.y.step)
}

func (pl plane) project(row []float64) XY {
	var p XY
	for j, v := range row {
		p.X += pl.x.gauge[j] * (v - pl.origin[j])
		p.Y += pl.y.gauge[j] * (v - pl.origin[j])
	}
	return p
}

// featurePlane cuts along one or two features, and holds the rest at their means.
func featurePlane(features []model.Feature, along []int) plane {
	still := make([]float64, len(features))
	pl := plane{origin: means(features), y: direction{step: still, gauge: still}}
	for i, j := range along {
		f, unit := features[j], slices.Clone(still)
		unit[j], pl.origin[j] = 1, 0
		d := direction{label: shorten(f.Name), step: unit, gauge: unit, mean: f.Mean, deviation: f.Deviation}
		if i == 0 {
			pl.x = d
		} else {
			pl.y = d
		}
	}
	switch others := len(features) - len(along); others {
	case 0:
		pl.caption = "Exact: the model has no other feature."
	case 1:
		pl.caption = "A slice, with the other feature at its mean. Points are projected onto it."
	default:
		pl.caption = fmt.Sprintf("A slice, with the other %d features at their means. Points are projected onto it.", others)
	}
	return pl
}

func means(features []model.Feature) []float64 {
	row := make([]float64, len(features))
	for j, f := range features {
		row[j] = f.Mean
	}
	return row
}

// findFeatures returns the positions of the two features that a user named.
func findFeatures(features []model.Feature, names []string) ([]int, error) {
	known := make([]string, len(features))
	for j, f := range features {
		known[j] = f.Name
	}
	var found []int
	for _, name := range names {
		name = strings.TrimSpace(name)
		j := slices.Index(known, name)
		if j < 0 {
			j = slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
		}
		if j < 0 {
			return nil, unknownFeature(name, known)
		}
		found = append(found, j)
	}
	if len(found) != 2 || found[0] == found[1] {
		return nil, fmt.Errorf("a slice needs two different features, not %q", names)
	}
	return found, nil
}

func unknownFeature(name string, known []string) error {
	for _, k := range known {
		if strings.HasPrefix(k, name+"=") || strings.HasPrefix(k, name+"[") {
			return fmt.Errorf("column %q is spread over several features; name one, such as %q", name, k)
		}
	}
	const mostListed = 50
	return fmt.Errorf("the model has no feature %q; %s", name, setting.Suggest(name, known[:min(len(known), mostListed)]))
}
