package model

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hinge/hinge/internal/compute/cores"
)

// member is one SVM: its rows, their features, and the task that solves them. With no Pool there is one.
type member struct {
	*memberSpec // its choices resolved

	columns *columnReader // only read
	data    *trainingData
	task    *task
	problem error // why its last update gave no Model
}

// train makes the Model of the member's rows, on which the features are frozen.
func (m *member) train(ctx context.Context) (*Model, error) {
	began, rows, features := time.Now(), m.data.rows, m.data.features
	err := m.task.check(rows)
	if err == nil {
		err = features.place(rows.all())
	}
	if err != nil {
		m.task.dropProblems() // they would keep the rows that have left
		return nil, err
	}
	model, err := m.task.train(ctx, trainingSet{
		rows: rows, labelKind: m.columns.labelKind, labels: m.data.labels.scaling(), frozen: features.frozen, kernel: features.kernel,
	})
	if err != nil {
		return nil, err
	}
	s := &model.summary
	s.Scaler, s.Kernel, s.Solver = m.Scaler, m.Kernel, m.Solver
	s.RowsSeen, s.Rows, s.Metrics = rows.seen, rows.len(), unknownMetrics(m.Task) // unknown until it is judged
	model.idName, model.idKind, model.reject = m.Columns.ID, m.columns.idKind, m.Columns.Missing == "reject"
	if err := model.prepareFor(m.task.expects()); err != nil {
		return nil, err
	}
	s.FitSeconds = time.Since(began).Seconds()
	return model, nil
}

// update trains the members side by side. It fails unless one that serves has a new Model, and then none keeps its own.
func (p *parts) update(ctx context.Context) error {
	if err := p.checkMinRows(); err != nil {
		for _, m := range p.members {
			m.task.dropProblems() // they would keep the rows that have left
		}
		return err
	}
	models := make([]*Model, len(p.members))
	workers := cores.Background()
	if p.members[0].task.forKey { // they share a workbench, and other keys have the other cores
		workers = 1
	}
	cores.Each(len(p.data), workers, func(d int) {
		for i, m := range p.members {
			if m.data == p.data[d] { // these take turns, as they mark the same rows
				models[i], m.problem = m.train(ctx)
			}
		}
	})
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	if !slices.ContainsFunc(p.members, func(m *member) bool { return !m.shadow && m.problem == nil }) {
		widest := p.widest().members
		return widest[slices.IndexFunc(widest, func(m *member) bool { return !m.shadow })].problem
	}
	for i, m := range p.members {
		if m.task.forKey { // only a Model of the present window can rest
			m.task.keep(nil)
		}
		m.task.keep(cmp.Or(models[i], m.task.model))
	}
	return nil
}

// lastModel returns the member's latest Model, which may be nil. While a short window has one
// class, that is the Model of an earlier window. It is given up once the columns are others.
func (m *member) lastModel() *Model {
	if last := m.task.model; last != nil && last.frozen.sameLayout(m.data.schema) {
		return last
	}
	return nil
}
