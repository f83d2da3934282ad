package backtest

import (
	"math"
	"slices"
	"testing"

	"github.com/hinge/hinge/model"
)

func TestFiguresOfAKnownConfusion(t *testing.T) {
	var s scoreboard
	for _, cell := range []struct {
		truth, predicted string
		rows             int
	}{{"10", "10", 20}, {"10", "2", 5}, {"2", "10", 10}, {"2", "2", 15}} {
		for range cell.rows {
			s.add(s.rows()+1, cell.truth, cell.predicted, baselines{})
		}
	}
	s.addProbability(0.9, true)
	s.addProbability(0.7, false)
	s.addProbability(math.NaN(), true)
	got := s.result(0)
	classes := []model.ClassMetrics{{Class: "2", Rows: 25, Precision: 0.75, Recall: 0.6}, {Class: "10", Rows: 25, Precision: 20.0 / 30, Recall: 0.8}}
	if got.Accuracy != 0.7 || math.Abs(*got.Kappa-0.4) > 1e-12 || math.Abs(*got.Brier-0.25) > 1e-12 || !slices.Equal(got.Classes, classes) {
		t.Errorf("accuracy %v, kappa %v, Brier %v, classes %v", got.Accuracy, *got.Kappa, *got.Brier, got.Classes)
	}
}

func TestSeriesStaysShortAndShowsAChange(t *testing.T) {
	const rows = 100_003
	var s scoreboard
	for row := 1; row <= rows; row++ {
		s.add(row, "a", map[bool]string{true: "a", false: "b"}[row <= 48_000], baselines{majority: "a"})
	}
	series := s.series.points()
	if n := len(series); n < maxPoints/2 || n > maxPoints || series[n-1].Row != rows {
		t.Fatalf("%d points, ending at %+v", n, series[n-1])
	}
	for _, p := range series {
		if p.Model != float64(count(p.Row <= 48_000)) || p.Constant != 1 || p.Repeat != 0 {
			t.Errorf("got %+v", p)
		}
	}
}
