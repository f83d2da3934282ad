package backtest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hinge/hinge/internal/partitions"
	"github.com/hinge/hinge/model"
)

// fleet has a model for each key, in the partitions that a stage would have, since each has its own shared model.
type fleet struct {
	partitions []*model.Fleet
	column     string
}

func newFleet(spec model.Spec) (fleet, error) {
	f, count := fleet{column: spec.Columns.Key}, spec.Keys.WithDefaults().Partitions
	for p := range max(count, 1) { // a count below 1 gets its error there
		one, err := model.NewFleet(spec, model.Partition{Number: p, Of: count})
		if err != nil {
			return f, err
		}
		f.partitions = append(f.partitions, one)
	}
	return f, nil
}

func (f fleet) give(take func(*model.Fleet, *model.KeyedRows, time.Time) model.Report, rows model.Rows, at time.Time) (all model.Report) {
	keyed := rows.ByKey(f.column)
	for _, p := range f.partitions {
		report := take(p, keyed, at)
		all.Refused, all.Warnings = append(all.Refused, report.Refused...), append(all.Warnings, report.Warnings...)
	}
	return all
}

func (f fleet) Learn(rows model.Rows, at time.Time) model.Report {
	return f.give((*model.Fleet).Learn, rows, at)
}
func (f fleet) Await(rows model.Rows, at time.Time) model.Report {
	return f.give((*model.Fleet).Await, rows, at)
}

// Label leaves out the refusal of rows with no key, which were counted when they came.
func (f fleet) Label(rows model.Rows, at time.Time) model.Report {
	report := f.give((*model.Fleet).Label, rows, at)
	report.Refused = slices.DeleteFunc(report.Refused, func(r model.Refusal) bool { return r.Code == "bad_row" })
	return report
}

func (f fleet) Due() bool { return slices.ContainsFunc(f.partitions, (*model.Fleet).Due) }

func (f fleet) State() model.State {
	var states []model.State
	for _, p := range f.partitions {
		states = append(states, p.State())
	}
	return partitions.Sum(states)
}

func (f fleet) Model() *model.Model { return partitions.Fallback(f.partitions).Model }

func (f fleet) predict(rows model.Rows, reasons int) model.Predictions {
	return partitions.Predict(f.partitions, rows.ByKey(f.column), reasons)
}

// errNoSharedModel is no failure to report: the State has the cause, for as long as it lasts.
var errNoSharedModel = errors.New("there is no shared model yet")

func (f fleet) update(ctx context.Context) ([]string, error) {
	warnings := make([][]string, len(f.partitions))
	var updates sync.WaitGroup
	for p, one := range f.partitions {
		updates.Go(func() { warnings[p], _ = one.Update(ctx) }) // it fails only with the context
	}
	updates.Wait()
	err := ctx.Err()
	if err == nil && f.Model() == nil {
		err = errNoSharedModel
	}
	return slices.Concat(warnings...), err
}
