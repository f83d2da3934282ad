package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/hinge/hinge/model"
)

func (r release) recordModels(t *testing.T) {
	// The probe takes in missing cells, an unusable row and a text that no model has seen.
	train, probe, wider := mixed(0, 100), mixed(385, 415), span{widerRows, 0, 30}
	const numbers = "columns.features=[x, y]"
	for name, sets := range map[string][]string{
		"classes":    {numbers, "columns.weight=weight", "solver.class_weights=balanced"},
		"text":       {"columns.features=[colour, y, flag, at]", "columns.label=alarm", "columns.missing=reject"},
		"lists":      {"columns.features=[embedding, x]", "columns.label=level", "scaler=minmax", "kernel={type: polynomial, degree: 2, coef0: 1}"},
		"linear":     {"columns.features=[x, y, colour]", "kernel=linear", "solver.loss=squared_hinge"},
		"sigmoid":    {numbers, "columns.label=level", "kernel=sigmoid"},
		"no-vectors": {numbers, "kernel=linear", "solver=sgd"},
	} {
		r.saveModel(t, name, r.fit(t, train, model.FitOptions{}, sets...), probe)
	}
	calibrated := model.FitOptions{Probability: true}
	r.saveModel(t, "probabilities", r.fit(t, train, calibrated, numbers).Stamp(42, epoch, nil), probe)
	r.saveModel(t, "positive", r.fit(t, train, calibrated, numbers, "columns.label=level", "columns.positive=-1"), probe)
	r.saveModel(t, "sparse", r.fit(t, span{sparseRows, 0, 60}, model.FitOptions{}, "scaler=none"), wider)
	r.saveModel(t, "imported", r.trainWithLIBSVM(t), wider)
}

func (r release) fit(t *testing.T, rows span, options model.FitOptions, sets ...string) *model.Model {
	batches := func(yield func(model.Rows, error) bool) { yield(r.table(t, rows).Rows(), nil) }
	m, _, err := model.Fit(t.Context(), specOf(t, sets), batches, options)
	must(t, err)
	return m
}

func (r release) trainWithLIBSVM(t *testing.T) *model.Model {
	work := release(t.TempDir())
	scaled, err := exec.Command("svm-scale", "-l", "0", "-s", work.path("range"), r.path(sparseRows)).Output()
	must(t, err)
	must(t, os.WriteFile(work.path("scaled"), scaled, 0o600))
	must(t, exec.Command("svm-train", "-b", "1", "-c", "10", work.path("scaled"), work.path("model")).Run())
	m, err := model.ImportLIBSVM(model.LIBSVM{
		Model: work.read(t, "model"), Range: work.read(t, "range"), Labels: []byte(`{"1": "one", "2": "two", "3": "three"}`),
	}, model.DefaultSpec())
	must(t, err)
	return m
}

func (r release) saveModel(t *testing.T, name string, m *model.Model, probe span) {
	file, err := m.MarshalBinary()
	must(t, err)
	r.write(t, filepath.Join("models", name, "model"), file)
	r.write(t, filepath.Join("models", name, "rows.json"), toJSON(t, probe))
}
