package model

import (
	"fmt"
	"math"
	"testing"
)

func TestProbabilitiesNeedEvidence(t *testing.T) {
	rows := batchOf(floatCol("x", 0, 4), intCol("label", 1, -1))
	m, report, err := tryFit(t, DefaultSpec(), FitOptions{Probability: true}, rows)
	if err != nil {
		t.Fatal(err)
	}
	wantWords(t, fmt.Sprint(report.Warnings), "too few rows")
	wantEqual(t, "from Fit", fmt.Sprint(m.Predict(rows).Probability), "[NaN NaN]")

	l := learnerOf(t, DefaultSpec())
	for batch := range 20 {
		p := teach(t, l, rows).Predict(rows)
		wantEqual(t, "calibrated", p.Probability[0] > 0.9 && p.Probability[1] > 0.9, batch >= 15)
	}
}

func TestProbabilitiesAreCalibratedAndNeverContradict(t *testing.T) {
	for _, classes := range [][]int64{{0, 1}, {0, 0, 0, 0, 1}, {0, 1, 2, 3}} {
		for _, positive := range []string{"", "1"} {
			spec := DefaultSpec()
			spec.Columns.Positive = positive
			l, c := learnerOf(t, spec), newClouds(1)
			for range 12 {
				teach(t, l, c.batch(100, classes...))
			}
			fitted, _, err := tryFit(t, spec, FitOptions{Probability: true}, c.batch(1000, classes...))
			if err != nil {
				t.Fatal(err)
			}
			for how, m := range map[string]*Model{"learner": l.Model(), "fit": fitted} {
				t.Run(fmt.Sprint(how, classes, positive), func(t *testing.T) { wantCalibrated(t, m, c.batch(5000, classes...), positive) })
			}
		}
	}
}

func wantCalibrated(t *testing.T, m *Model, rows Rows, positive string) {
	p := m.Predict(rows)
	var bins [5]struct{ rows, promised, delivered float64 }
	for i, probability := range p.Probability {
		subject := p.Classes[p.Class[i]]
		predicted := positive == "" || positive == subject
		if !(probability <= 1) || (predicted && probability <= 1/float64(len(p.Classes))) || (!predicted && probability >= 0.5) {
			t.Fatalf("probability %v with prediction %s", probability, subject)
		}
		if positive != "" {
			subject = positive
			if i > 0 && p.Class[i] == p.Class[i-1] && (p.Score[i]-p.Score[i-1])*(probability-p.Probability[i-1]) < 0 {
				t.Fatalf("the probability falls with the score at row %d", i)
			}
		}
		b := &bins[min(int(probability*5), 4)]
		b.rows, b.promised = b.rows+1, b.promised+probability
		b.delivered += float64(oneIf(rowLabel(cut(rows, i, i+1)) == subject))
	}
	off := 0.0
	for _, b := range bins {
		off += math.Abs(b.promised-b.delivered) / float64(rows.Len)
	}
	wantNear(t, "calibration error", off, 0, 0.04)
}

func TestAnAbsentPositiveClassHasNoScore(t *testing.T) {
	spec := DefaultSpec()
	spec.Columns.Positive = "Late"
	rows := batchOf(floatCol("x", 0, 4), textCol("label", "late", "ok"))
	m, report, _ := tryFit(t, spec, FitOptions{}, rows)
	wantWords(t, fmt.Sprint(report.Warnings), `columns.positive names "Late"`, `"late", "ok"`)
	p := m.Predict(rows)
	wantEqual(t, "predictions", fmt.Sprint(said(p), p.Score), "late ok[NaN NaN]")
}
