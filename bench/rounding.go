package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// rounding returns the largest difference between a two-class RBF model's scores
// and their float64 values. The model has no scaler and no positive class.
func rounding(m *model.Model, rows model.Rows, predictions model.Predictions) float64 {
	summary, listed := m.Summary(), m.Vectors(-1)
	split := func(rows model.Rows) solver.Rows { return slices.Collect(slices.Chunk(matrix(rows), summary.Features)) }
	x, vectors, coef := split(rows), split(listed.Features), make([]float64, len(listed.List))
	for j, v := range listed.List {
		if coef[j] = v.Alpha; v.Label != v.ClassA {
			coef[j] = -v.Alpha
		}
	}
	errs := make([]float64, len(x))
	cores.Each(len(x), cores.Count(), func(i int) {
		values := make([]float64, len(vectors))
		solver.RBF{Gamma: summary.Gamma}.Gram(values, x[i:i+1], vectors)
		errs[i] = math.Abs(predictions.Score[i] - math.Abs(floats.Dot(values, coef)+summary.Pairs[0].Bias))
	})
	return slices.Max(errs)
}
