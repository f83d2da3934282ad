package model

import (
	"strings"
	"testing"
)

func TestSettingsThatNameNothingAreWarnedOf(t *testing.T) {
	words, signs := textCol("label", "yes", "no"), intCol("label", 1, -1)
	truths := Column{Name: "label", Kind: Bool, Ints: []int64{1, 0}}
	for _, c := range []struct {
		solver  Choice
		columns func(*Columns)
		labels  Column
		want    string // empty if all is well
	}{
		{solver: "{class_weights: {Yes: 20}}", labels: words, want: `solver.class_weights names "Yes", but the classes are "no", "yes"`},
		{solver: "{class_weights: {1: 20}}", labels: truths, want: `solver.class_weights names "1"`},
		{solver: `{class_weights: {"+1": 20}}`, labels: signs, want: `solver.class_weights names "+1"`},
		{solver: "{class_weights: {yes: 20}}", labels: words},
		{solver: "{class_weights: {+1: 20}}", labels: signs},
		{solver: "{class_weights: {True: 20}}", labels: truths},
		{solver: "{class_weights: balanced}", labels: words},
		{columns: func(c *Columns) { c.Ignore = []string{"outcom"} }, labels: words, want: `columns.ignore names "outcom", but there is no such column; did you mean "outcome"?`},
		{columns: func(c *Columns) { c.Text = []string{"zip"} }, labels: words, want: `columns.text names "zip"`},
		{columns: func(c *Columns) { c.Ignore = []string{"Outcome"} }, labels: words},
	} {
		spec, rows := specOf("", "", c.solver), batchOf(floatCol("x", 0, 1), floatCol("outcome", 0, 1), c.labels)
		if c.columns != nil {
			c.columns(&spec.Columns)
		}
		_, fitted, _ := tryFit(t, spec, FitOptions{}, rows)
		l := learnerOf(t, spec)
		for _, report := range []Report{fitted, l.Learn(rows, noon)} {
			wantEqual(t, "warnings for "+string(c.solver), len(report.Warnings), oneIf(c.want != ""))
			wantWords(t, strings.Join(report.Warnings, ""), c.want)
		}
		wantEqual(t, "warnings the second time", len(l.Learn(rows, noon).Warnings), 0)
	}
}

func TestCodesAreKnownWhenTheyComeAsNumbers(t *testing.T) {
	l := learnerOf(t, DefaultSpec())
	m := teach(t, l, batchOf(textCol("code", "01", "02", "TRUE", "3", "03", "x"), textCol("label", "a", "b", "c", "d", "e", "f")))
	truth := Column{Name: "code", Kind: Bool, Ints: []int64{1}}
	wantEqual(t, "numbers", said(m.Predict(batchOf(intCol("code", 1, 2, 3)))), said(m.Predict(batchOf(textCol("code", "01", "02", "3")))))
	wantEqual(t, "a boolean", said(m.Predict(batchOf(truth))), said(m.Predict(batchOf(textCol("code", "TRUE")))))
	wantEqual(t, "features", len(teach(t, l, batchOf(intCol("code", 1, 2), textCol("label", "a", "b"))).Features()), 6)
}

func TestASolverRefusesTwoClassesOfTooManyRows(t *testing.T) {
	spec := specOf("", "", "simple_smo")
	spec.Window = "{type: per_class, size: 3000}"
	wantError(t, spec.Validate(), "simple_smo", "6000")
}
