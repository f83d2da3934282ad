package model

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/hinge/hinge/internal/compute/cores"
)

// maxSharedRows bounds the rows of the shared Model, which answers only for new and small keys.
const maxSharedRows = 20_000

// keyedFitting reads rows once, and fits them key by key. Its own parts make the shared Model.
type keyedFitting struct {
	fitting
	all   []arrival
	keys  []string // in the order in which they came
	byKey map[string][]arrival
}

func fitByKey(ctx context.Context, p parts, batches iter.Seq2[Rows, error], options FitOptions) (*Model, Report, error) {
	f, report := keyedFitting{fitting: fitting{p}, byKey: map[string][]arrival{}}, p.history.begin()
	busy, err := readAll(ctx, batches, &report, f.read)
	if err != nil {
		return nil, report.finish(), err
	}
	began := time.Now()
	shared, err := f.fitOn(ctx, f.parts, spread(f.all, maxSharedRows, f.columns.labelKind), options, &report)
	f.columns.warnOfClocks(&report)
	f.columns.settle(&report)
	if err != nil {
		return nil, report.finish(), err
	}
	files, err := f.fitKeys(ctx, options, &report)
	if err != nil {
		return nil, report.finish(), err
	}
	report.Accepted, shared.summary.FitSeconds = len(f.all), (busy + time.Since(began)).Seconds()
	return shared.WithKeys(p.spec.Columns.Key, files), report.finish(), nil
}

func (f *keyedFitting) read(rows Rows, report *reporter) error {
	if limit := f.spec.Limits.WindowRows; len(f.all)+rows.Len > limit {
		return fmt.Errorf("there are more rows than limits.window_rows, which is %d", limit)
	}
	keyed, firstKey := rows.ByKey(f.spec.Columns.Key), f.numbering().reserveKeys(rows.Len)
	if keyed.err != nil {
		return keyed.err
	}
	batch := f.columns.openLabelled(rows, int64(len(f.all)), nil, time.Time{}, report)
	if batch == nil {
		return report.fatal
	}
	arrivals := batch.read()
	if len(arrivals) == 0 {
		return report.fatal
	}
	if f.columns.outgrownBy(batch) {
		move := newRelayout(f.columns.schema, batch.schema)
		for _, a := range f.all {
			a.move(move)
		}
	}
	f.columns.adopt(batch, arrivals, report)
	keyByPlace(arrivals, firstKey)
	for _, a := range arrivals {
		key := keyed.keyOf(a.place)
		if key == "" {
			report.refuse(a.place, codeRow, keyed.whyNoKey(a.place))
			continue
		}
		if f.byKey[key] == nil {
			f.keys = append(f.keys, strings.Clone(key))
		}
		a.place = noPlace
		f.all, f.byKey[key] = append(f.all, a), append(f.byKey[key], a)
	}
	return report.fatal
}

// spread returns at most about so many of the arrivals, taken evenly from each class.
func spread(arrivals []arrival, most int, labelKind Kind) (some []arrival) {
	every, dealt := 1+(len(arrivals)-1)/most, map[string]int{}
	for _, a := range arrivals {
		class := classOfLabel(a.label, labelKind)
		if dealt[class]++; (dealt[class]-1)%every == 0 {
			some = append(some, a)
		}
	}
	return some
}

// fitOn gives parts that have no rows copies of the arrivals, and fits them.
func (f *keyedFitting) fitOn(ctx context.Context, p parts, arrivals []arrival, options FitOptions, report *reporter) (*Model, error) {
	if len(arrivals) > 0 {
		p.moveRows(f.columns.schema)
		p.store(new(trainingData).twins(arrivals), report, func(*trainingData, []arrival) {})
	}
	if report.fatal != nil {
		return nil, report.fatal
	}
	return (&fitting{p}).fit(ctx, options, report)
}

// fitKeys returns the model file of each key that can have one, and warns of the others.
func (f *keyedFitting) fitKeys(ctx context.Context, options FitOptions, report *reporter) (map[string][]byte, error) {
	config := f.spec.Keys.WithDefaults()
	files, errs := make([][]byte, len(f.keys)), make([]error, len(f.keys))
	cores.Each(len(f.keys), cores.Count(), func(i int) {
		switch rows := f.byKey[f.keys[i]]; {
		case i >= config.Limit:
			errs[i] = fmt.Errorf("it came after keys.limit, which is %d", config.Limit)
		case len(rows) < config.MinRows:
			errs[i] = fmt.Errorf("it has %d rows, and keys.min_rows is %d", len(rows), config.MinRows)
		case ctx.Err() == nil:
			files[i], errs[i] = f.fitKey(ctx, rows, options)
		}
	})
	own, left := map[string][]byte{}, []int{}
	for i, key := range f.keys {
		if errs[i] == nil {
			own[key] = files[i]
		} else {
			left = append(left, i)
		}
	}
	if len(left) > 0 {
		report.warn(fmt.Sprintf("the shared model answers for %d of the %d keys; the first is %s: %v", len(left), len(f.keys), quote(f.keys[left[0]]), errs[left[0]]))
	}
	return own, ctx.Err()
}

func (f *keyedFitting) fitKey(ctx context.Context, rows []arrival, options FitOptions) ([]byte, error) {
	p := f.blankForKey(recentRows)
	p.columns.follow(f.columns)
	m, err := f.fitOn(ctx, p, rows, options, new(newKeyHistory().begin()))
	switch {
	case err != nil:
		return nil, err
	case !m.summary.Converged:
		return nil, errors.New("its model did not converge: " + m.summary.Advice)
	case !m.canServe(p.spec.Decision):
		return nil, errors.New("it has too few rows of some class for the probabilities that decision.costs and decision.threshold need")
	}
	return m.MarshalBinary()
}
