package model

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrTooFewRows is wrapped by the error of an Update or a Fit that has fewer rows than retrain.min_rows.
var ErrTooFewRows = errors.New("a model needs more rows")

// parts are those that a Learner and Fit both have. Each owns its state, and
// knows of the others only what it is handed.
type parts struct {
	spec Spec // its choices resolved

	columns  *columnReader
	features *featureSpace
	task     *classifier
	judge    *judge
	history  *reportHistory
}

// newParts makes the parts for a stream or, if streaming is false, for a single
// fit. Its error names the config key at fault.
func newParts(spec Spec, streaming bool) (p parts, err error) {
	if err := spec.checkValues(); err != nil {
		return p, err
	}
	p = parts{
		spec:    spec.resolved(),
		columns: &columnReader{config: spec.Columns, limits: spec.Limits, readsTime: streaming},
		judge:   newJudge(recentRows),
		history: newReportHistory(),
	}
	p.features, err = newFeatureSpace(spec.Scaler, p.spec.Kernel, spec.Limits)
	if err != nil {
		return p, err
	}
	p.features.relevance, err = newRelevance(p.spec)
	if err != nil {
		return p, err
	}
	p.task, err = newClassifier(spec.Solver, spec.Columns.Positive, streaming)
	return p, err
}

// refreeze fits the features to the rows. If that changes no point and no
// kernel value, the warm solvers carry on.
func (p *parts) refreeze(rows *rowStore, report *reporter) {
	if p.features.refreeze(p.columns.schema, rows, report) {
		p.task.dropPairs()
	}
}

// train makes the Model of the rows, on which the features are frozen.
func (p *parts) train(ctx context.Context, rows *rowStore) (*Model, error) {
	began := time.Now()
	classes, weights, err := p.task.chooseClasses(rows)
	if least := p.spec.Retrain.MinRows; rows.len() < least {
		err = fmt.Errorf("%w: there are %d rows, and retrain.min_rows is %d", ErrTooFewRows, rows.len(), least)
	}
	if err == nil {
		err = p.features.place(rows.all())
	}
	if err != nil {
		p.task.dropPairs() // they would keep the rows that have left
		return nil, err
	}
	labelKind := p.columns.labelKind
	m, err := p.task.train(ctx, trainingSet{
		classes: classes, weights: weights, labelKind: labelKind, frozen: p.features.frozen, kernel: p.features.kernel,
	})
	if err != nil {
		return nil, err
	}
	s := &m.summary
	s.Scaler, s.Kernel, s.Solver = p.spec.Scaler, p.spec.Kernel, p.spec.Solver
	s.RowsSeen, s.Rows = rows.seen, rows.len()
	m.idName, m.idKind, m.reject = p.spec.Columns.ID, p.columns.idKind, p.spec.Columns.Missing == "reject"
	s.Metrics, m.curve = p.judge.metrics(labelKind), p.judge.curve(m.question())
	if err := m.prepare(); err != nil {
		return nil, err
	}
	s.FitSeconds = time.Since(began).Seconds()
	return m, nil
}
