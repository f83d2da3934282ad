package plots

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/model"
)

// componentPlane cuts through the mean of some rows, along their first two
// principal components. It finds those among the scaled features, where the
// kernel measures its distances. Source says what the rows are.
func componentPlane(features []model.Feature, rows [][]float64, source string) plane {
	factors, inverses := make([]float64, len(features)), make([]float64, len(features))
	for j, f := range features {
		factors[j], inverses[j] = stretch(f), inverse(stretch(f))
	}
	origin, rest, distances := centre(withoutStrays(rows, factors), factors)
	total := floats.Dot(distances, distances)
	pl := plane{
		origin:  origin,
		caption: fmt.Sprintf("A slice of %d features, along the first two principal components of the %s. Points are projected onto it.", len(features), source),
	}
	for i, d := range []*direction{&pl.x, &pl.y} {
		v, squares := widest(rest), 0.0
		for _, row := range rest {
			along := floats.Dot(row, v)
			squares += along * along
			floats.AddScaled(row, -along, v)
		}
		d.label = fmt.Sprintf("component %d (%.0f%% of variance)", i+1, 100*squares*inverse(total))
		d.step = floats.MulTo(slices.Clone(v), v, inverses)
		d.gauge = floats.MulTo(slices.Clone(v), v, factors)
	}
	return pl
}

// stretch is how far the kernel sees a feature move for each of the user's units.
// A plane is flat in those, so a compressed feature gives its average near the mean.
func stretch(f model.Feature) float64 {
	if f.Compression == (model.Compression{}) {
		return f.Scaling.Factor
	}
	rise := f.Compression.Apply(f.Mean+f.Deviation) - f.Compression.Apply(f.Mean-f.Deviation)
	return f.Scaling.Factor * rise * inverse(2*f.Deviation)
}

// centre returns the rows' mean, the scaled rows less that, and their lengths.
func centre(rows [][]float64, factors []float64) (mean []float64, centred [][]float64, distances []float64) {
	mean = make([]float64, len(factors))
	for _, row := range rows {
		floats.AddScaled(mean, 1/float64(len(rows)), row)
	}
	for _, row := range rows {
		offset := floats.SubTo(make([]float64, len(row)), row, mean)
		floats.Mul(offset, factors)
		centred, distances = append(centred, offset), append(distances, floats.Norm(offset, 2))
	}
	return mean, centred, distances
}

// withoutStrays leaves out rows that lie five times as far out as nearly all
// others. One bad reading would otherwise take a component for itself.
func withoutStrays(rows [][]float64, factors []float64) (kept [][]float64) {
	_, _, distances := centre(rows, factors)
	far := 5 * slices.Sorted(slices.Values(distances))[len(rows)*95/100]
	for i, row := range rows {
		if !(distances[i] > far) {
			kept = append(kept, row)
		}
	}
	return kept
}

// widest returns the unit vector along which centred rows spread most, or
// zeros if they do not spread. Power iteration takes time in proportion to the
// data, where a full decomposition of wide rows would take minutes.
func widest(rows [][]float64) []float64 {
	const steps, settled, rounding = 200, 1e-6, 1e-24
	v, next := make([]float64, len(rows[0])), make([]float64, len(rows[0]))
	for j := range v {
		v[j] = 2 + math.Sin(float64(j)) // the same start each time keeps a live picture from flipping
	}
	for range steps {
		clear(next)
		for _, row := range rows {
			floats.AddScaled(next, floats.Dot(row, v), row)
		}
		norm := floats.Norm(next, 2)
		if !(norm > rounding && norm < math.Inf(1)) {
			return make([]float64, len(v))
		}
		floats.Scale(1/norm, next)
		if v, next = next, v; floats.Distance(v, next, 2) < settled {
			break
		}
	}
	return v
}
