package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/hinge/hinge/solver"
)

// FitOptions are the choices that only Fit has.
type FitOptions struct {
	// Probability calibrates the Model, and gives it Metrics, by five-fold
	// cross-validation, which takes about four times as long as the fit itself.
	// Costs or a threshold in the Spec imply it. It does nothing for another task: a regression is always cross-validated, for its interval.
	Probability bool
}

// Fit trains one Model on all the rows, whatever spec.Window says. Rows that
// cannot be used are left out, and the Report numbers them from the start of
// the first batch. Missing columns, labels that are no classes, and input past
// a limit are errors. A Pool's members that differ only in their window become one,
// and their weights come from five-fold cross-validation.
//
// With Columns.Key, each key that has Keys.MinRows rows of two classes gets a Model of its own, within the one that is returned.
func Fit(ctx context.Context, spec Spec, batches iter.Seq2[Rows, error], options FitOptions) (*Model, Report, error) {
	p, err := newParts(spec, false)
	if err != nil {
		return nil, Report{}, err
	}
	if spec.Columns.Key != "" {
		return fitByKey(ctx, p, batches, options)
	}
	f, report := fitting{p}, p.history.begin()
	busy, err := readAll(ctx, batches, &report, f.read)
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
type fitting struct{ parts }

// mergeWindows leaves one of the members that differ only in their window, which Fit has no use for.
func mergeWindows(members []memberSpec) (merged []memberSpec) {
	for _, m := range members {
		m.Window = ""
		own := m.Resolved()
		if !slices.ContainsFunc(merged, func(other memberSpec) bool {
			return other.shadow == m.shadow && reflect.DeepEqual(other.Resolved(), own)
		}) {
			merged = append(merged, m)
		}
	}
	return merged
}

// readAll takes in every batch, and returns the time spent other than waiting for them.
func readAll(ctx context.Context, batches iter.Seq2[Rows, error], report *reporter, read func(Rows, *reporter) error) (busy time.Duration, err error) {
	for rows, err := range batches {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		began := time.Now()
		if err := read(rows, report); err != nil {
			return 0, err
		}
		report.offset += rows.Len
		busy += time.Since(began)
	}
	return busy, nil
}

func (f *fitting) read(rows Rows, report *reporter) error {
	if limit := f.spec.Limits.WindowRows; f.numbering().len()+rows.Len > limit {
		return fmt.Errorf("there are more rows than limits.window_rows, which is %d", limit)
	}
	firstKey := f.numbering().reserveKeys(rows.Len)
	batch := f.columns.openLabelled(rows, f.numbering().seen, nil, time.Time{}, report)
	if batch == nil {
		return report.fatal
	}
	if arrivals := batch.read(); len(arrivals) > 0 {
		if batch.schema != f.columns.schema {
			f.moveRows(batch.schema)
		}
		f.columns.adopt(batch, arrivals, report)
		keyByPlace(arrivals, firstKey)
		f.store(arrivals, report, func(*trainingData, []arrival) {})
	}
	return report.fatal
}

func (f *fitting) fit(ctx context.Context, options FitOptions, report *reporter) (*Model, error) {
	for _, d := range f.data {
		d.refreeze(report)
	}
	f.warnOfSettings(true, report)
	if f.columns.imputed > 0 { // a Learner only counts these, in its State
		report.warn(fmt.Sprintf("missing cells were filled in, in %d of the rows", f.columns.imputed))
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(f.spec.Retrain.Budget, fitBudget))
	defer cancel()
	for _, m := range f.members {
		m.learnRelevance(ctx, report)
	}
	err := f.update(ctx)
	if (errors.Is(err, ErrTooFewClasses) || errors.Is(err, errEmptyWindow)) && len(report.Refused) > 0 {
		err = fmt.Errorf("%w; %d rows were refused, the first because %s", err, report.Refused[0].Count, report.Refused[0].Reason)
	}
	if err != nil {
		return nil, err
	}
	for _, m := range f.members {
		if m.problem != nil {
			report.warn(fmt.Sprintf("the member %s is left out: %v", m.name, m.problem))
		}
	}
	if f.spec.Task != solver.Classify {
		return f.finishValues(ctx, report)
	}
	var heldOut []foldScores
	f.judge.spellCosts(f.columns.labelKind)
	options.Probability = options.Probability || f.spec.Decision.overrulesVote()
	if options.Probability || len(f.members) > 1 {
		if heldOut, err = f.crossValidate(ctx); err != nil {
			return nil, err
		}
		f.weighMembers(heldOut)
	}
	m := f.combine()
	if m.judgeBy(f.judge); options.Probability {
		f.calibrate(m, heldOut, report)
	}
	return m, nil
}
