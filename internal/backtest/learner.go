package backtest

import (
	"context"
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
	// Model is nil before the first. With keys it is a shared one.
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
	return newFleet(spec)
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
