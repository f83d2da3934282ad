package partitions

import (
	"fmt"
	"testing"

	"github.com/hinge/hinge/model"
)

func TestMetricsAddUpAsIfOneHadSeenAllRows(t *testing.T) {
	// By label and prediction, the first has aa 6, ab 2, ba 1 and bb 1, and the second aa 1, ba 3 and bb 6.
	first := model.Metrics{Rows: 10, Accuracy: 0.7, Classes: []model.ClassMetrics{{Class: "a", Rows: 8, Precision: 6.0 / 7, Recall: 0.75}, {Class: "b", Rows: 2, Precision: 1.0 / 3, Recall: 0.5}}}
	second := model.Metrics{Rows: 10, Accuracy: 0.7, Classes: []model.ClassMetrics{{Class: "b", Rows: 9, Precision: 1, Recall: 6.0 / 9}, {Class: "a", Rows: 1, Precision: 0.25, Recall: 1}}}
	s := Sum([]model.State{{RowsSeen: 10, Metrics: first}, {Problem: "no rows"}, {RowsSeen: 10, Metrics: second}})
	m := s.Metrics
	got := fmt.Sprintf("%d %q %.3f %.3f %.3f %.3f", s.RowsSeen, s.Problem, m.Accuracy, m.Kappa, m.Classes[0].Precision, m.Classes[1].Recall)
	if want := `20 "" 0.700 0.406 0.636 0.636`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
