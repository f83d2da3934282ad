package release

import (
	"encoding/json"
	"testing"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

func TestModelFilesOpenWhole(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		for _, name := range r.folders(t, "models") {
			t.Run(name, func(t *testing.T) {
				folder := "models/" + name + "/"
				rows := r.table(t, fromJSON[span](t, r.read(t, folder+"rows.json")))
				check := func(t *testing.T, file []byte) *model.Model {
					m, err := model.Decode(file)
					must(t, err)
					r.expect(t, folder+"contents.json", contents(t, m), exact)
					r.expect(t, folder+"predictions.json", toJSON(t, predictions(t, m, rows)), scored)
					r.expect(t, folder+"explanations.json", explanations(t, m, rows), scored)
					return m
				}
				file, err := check(t, r.read(t, folder+"model")).MarshalBinary()
				must(t, err)
				t.Run("saved again", func(t *testing.T) { check(t, file) })
			})
		}
	})
}

// contents is all that a model tells of itself.
func contents(t *testing.T, m *model.Model) json.RawMessage {
	t.Helper()
	return toJSON(t, struct {
		Summary  model.Summary
		Columns  []model.ColumnUse
		Features []model.Feature
		Weights  []model.Weights
		Vectors  []json.RawMessage
	}{m.Summary(), m.Columns(), m.Features(), m.Weights(), jsonRows(t, arrowio.Vectors(m.Vectors(-1)))})
}

func predictions(t *testing.T, m *model.Model, rows *arrowio.Table) []json.RawMessage {
	t.Helper()
	table, err := arrowio.Predictions(rows, m.Predict(rows.Rows()), model.DefaultSpec().Columns, 0)
	must(t, err)
	return jsonRows(t, table)
}

// explanations is null for a model that has no support vectors.
func explanations(t *testing.T, m *model.Model, rows *arrowio.Table) json.RawMessage {
	t.Helper()
	list, err := m.Explain(rows.Slice(0, 3).Rows(), 2)
	if m.Summary().SupportVectors > 0 {
		must(t, err)
	}
	return toJSON(t, list)
}
