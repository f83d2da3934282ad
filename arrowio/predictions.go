package arrowio

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hinge/hinge/model"
)

// Predictions returns the table of the predictions subject: p's answer to each
// row of in, beside that row's id and kept columns. Rows count from firstRow.
// A kept column that in lacks is all null.
func Predictions(in *Table, p model.Predictions, columns model.Columns, firstRow int) (*Table, error) {
	n := in.rows
	if len(p.Class) != n {
		return nil, fmt.Errorf("%d predictions for %d rows", len(p.Class), n)
	}
	plan, err := in.planPredictions(columns, p.LabelKind)
	if err != nil {
		return nil, err
	}
	t := &Table{header: plan.header, rows: n, columns: make([]column, 0, len(plan.fields))}
	t.columns = append(t.columns, positionColumn(firstRow, n))
	for _, source := range plan.sources {
		if source < 0 {
			t.columns = append(t.columns, column{form: nullForm, n: n})
		} else {
			t.columns = append(t.columns, in.whole(source))
		}
	}
	t.columns = append(t.columns,
		labelColumn(p.LabelKind, p.Classes, p.Class),
		floatColumn(p.Score),
		floatColumn(p.Probability),
		numberColumn(intForm, slices.Repeat([]int64{int64(p.Version)}, n), nil),
		statusColumn(p.Status),
		reasonColumn(p))
	return t, nil
}

// predictionPlan is the part of Predictions that is the same for each message of a schema.
type predictionPlan struct {
	*header
	sources []int // where in the input each copied column is, or −1

	id    string
	keep  []string
	label model.Kind
}

func (h *header) planPredictions(columns model.Columns, label model.Kind) (*predictionPlan, error) {
	if last := h.predictions.Load(); last != nil && last.id == columns.ID && last.label == label && slices.Equal(last.keep, columns.Keep) {
		return last, nil
	}
	// A number takes 8 bytes and a text 4 beyond its length. One more covers the null bit.
	const number, text = 9, 5
	fields := []field{{name: "row", form: intForm}}
	answers := []field{
		{name: "prediction", form: labelForm(label), worstCell: text + model.MaxLabelBytes},
		{name: "score", form: floatForm, worstCell: number},
		{name: "probability", form: floatForm, worstCell: number},
		{name: "model_version", form: intForm, worstCell: number},
		{name: "status", form: textForm, worstCell: text + len("imputed")},
		{name: "reason", form: textForm, worstCell: text + model.MaxReasonBytes},
	}
	plan := &predictionPlan{id: columns.ID, keep: slices.Clone(columns.Keep), label: label}
	copied := columns.Keep
	if h.find(columns.ID) >= 0 {
		copied = append([]string{columns.ID}, copied...)
	}
	for i, name := range copied {
		if slices.Contains(copied[:i], name) {
			continue
		}
		if name == "row" || slices.ContainsFunc(answers, func(f field) bool { return f.name == name }) {
			return nil, fmt.Errorf("predictions have a column %q of their own, so it cannot be columns.id or in columns.keep; rename it in the data", name)
		}
		source, f := h.find(name), nullForm
		if source >= 0 {
			f = h.fields[source].form
		}
		plan.sources = append(plan.sources, source)
		fields = append(fields, field{name: name, form: f, spare: true})
	}
	plan.header = newHeader(append(fields, answers...))
	h.predictions.Store(plan)
	return plan, nil
}

func labelForm(kind model.Kind) *form {
	switch kind {
	case model.Int:
		return intForm
	case model.Bool:
		return boolForm
	}
	return textForm
}

// labelColumn holds the class that each of picks points to, in the label's own type; −1 is null.
func labelColumn(kind model.Kind, classes []string, picks []int) column {
	null := func(i int) bool { return picks[i] < 0 }
	switch kind {
	case model.Bool:
		return boolColumn(len(picks), func(i int) bool { return !null(i) && classes[picks[i]] == "true" }, null)
	case model.Int:
		numbers := make([]int64, len(classes)+len(picks))
		byClass, values := numbers[:len(classes)], numbers[len(classes):]
		for i, name := range classes {
			byClass[i], _ = strconv.ParseInt(name, 10, 64) // the model wrote them
		}
		for i, pick := range picks {
			if pick >= 0 {
				values[i] = byClass[pick]
			}
		}
		return numberColumn(intForm, values, null)
	}
	return pickedColumn(classes, picks)
}

func reasonColumn(p model.Predictions) column {
	n := len(p.Status)
	if len(p.Reasons) == 0 {
		return nullTexts(n)
	}
	reasons := make([]string, n)
	for i, reason := range p.Reasons {
		reasons[i] = clip(reason, model.MaxReasonBytes)
	}
	return textColumn(reasons, func(i int) bool { return p.Status[i] == model.OK })
}
