package backtest

import (
	"fmt"
	"math"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Values judges the predictions of a detector or a regression. The zero Values is empty and ready.
type Values struct {
	task   solver.Task
	series series // of the alerts and the anomalies; or of the errors, the model's and its baselines'

	ranking   ranking
	strangers int // a detector's labels that are not 0 or 1

	labels            moments
	squared           float64
	intervals, inside int
}

// moments are Welford's running mean and sum of squares.
type moments struct{ count, mean, squares float64 }

func (m *moments) add(v float64) {
	m.count++
	step := v - m.mean
	m.mean += step / m.count
	m.squares += step * (v - m.mean)
}

// Add counts a row, and returns its absolute error or, for an alert, 1. It passes over a bad row, and one that
// has no label in a regression. The labels may be nil.
func (v *Values) Add(p *model.Predictions, row int, labels *model.Column) (loss float64, counted bool) {
	return v.add(v.series.all.rows+1, p, row, labels, baselines{})
}

// add takes the row's number in the file, from 1.
func (v *Values) add(number int, p *model.Predictions, row int, labels *model.Column, known baselines) (loss float64, counted bool) {
	switch v.task = p.Task; {
	case p.Class == nil || p.Class[row] < 0:
		return 0, false
	case p.Task == solver.Detect:
		v.series.add(hits{number, 1, float64(p.Class[row]), float64(count(v.rank(p.Score[row], row, labels))), 0})
		return float64(p.Class[row]), true
	case labels == nil:
		return 0, false
	}
	y, err := labels.Number(row)
	if err != nil {
		return 0, false
	}
	loss = math.Abs(y - p.Value[row])
	v.series.add(hits{number, 1, loss, math.Abs(y - known.numbers.mean), math.Abs(y - known.lastNumber)})
	v.labels.add(y)
	v.squared += loss * loss
	v.intervals, v.inside = v.intervals+count(!math.IsNaN(p.Low[row])), v.inside+count(p.Low[row] <= y && y <= p.High[row])
	return loss, true
}

// rank keeps a score whose row is known to be an anomaly or not, and says whether it is one.
func (v *Values) rank(score float64, row int, labels *model.Column) (anomaly bool) {
	if labels == nil {
		return false
	}
	if _, err := labels.Label(row, model.Empty); err != nil {
		return false
	}
	label, err := labels.Label(row, model.Bool)
	if err != nil {
		v.strangers++
		return false
	}
	v.ranking.rows = append(v.ranking.rows, ranked{score: score, positive: label == "true"})
	return label == "true"
}

// Result has the figures of the rows so far. Without a replay, those of the baselines mean nothing.
func (v *Values) Result() Result {
	all := v.series.all.point()
	r := Result{Task: v.task, Rows: v.series.all.rows, Series: v.series.points()}
	if v.task == solver.Regress {
		r.MAE, r.MeanMAE, r.RepeatMAE, r.RMSE = all.Model, all.Constant, all.Repeat, math.Sqrt(v.squared/v.labels.count)
		r.R2, r.Coverage = 1-v.squared/v.labels.squares, float64(v.inside)/float64(v.intervals)
		return r
	}
	if r.AlertRate = all.Model; v.strangers > 0 {
		r.Warnings = []string{fmt.Sprintf("%d labels are not 0 or 1, so there is no AUC; write 1 for an anomaly, and 0 for any other row", v.strangers)}
		return r
	}
	auc, averagePrecision := v.ranking.areas()
	r.AUC, r.AveragePrecision = known(auc), known(averagePrecision)
	return r
}
