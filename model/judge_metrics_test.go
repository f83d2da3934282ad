package model

import (
	"fmt"
	"testing"
)

func TestMetricsAndBaselines(t *testing.T) {
	l := learnerOf(t, DefaultSpec())
	teach(t, l, batchOf(floatCol("x", 0, 0, 9), textCol("label", "a", "a", "b")))
	wantEqual(t, "rows before there was a model", l.State().Metrics.Rows, 0)
	// The model says a a a b b; the majority is a, and the last label b.
	l.Learn(batchOf(floatCol("x", 0, 0, 0, 9, 9), textCol("label", "a", "a", "c", "b", "a")), noon)
	m := l.State().Metrics
	wantEqual(t, "accuracies", [3]float64{m.Accuracy, m.MajorityAccuracy, m.RepeatAccuracy}, [3]float64{0.6, 0.6, 0.2})
	wantNear(t, "kappa", m.Kappa, (0.6-0.44)/(1-0.44), 1e-15)
	wantEqual(t, "classes", fmt.Sprintf("%.2v", m.Classes), "[{a 03 0.67 0.67} {b 01 0.5 1} {c 01 NaN 0}]")
	wantEqual(t, "in the summary", teach(t, l).Summary().Pairs[0].Kappa, m.Kappa)
}

func TestOldOutcomesAreForgotten(t *testing.T) {
	r := newRecord(2)
	for _, o := range []outcome{{guess{class: "old", repeat: "older"}, "older"}, {guess{class: "a"}, "a"}, {guess{class: "b"}, "b"}} {
		r.add(o)
	}
	m := r.metrics(Text)
	wantEqual(t, "metrics", fmt.Sprint(m.Rows, m.Accuracy, m.Kappa, m.MajorityAccuracy, m.RepeatAccuracy, m.Classes), "2 1 1 0 0 [{a 1 1 1} {b 1 1 1}]")
}
