package model_test

import (
	"iter"
	"math"
	"testing"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/testkit/shareddata"
	"github.com/hinge/hinge/model"
)

// sharedRows reads at most limit rows of a public data set.
func sharedRows(t testing.TB, name string, batchRows, limit int) iter.Seq2[model.Rows, error] {
	path := shareddata.Path(t, name)
	return func(yield func(model.Rows, error) bool) {
		file, err := arrowio.Open(path, arrowio.FileOptions{BatchRows: batchRows})
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		read := 0
		for batch, err := range file.Batches() {
			if err != nil {
				t.Fatal(err)
			}
			if read += batch.Len(); !yield(batch.Rows(), nil) || read >= limit {
				return
			}
		}
	}
}

func TestFitGivesLIBSVMsAnswers(t *testing.T) {
	for _, known := range []struct {
		data, test             string
		scaler, kernel, solver model.Choice
		objective, accuracy    float64
	}{
		{"heart_scale", "heart_scale", "none", "{gamma: 0.07692307692307693}", "{c: 1}", -100.8773, 234.0 / 270},
		{"svmguide1", "svmguide1.t", "none", "{gamma: 0.25}", "{c: 1}", 0, 0.66925},
		{"svmguide1", "svmguide1.t", "minmax", "{gamma: 0.25}", "{c: 1}", -507.307, 0.9615},
		{"svmguide1", "svmguide1.t", "minmax", "{gamma: 2}", "{c: 2}", 0, 0.96875},
		{"svmguide3", "svmguide3.t", "minmax", "{gamma: 0.125}", "{c: 128}", 0, 36.0 / 41},
	} {
		spec := model.DefaultSpec()
		spec.Scaler, spec.Kernel, spec.Solver = known.scaler, known.kernel, known.solver
		m, _, err := model.Fit(t.Context(), spec, sharedRows(t, "data/"+known.data+".svm.gz", 500, math.MaxInt), model.FitOptions{})
		if err != nil {
			t.Fatal(err)
		}
		var right, all float64
		for rows := range sharedRows(t, "data/"+known.test+".svm.gz", 500, math.MaxInt) {
			p := m.Predict(rows)
			for i, class := range p.Class {
				if label, _ := rows.Column("label").Label(i, model.Empty); class >= 0 && p.Classes[class] == label {
					right++
				}
				all++
			}
		}
		objective := m.Summary().Objective
		// One row of svmguide1.t lies within the tolerance of the boundary: LIBSVM itself loses it with -e 1e-6.
		if math.Abs(right/all-known.accuracy) > 1.01/4000 || (known.objective != 0 && math.Abs(objective/known.objective-1) > 1e-4) {
			t.Errorf("%+v: got objective %v and accuracy %v", known, objective, right/all)
		}
	}
}
