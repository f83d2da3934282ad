// Package results lays out the four tables that a stage publishes: predictions,
// summaries, vectors and rejected. docs/messages.md describes their columns.
package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

// Predictions returns the table of the predictions subject: p's answer to each
// row of in, beside that row's id and kept columns. Rows count from firstRow.
// A kept column that in lacks is all null.
func Predictions(in columnar.Table, p model.Predictions, columns model.Columns, firstRow int) (columnar.Table, error) {
	in = in.WithMembers()
	n := in.Len
	if len(p.Class) != n || p.MaxEffects > 0 && len(p.Effects) != n || p.Answers != nil && len(p.Answers) != n ||
		p.LabelKind == model.Float && (len(p.Value) != n || len(p.Low) != n || len(p.High) != n) {
		return columnar.Table{}, fmt.Errorf("%d predictions for %d rows", len(p.Class), n)
	}
	plan, err := planPredictions(in.Header, columns, p.LabelKind, p.MaxEffects, p.Answers != nil)
	if err != nil {
		return columnar.Table{}, err
	}
	t := columnar.Table{Header: plan.Header, Len: n, Columns: make([]columnar.Column, 0, len(plan.Header.Fields))}
	t.Columns = append(t.Columns, positionColumn(firstRow, n))
	for _, source := range plan.Sources {
		if source < 0 {
			t.Columns = append(t.Columns, columnar.Column{Form: columnar.NullForm, Len: n})
		} else {
			t.Columns = append(t.Columns, in.Column(source))
		}
	}
	if p.LabelKind == model.Float {
		t.Columns = append(t.Columns, columnar.FloatColumn(p.Value), columnar.FloatColumn(p.Low), columnar.FloatColumn(p.High))
	} else {
		t.Columns = append(t.Columns, labelColumn(p.LabelKind, p.Classes, p.Class))
	}
	t.Columns = append(t.Columns,
		columnar.FloatColumn(p.Score),
		columnar.FloatColumn(p.Probability),
		versionColumn(p),
		statusColumn(p.Status),
		reasonColumn(p))
	if p.MaxEffects > 0 {
		t.Columns = append(t.Columns, reasonsColumn(p.Effects))
	}
	if p.Answers != nil {
		t.Columns = append(t.Columns, answerColumns(p.Answers)...)
	}
	return t, nil
}

// planPredictions does the part of Predictions that is the same for each message of a schema.
func planPredictions(h *columnar.Header, columns model.Columns, label model.Kind, reasons int, keyed bool) (*columnar.PredictionPlan, error) {
	if last := h.Predictions.Load(); last != nil && last.ID == columns.ID && last.Label == label && last.Reasons == reasons && last.Keyed == keyed && slices.Equal(last.Keep, columns.Keep) {
		return last, nil
	}
	// A number takes 8 bytes and a text 4 beyond its length. One more covers the null bit.
	const number, text = 9, 5
	fields := []columnar.Field{{Name: "row", Form: columnar.IntForm}}
	predicted := []columnar.Field{
		{Name: "prediction", Form: labelForm(label), MaxCellBytes: text + model.MaxLabelBytes},
		{Name: "score", Form: columnar.FloatForm, MaxCellBytes: number},
		{Name: "probability", Form: columnar.FloatForm, MaxCellBytes: number},
		{Name: "model_version", Form: columnar.IntForm, MaxCellBytes: number},
		{Name: "status", Form: columnar.TextForm, MaxCellBytes: text + len("imputed")},
		{Name: "reason", Form: columnar.TextForm, MaxCellBytes: text + model.MaxReasonBytes},
	}
	if label == model.Float {
		numbers := mapSlice([]string{"prediction", "low", "high"}, func(name *string) columnar.Field {
			return columnar.Field{Name: *name, Form: columnar.FloatForm, MaxCellBytes: number}
		})
		predicted = append(numbers, predicted[1:]...)
	}
	if reasons > 0 {
		predicted = append(predicted, reasonsField(reasons))
	}
	if keyed {
		predicted = append(predicted, answerFields...)
	}
	plan := &columnar.PredictionPlan{ID: columns.ID, Keep: slices.Clone(columns.Keep), Label: label, Reasons: reasons, Keyed: keyed}
	copied := fieldsOf(h, columns.ID)
	if len(copied) == 0 && h.Find(columns.ID) >= 0 {
		copied = []string{columns.ID}
	}
	for _, name := range columns.Keep {
		if fields := fieldsOf(h, name); len(fields) > 0 {
			copied = append(copied, fields...)
		} else {
			copied = append(copied, name)
		}
	}
	seen := map[string]bool{}
	for _, name := range copied {
		if seen[name] {
			continue
		}
		seen[name] = true
		if name == "row" || slices.ContainsFunc(predicted, func(f columnar.Field) bool { return f.Name == name }) {
			return nil, fmt.Errorf("predictions have a column %q of their own, so it cannot be columns.id or in columns.keep; rename it in the data", name)
		}
		source, f := h.Find(name), columnar.NullForm
		if source >= 0 {
			f = h.Fields[source].Form
		}
		plan.Sources = append(plan.Sources, source)
		fields = append(fields, columnar.Field{Name: name, Form: f, Optional: true})
	}
	plan.Header = columnar.NewHeader(append(fields, predicted...))
	h.Predictions.Store(plan)
	return plan, nil
}

// fieldsOf returns the columns that JSON has made of an object, or none if the name is not an object's.
func fieldsOf(h *columnar.Header, object string) (names []string) {
	if at := h.Find(object); !h.AbsentIsMissing || at >= 0 && h.Fields[at].Form != columnar.NullForm {
		return nil
	}
	for _, f := range h.Fields {
		if strings.HasPrefix(f.Name, object+".") {
			names = append(names, f.Name)
		}
	}
	return names
}

func reasonColumn(p model.Predictions) columnar.Column {
	n := len(p.Status)
	if len(p.Reasons) == 0 {
		return nullTexts(n)
	}
	reasons := make([]string, n)
	for i, reason := range p.Reasons {
		reasons[i] = columnar.ClipText(reason, model.MaxReasonBytes)
	}
	return columnar.TextColumn(reasons, func(i int) bool { return p.Status[i] == model.OK })
}
