package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"
)

// FitOptions are the choices that only Fit has.
type FitOptions struct {
	// Probability calibrates the Model, and gives it Metrics, by five-fold
	// cross-validation, which takes about four times as long as the fit itself.
	Probability bool
}

// Fit trains one Model on all the rows, whatever spec.Window says. Rows that
// cannot be used are left out, and the Report numbers them from the start of
// the first batch. Missing columns, labels that are no classes, and input past
// a limit are errors.
func Fit(ctx context.Context, spec Spec, batches iter.Seq2[Rows, error], options FitOptions) (*Model, Report, error) {
	p, err := newParts(spec, false)
	if err == nil {
		err = checkSolver(p.task.solver, spec.Kernel, 0)
	}
	if err != nil {
		return nil, Report{}, err
	}
	f, report := fitting{parts: p, rows: newRowStore(spec.Limits)}, p.history.begin()
	busy, err := f.readAll(ctx, batches, &report)
	if err != nil {
		return nil, report.finish(), err
	}
	began := time.Now()
	m, err := f.fit(ctx, options, &report)
	f.columns.warnOfClocks(&report)
	f.columns.settle(&report)
	if err != nil {
		return nil, report.finish(), err
	}
	m.summary.FitSeconds = (busy + time.Since(began)).Seconds()
	return m, report.finish(), nil
}

// fitting wires the parts for Fit. It has no label join, and keeps every row.
type fitting struct {
	parts
	rows *rowStore
}

// readAll takes in every batch, and returns the time spent other than waiting for them.
func (f *fitting) readAll(ctx context.Context, batches iter.Seq2[Rows, error], report *reporter) (busy time.Duration, err error) {
	for rows, err := range batches {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		began := time.Now()
		if err := f.read(rows, report); err != nil {
			return 0, err
		}
		report.offset += rows.Len
		busy += time.Since(began)
	}
	return busy, nil
}

func (f *fitting) read(rows Rows, report *reporter) error {
	if limit := f.spec.Limits.WindowRows; f.rows.len()+rows.Len > limit {
		return fmt.Errorf("there are more rows than limits.window_rows, which is %d", limit)
	}
	firstKey := f.rows.reserveKeys(rows.Len)
	batch := f.columns.openLabelled(rows, f.rows.seen, nil, time.Time{}, report)
	if batch == nil {
		return report.fatal
	}
	if arrivals := batch.read(); len(arrivals) > 0 {
		if f.columns.outgrownBy(batch) {
			f.rows.move(newRelayout(f.columns.schema, batch.schema))
		}
		f.columns.adopt(batch, arrivals, report)
		keyByPlace(arrivals, firstKey)
		f.rows.admit(arrivals, f.columns.labelKind, report)
	}
	return report.fatal
}

func (f *fitting) fit(ctx context.Context, options FitOptions, report *reporter) (*Model, error) {
	f.refreeze(f.rows, report)
	f.task.warnOfClasses(f.rows, f.columns.labelKind, report)
	if f.columns.imputed > 0 { // a Learner only counts these, in its State
		report.warn(fmt.Sprintf("missing cells were filled in, in %d of the rows", f.columns.imputed))
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(f.spec.Retrain.Budget, fitBudget))
	defer cancel()
	f.learnRelevance(ctx, report)
	m, err := f.train(ctx, f.rows)
	if errors.Is(err, ErrTooFewClasses) && len(report.Refused) > 0 {
		err = fmt.Errorf("%w; %d rows were refused, the first because %s", err, report.Refused[0].Count, report.Refused[0].Reason)
	}
	if err == nil && options.Probability {
		err = f.crossValidate(ctx, m, report)
	}
	return m, err
}
