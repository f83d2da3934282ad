package model_test

import (
	"iter"
	"math"
	"testing"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/shareddata"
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

// marks judges predictions. A row with no probability yet counts as one of a half.
type marks struct{ rows, right, squares float64 }

func (m *marks) add(p model.Predictions, rows model.Rows) {
	for i, class := range p.Class {
		label, _ := rows.Column("label").Label(i, model.Empty)
		miss := p.Probability[i]
		if math.IsNaN(miss) {
			miss = 0.5
		}
		if class >= 0 && p.Classes[class] == label {
			m.right, miss = m.right+1, 1-miss
		}
		m.rows, m.squares = m.rows+1, m.squares+miss*miss
	}
}

// The figures are those of scikit-learn's SVC with hinge's defaults, refitted
// after each batch of 50, and of a logistic curve on its scores.
func TestDefaultsMatchARefittedSVMOnRealStreams(t *testing.T) {
	for _, stream := range []struct {
		name            string
		accuracy, brier float64
	}{
		{"weather", 0.799, 0.138}, {"elec2", 0.809, 1}, {"nyc_flights_2013", 0.899, 0.077}, {"keystroke", 0.934, 1},
		{"outdoor", 0.456, 1}, {"phishing", 0.942, 0.042}, {"occupancy", 0.978, 1},
	} {
		t.Run(stream.name, func(t *testing.T) {
			t.Parallel()
			learner, err := model.NewLearner(model.DefaultSpec())
			if err != nil {
				t.Fatal(err)
			}
			var got marks
			for rows := range sharedRows(t, "data/"+stream.name+".csv.gz", 50, 15_000) {
				if m := learner.Model(); m != nil && learner.State().RowsSeen >= 200 {
					got.add(m.Predict(rows), rows)
				}
				for _, warning := range learner.Learn(rows, time.Time{}).Warnings {
					t.Log(warning)
				}
				_, _ = learner.Update(t.Context()) // the window may hold one class, and then the last model stays
			}
			accuracy, brier := got.right/got.rows, got.squares/got.rows
			t.Logf("accuracy %.4f, Brier score %.4f, %d rescales", accuracy, brier, learner.State().Rescales)
			if !(accuracy >= stream.accuracy-0.01 && brier <= stream.brier+0.005) {
				t.Errorf("want an accuracy near %v and a Brier score of at most %v", stream.accuracy, stream.brier)
			}
		})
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
		var got marks
		for rows := range sharedRows(t, "data/"+known.test+".svm.gz", 500, math.MaxInt) {
			got.add(m.Predict(rows), rows)
		}
		objective := m.Summary().Objective
		// One row of svmguide1.t lies within the tolerance of the boundary: LIBSVM itself loses it with -e 1e-6.
		if math.Abs(got.right/got.rows-known.accuracy) > 1.01/4000 || (known.objective != 0 && math.Abs(objective/known.objective-1) > 1e-4) {
			t.Errorf("%+v: got objective %v and accuracy %v", known, objective, got.right/got.rows)
		}
	}
}
