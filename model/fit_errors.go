package model

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hinge/hinge/solver"
)

// enoughHeldOut rows give a regression its interval and its members' weights, so a large file needs only one fold.
const enoughHeldOut = 1000

// finishValues returns the Model of a detector or a regression, whose members are trained.
func (f *fitting) finishValues(ctx context.Context, report *reporter) (*Model, error) {
	if f.spec.Task == solver.Detect {
		m := f.combine()
		if m.judgeBy(f.judge); m.summary.Rows < leastAlertRows {
			report.warn(fmt.Sprintf("the model flags nothing, since it takes %d rows to tell what is strange", leastAlertRows))
		}
		return m, nil
	}
	rows := f.numbering().all()
	values, err := f.predictHeldOut(ctx)
	if err != nil {
		return nil, err
	}
	var heldOut []int
	for i := range rows {
		if slices.ContainsFunc(values, func(own []float64) bool { return !math.IsNaN(own[i]) }) {
			heldOut = append(heldOut, i)
		}
	}
	f.weighByErrors(values, heldOut)
	m := f.combine()
	m.judgeBy(f.judgeErrors(m, values, heldOut))
	if math.IsNaN(m.summary.Low) {
		report.warn("there are too few rows, or too little of retrain.budget, to measure the model's errors, so low and high are null")
	}
	return m, nil
}

// predictHeldOut returns for each member what it makes of the rows that it was trained without, and NaN for the others.
func (f *fitting) predictHeldOut(ctx context.Context) (values [][]float64, err error) {
	n := f.numbering().len()
	for _, m := range f.members {
		own := slices.Repeat([]float64{math.NaN()}, n)
		for fold := 0; fold < folds && fold*n < folds*enoughHeldOut && m.task.model != nil && n > 1; fold++ {
			model, places, points, err := m.trainFold(ctx, func(i int) bool { return i%folds == fold })
			if err != nil && !m.shadow {
				return nil, fmt.Errorf("cross-validation: %w", err)
			}
			if model == nil {
				continue
			}
			decisions := make([]float64, len(points))
			model.decider.Decide(decisions, solver.Rows(points))
			for i, place := range places {
				own[place] = model.units.of(decisions[i])
			}
		}
		values = append(values, own)
	}
	return values, nil
}

// weighByErrors gives each member the errors that it would be charged in a stream like the file's rows.
func (f *fitting) weighByErrors(values [][]float64, heldOut []int) {
	rows, sums := f.numbering().all(), make([]float64, len(values))
	for m, own := range values {
		for _, i := range heldOut {
			if miss := math.Abs(own[i] - rows[i].number); finite(miss) {
				sums[m] += miss
			} else {
				sums[m] += math.Abs(rows[i].number - f.data[0].labels.Centre)
			}
		}
	}
	for m := 0; m < len(f.judge.standings) && slices.Min(sums) > 0; m++ {
		f.judge.standings[m].errors = min(float64(len(heldOut)), errorHalfLife/math.Ln2) * sums[m] / slices.Min(sums)
	}
}

// judgeErrors returns a judge that has seen m's errors on the rows that were held out.
func (f *fitting) judgeErrors(m *Model, values [][]float64, heldOut []int) *judge {
	rows, j := f.numbering().all(), newJudge(solver.Regress, Decision{}, len(heldOut))
	r, mean := j.referee.(*errorReferee), stat.Mean(numbersOf(rows), nil)
	for _, i := range heldOut {
		value := 0.0
		for _, svm := range m.each() {
			if svm.weight > 0 {
				value += svm.weight * values[slices.IndexFunc(f.members, func(other *member) bool { return other.name == svm.name })][i]
			}
		}
		if y := rows[i].number; finite(value) {
			r.own.add(miss{model: y - value, mean: y - mean, last: y - rows[max(i-1, oneIf(i == 0))].number})
			r.news++
		}
	}
	return j
}

func numbersOf(rows []*row) []float64 {
	numbers := make([]float64, len(rows))
	for i, r := range rows {
		numbers[i] = r.number
	}
	return numbers
}
