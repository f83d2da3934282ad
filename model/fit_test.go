package model

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"
)

func TestAHugeOffsetChangesNothing(t *testing.T) {
	at := func(offset float64) Rows {
		return batchOf(floatCol("x", offset, offset+1, offset+4, offset+5), textCol("label", "a", "a", "b", "b"))
	}
	for _, spec := range []Spec{specOf("none", "{gamma: 0.5}", ""), specOf("none", "", ""), DefaultSpec()} {
		m := fitOf(t, spec, at(1.7e9))
		wantEqual(t, "predictions", said(m.Predict(at(1.7e9))), "a a b b")
		wantNear(t, "objective", m.Summary().Objective, fitOf(t, spec, at(0)).Summary().Objective, 1e-4)
	}
}

func TestAwkwardRowsEndInAFiniteModel(t *testing.T) {
	for name, c := range map[string]struct {
		kernel Choice
		rows   Rows
	}{
		"unscaled":      {"linear", batchOf(floatCol("x", 1e4, 2e4, 3e4, 4e4), intCol("label", 0, 1, 0, 1))},
		"degree 8":      {"{type: polynomial, degree: 8, gamma: 1}", batchOf(floatCol("x", 1000, 2000), intCol("label", 1, -1))},
		"contradiction": {"rbf", batchOf(floatCol("x", 1, 1), intCol("label", 1, -1))},
		"sigmoid":       {"{type: sigmoid, gamma: 1}", batchOf(floatCol("x", 1, 3), intCol("label", 1, -1))},
	} {
		spec := specOf("none", c.kernel, "")
		spec.Retrain.Budget = 500 * time.Millisecond
		m := fitOf(t, spec, c.rows)
		p := m.Predict(c.rows)
		wantEqual(t, name+": finite", allFinite(p.Score), true)
		if s := m.Summary(); !s.Converged {
			wantWords(t, s.Advice, "scale the features")
			continue
		}
		wantEqual(t, name+": again", fmt.Sprint(fitOf(t, spec, c.rows).Predict(c.rows)), fmt.Sprint(p))
		if name == "degree 8" {
			wantEqual(t, name, said(p), "1 -1")
		}
	}
}

func TestFitKeepsEveryRowAndNumbersRefusalsAcrossBatches(t *testing.T) {
	spec, c := DefaultSpec(), newClouds(1)
	spec.Window, spec.Columns.Time = "{size: 5}", "absent"
	first, second := c.batch(20, 0, 1), c.batch(20, 0, 1)
	first.Column("x").Floats[2], second.Column("x").Floats[3] = math.Inf(1), math.Inf(-1)
	m, report, err := tryFit(t, spec, FitOptions{}, first, Rows{}, second)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "rows", fmt.Sprint(m.Summary().Rows, report.Accepted, report.Refused[0].Rows), "38 38 [2 23]")
}

func TestFitSaysWhyThereIsNoModel(t *testing.T) {
	_, _, err := tryFit(t, DefaultSpec(), FitOptions{})
	wantEqual(t, "no rows", errors.Is(err, ErrTooFewClasses), true)
	_, _, err = tryFit(t, specOf("", "linear", "{c: .inf}"), FitOptions{}, batchOf(floatCol("x", 1, 2, 3), intCol("label", 0, 1, 0)))
	wantError(t, err, `classes "0" and "1"`, "cannot be separated")
	torn := errors.New("torn")
	_, _, err = Fit(t.Context(), DefaultSpec(), func(yield func(Rows, error) bool) { yield(Rows{}, torn) }, FitOptions{})
	wantEqual(t, "a reader's error", errors.Is(err, torn), true)
}

func TestScalersAndAutomaticGamma(t *testing.T) {
	rows := batchOf(floatCol("x", 2, 2, 4, 12), intCol("label", 0, 0, 1, 1))
	for scaler, want := range map[Choice]Scaling{"standard": {5, 1 / math.Sqrt(17)}, "minmax": {7, 0.2}, "none": {0, 1}} {
		m := fitOf(t, specOf(scaler, "", ""), rows)
		wantEqual(t, string(scaler), m.Features()[0].Scaling, want)
		wantNear(t, "gamma", m.Summary().Gamma, 0.1/(17*want.Factor*want.Factor), 1e-12)
	}
}

func TestFitTellsOfMissingCells(t *testing.T) {
	_, report, _ := tryFit(t, DefaultSpec(), FitOptions{}, batchOf(textCol("x", "p", "", "q"), intCol("label", 0, 1, 1)))
	wantEqual(t, "warnings", len(report.Warnings), 1)
	wantWords(t, report.Warnings[0], "missing cells", "in 1 of the rows")
}
