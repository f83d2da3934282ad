package model

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestBadCellsLeaveOtherRowsAlone(t *testing.T) {
	x := floatCol("x", 0, 1, math.NaN(), math.Inf(1), 99, 9, 10, 5)
	x.Null, x.Faults = []bool{4: true, 7: false}, map[int]string{7: "it is torn"}
	rows := batchOf(x, textCol("label", "a", "a", "a", "a", "b", "b", "b", "b"))

	l := learnerOf(t, DefaultSpec())
	report := l.Learn(rows, noon)
	wantRefusal(t, report, "bad_row", 2, `"x"`, "infinite")
	wantEqual(t, "refused rows", fmt.Sprint(report.Refused[0].Rows, report.Accepted), "[3 7] 6")
	wantEqual(t, "imputed and refused", [2]int64{l.State().Imputed, l.State().Refused}, [2]int64{2, 2})
	m := teach(t, l)
	wantEqual(t, "scaling", m.Features()[0], fitOf(t, DefaultSpec(), batchOf(floatCol("x", 0, 1, 9, 10), intCol("label", 0, 0, 1, 1))).Features()[0])
	p := m.Predict(rows)
	wantEqual(t, "statuses", fmt.Sprintf("%v", p.Status), "[ok ok imputed bad_row imputed ok ok bad_row]")
	wantWords(t, p.Reasons[2]+p.Reasons[3]+p.Reasons[7], "missing", "infinite", "torn")
	wantNear(t, "an imputed row's score", p.Score[2], m.Predict(batchOf(floatCol("x", 5))).Score[0], 1e-4)

	spec := DefaultSpec()
	spec.Columns.Missing = "reject"
	l = learnerOf(t, spec)
	wantRefusal(t, l.Learn(rows, noon), "bad_row", 4, "columns.missing")
	wantEqual(t, "with reject", said(teach(t, l).Predict(rows)), "a a ? ? ? b b ?")
}

func TestWeights(t *testing.T) {
	spec := DefaultSpec()
	spec.Columns.Weight = "w"
	l := learnerOf(t, spec)
	wantRefusal(t, l.Learn(batchOf(
		textCol("id", "z1", "a1", "neg", "z2", "b1"), floatCol("x", 50, 0, 1, 60, 4),
		textCol("label", "z", "a", "a", "z", "b"), floatCol("w", 0, 1, -1, 0, 2)), noon), "bad_weight", 1, "-1", `"w"`)
	m := teach(t, l)
	v := m.Vectors(-1)
	wantEqual(t, "classes", fmt.Sprint(m.Summary().Classes), "[a b]")
	wantEqual(t, "vectors", fmt.Sprint(v.IDs.Texts, v.List[0].Row, v.List[1].Row, v.Features.Columns[0].Floats), "[a1 b1] 1 4 [0 4]")
	wantRefusal(t, l.Learn(batchOf(floatCol("x", 1), textCol("label", "a")), noon), "bad_columns", 1, "columns.weight")

	three := newClouds(1).batch(60, 0, 1, 2)
	m = fitOf(t, specOf("", "", "{class_weights: {1: 0}}"), three)
	wantEqual(t, "classes with a class weight of 0", fmt.Sprint(m.Summary().Classes), "[0 2]")
}

func TestLabelsThatAreNoClasses(t *testing.T) {
	many := with(with(Rows{Len: 5000}, "x", func(i int) float64 { return float64(i % 7) }), "label", func(i int) float64 { return float64(i) })
	for says, rows := range map[string]Rows{
		"1.2 in column \"label\" is not whole": batchOf(floatCol("x", 1, 2), floatCol("label", 1.2, 1.7)),
		"limits.classes":                       many,
		"256 bytes":                            batchOf(floatCol("x", 1), textCol("label", strings.Repeat("é", 129))),
		"is missing":                           batchOf(floatCol("x", 1), Column{Name: "label"}),
		"a list":                               batchOf(floatCol("x", 1), listCol("label", 2, 0, 1)),
		`did you mean "lable"`:                 batchOf(floatCol("x", 1), intCol("lable", 1)),
	} {
		l := learnerOf(t, DefaultSpec())
		report := l.Learn(rows, noon)
		wantRefusal(t, report, report.Refused[0].Code, rows.Len, says)
		wantEqual(t, "columns settled by a refused batch", len(l.State().Columns), 0)
		_, _, err := tryFit(t, DefaultSpec(), FitOptions{}, rows)
		wantError(t, err, says)
	}
}

func TestLabelsMatchByValue(t *testing.T) {
	x := floatCol("x", 0, 1)
	l := learnerOf(t, DefaultSpec())
	m := teach(t, l, batchOf(x, floatCol("label", 10, 1)), batchOf(x, textCol("label", "+1", "2.0")),
		batchOf(x, Column{Name: " Label", Kind: Bool, Ints: []int64{1, 0}}))
	wantEqual(t, "classes", fmt.Sprint(m.Summary().Classes, m.Summary().LabelKind == Int), "[0 1 2 10] true")
	wantRefusal(t, l.Learn(batchOf(x, textCol("label", "late", "1")), noon), "bad_label", 1, `"late"`, "whole numbers")

	l = learnerOf(t, DefaultSpec())
	teach(t, l, batchOf(x, Column{Name: "label", Kind: Bool, Ints: []int64{1, 0}}), batchOf(x, intCol("label", 1, 0)))
	wantEqual(t, "boolean classes", fmt.Sprint(l.State().Classes), "[{false 2} {true 2}]")
}

func TestLimitsNameTheirKeys(t *testing.T) {
	spec := DefaultSpec()
	spec.Limits.Classes, spec.Limits.Features, spec.Limits.WindowRows, spec.Window = 2, 2, 30, "time"
	l, c := learnerOf(t, spec), newClouds(1)
	wantRefusal(t, l.Learn(batchOf(listCol("v", 3, 1, 2, 3), intCol("label", 1)), noon), "limit", 1, "limits.features")
	teach(t, l, c.batch(20, 0, 1))
	wantRefusal(t, l.Learn(c.batch(3, 2), noon), "limit", 3, "limits.classes")
	wantWords(t, fmt.Sprint(l.Learn(c.batch(20, 0, 1), noon).Warnings), "limits.window_rows")
	wantEqual(t, "rows", l.State().WindowRows, 30)

	spec.Window = "per_class"
	wantError(t, spec.Validate(), "window.size", "limits.window_rows")
	_, _, err := tryFit(t, spec, FitOptions{}, c.batch(20, 0, 1), c.batch(11, 0, 1))
	wantError(t, err, "limits.window_rows")

	spec.Window = "{type: per_class, size: 25}"
	l = learnerOf(t, spec)
	wantEqual(t, "rows of a window that ignores the limit", teach(t, l, c.batch(100, 0, 1), c.batch(100, 0, 1)).Summary().Rows <= 30, true)
}

func TestTheCallerMayReuseItsBatch(t *testing.T) {
	rows := batchOf(listCol("v", 1, 0, 4), intCol("label", 0, 1))
	l := learnerOf(t, specOf("none", "", ""))
	l.Learn(rows, noon)
	slices.Reverse(rows.Columns[0].Floats)
	wantEqual(t, "predictions", said(teach(t, l).Predict(rows)), "1 0")
}
