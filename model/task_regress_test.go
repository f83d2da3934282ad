package model

import (
	"fmt"
	"math"
	"testing"
)

func TestARegressionIsCloseAndItsIntervalCoversNineInTen(t *testing.T) {
	for _, config := range []string{"{task: regress, window: {size: 400}}", "{task: regress, window: {size: 400}, pool: auto}"} {
		l, s := learnerOf(t, specFrom(t, config)), newSensors(1)
		first := teach(t, l, s.batch(50)).Predict(s.batch(1))
		wantEqual(t, "before any error is known, low and the score", fmt.Sprint(first.Low, first.Score), "[NaN] [NaN]")
		m, rows := feed(t, l, s.batch(1500), 50), s.batch(2000)
		p, sum, covered := m.Predict(rows), 0.0, 0
		for i, label := range rows.Column("label").Floats {
			sum, covered = sum+math.Abs(label-p.Value[i]), covered+oneIf(p.Low[i] <= label && label <= p.High[i])
		}
		metrics := l.State().Metrics
		for _, mae := range []float64{sum / 2000, metrics.MAE} {
			wantNear(t, "mean error, of which 4 is noise", mae, 4.4, 0.6)
		}
		wantNear(t, "coverage", float64(covered)/2000, 0.9, 0.03)
		wantNear(t, "the error of giving the mean", metrics.MeanMAE, 29, 2)
		wantEqual(t, "findings", len(l.State().Serving.Findings), 0)
	}
}

func TestARegressionIsTheSameInAnyUnits(t *testing.T) {
	rows, probe := newSensors(2).batch(200), newSensors(3).batch(10)
	labels, spec := rows.Column("label").Floats, specFrom(t, "task: regress")
	want := fitOf(t, spec, rows).Predict(probe)
	got := fitOf(t, spec, with(without(rows, "label"), "label", func(i int) float64 { return 1e-9*labels[i] - 3 })).Predict(probe)
	for i := range probe.Len {
		wantNear(t, "prediction", (got.Value[i]+3)*1e9, want.Value[i], 0.2)
		wantNear(t, "high", (got.High[i]+3)*1e9, want.High[i], 0.5)
	}
}

func TestAConstantLabelIsPredicted(t *testing.T) {
	rows := with(without(newSensors(4).batch(60), "label"), "label", func(int) float64 { return 42 })
	p := feed(t, learnerOf(t, specFrom(t, "task: regress")), rows, 10).Predict(rows)
	wantEqual(t, "low, prediction and high", fmt.Sprint(p.Low[0], p.Value[0], p.High[0]), "42 42 42")
}

func TestARevisedNumberGivesTheModelOfTheRightOne(t *testing.T) {
	spec, rows := specFrom(t, "{task: regress, scaler: none, labels: {wait: 1h, revise: true}}"), lacking(newSensors(5).batch(40), "y")
	l := learnerOf(t, spec)
	before := teach(t, l, rows).Summary().Objective
	l.Label(batchOf(intCol("id", 7), floatCol("label", 2000.5)), noon)
	rows.Column("label").Floats[7] = 2000.5
	want := teach(t, learnerOf(t, spec), rows).Summary().Objective
	wantNear(t, "objective", teach(t, l).Summary().Objective, want, 1e-4*math.Abs(want-before))
}

func TestALabelMustSuitTheTask(t *testing.T) {
	rows := newSensors(6).batch(3)
	wantRefusal(t, learnerOf(t, DefaultSpec()).Learn(rows, noon), "bad_label", 3, "task: regress")
	l := learnerOf(t, specFrom(t, "task: regress"))
	wantRefusal(t, l.Learn(plus(without(rows, "label"), textCol("label", "1.5", "high", "2")), noon), "bad_label", 1, "high", "number")
	wantRefusal(t, l.Learn(plus(without(rows, "label"), floatCol("label", 1, math.Inf(1), 2)), noon), "bad_label", 1, "not finite")
}

func TestARiseInErrorsIsNoticed(t *testing.T) {
	l, s := learnerOf(t, specFrom(t, "{task: regress, window: {size: 400}}")), newSensors(7)
	feed(t, l, s.batch(1500), 50)
	feed(t, l, with(without(s.batch(100), "label"), "label", func(int) float64 { return 1500 }), 50)
	wantWords(t, fmt.Sprint(l.State().Serving.Findings), "error_rose")
}
