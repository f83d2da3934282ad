package backtest

import (
	"context"
	"errors"
	"time"

	"github.com/hinge/hinge/model"
)

// learner is what a replay drives: one window, or one for each key.
type learner interface {
	Learn(rows model.Rows, at time.Time) model.Report
	Await(rows model.Rows, at time.Time) model.Report
	Label(rows model.Rows, at time.Time) model.Report
	Due() bool
	State() model.State
	// Model is nil before the first. With keys it is the shared one.
	Model() *model.Model

	// predict needs a Model.
	predict(rows model.Rows, reasons int) model.Predictions
	// update leaves a Model, unless it fails.
	update(ctx context.Context) (warnings []string, err error)
}

func newLearner(spec model.Spec) (learner, error) {
	if spec.Columns.Key == "" {
		l, err := model.NewLearner(spec)
		return single{l}, err
	}
	f, err := model.NewFleet(spec, model.Partition{})
	return fleet{f, spec.Columns.Key}, err
}

// single has one model for all rows.
type single struct{ *model.Learner }

func (s single) predict(rows model.Rows, reasons int) model.Predictions {
	return s.Model().PredictWithEffects(rows, reasons)
}

func (s single) update(ctx context.Context) ([]string, error) {
	_, err := s.Update(ctx)
	return nil, err
}

// fleet has a model for each key, all in one partition.
type fleet struct {
	*model.Fleet
	column string
}

func (f fleet) Learn(rows model.Rows, at time.Time) model.Report {
	return f.Fleet.Learn(rows.ByKey(f.column), at)
}

func (f fleet) Await(rows model.Rows, at time.Time) model.Report {
	return f.Fleet.Await(rows.ByKey(f.column), at)
}

// Label leaves out the rows with no key, which were refused. Their labels would go to any key's row with the same id.
func (f fleet) Label(rows model.Rows, at time.Time) (all model.Report) {
	for from, to := range Runs(rows, f.column, func(key string) bool { return key != "" }) {
		report := f.Fleet.Label(slice(rows, from, to).ByKey(f.column), at)
		for _, refusal := range report.Refused {
			for i := range refusal.Rows {
				refusal.Rows[i] += from
			}
		}
		all.Refused, all.Warnings = append(all.Refused, report.Refused...), append(all.Warnings, report.Warnings...)
	}
	return all
}

func (f fleet) Model() *model.Model { return f.Fleet.Model("") }

func (f fleet) predict(rows model.Rows, reasons int) model.Predictions {
	keyed, shared := rows.ByKey(f.column), model.Answerer{Model: f.Model()}
	answerers := make([]model.Answerer, len(keyed.Keys))
	for i, key := range keyed.Keys {
		answerers[i] = shared
		if own := f.Fleet.Model(key); own != nil {
			answerers[i] = model.Answerer{Model: own, Own: true}
		}
	}
	return keyed.Predict(answerers, shared, reasons)
}

// errNoSharedModel is no failure to report: the Fleet's State has the cause, for as long as it lasts.
var errNoSharedModel = errors.New("there is no shared model yet")

func (f fleet) update(ctx context.Context) ([]string, error) {
	warnings, err := f.Update(ctx)
	if err == nil && f.Model() == nil {
		err = errNoSharedModel
	}
	return warnings, err
}
