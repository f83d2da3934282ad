package model

import (
	"cmp"
	"context"
	"errors"
)

// reweigh runs a round of relevance on a window, if one is due. It solves the
// window itself, since the last Model depends on when Update was called.
func (p *parts) reweigh(rows *rowStore, report *reporter) {
	relevance := &p.features.relevance
	if !relevance.due(rows.len()) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(p.spec.Retrain.Budget, updateBudget))
	defer cancel()
	m, err := p.train(ctx, rows)
	if errors.Is(err, ErrTooFewClasses) || errors.Is(err, ErrTooFewRows) {
		return // it costs nothing to try again after the next batch
	}
	relevance.endRound()
	// The next Update meets any other error, and reports it.
	if err == nil && relevance.learn(m, rows.all()) {
		p.refreeze(rows, report)
	}
}

// Fit takes its weights from so many rounds, each on about so many rows at most.
// The weights have all but settled by then, and a large file costs little more than without them.
const fitRounds, fitRoundRows = 3, 4000

// learnRelevance runs Fit's rounds of relevance, if that is on. It leaves any error for the fit itself to meet.
func (f *fitting) learnRelevance(ctx context.Context, report *reporter) {
	if f.spec.Relevance == 0 || f.rows.len() < leastRoundRows {
		return
	}
	for range fitRounds {
		if f.features.place(f.rows.all()) != nil {
			return
		}
		sample := f.thinned(1 + (f.rows.len()-1)/fitRoundRows)
		m, err := sample.train(ctx, sample.rows)
		if err != nil || ctx.Err() != nil || !f.features.relevance.learn(m, sample.rows.all()) {
			return
		}
		f.refreeze(f.rows, report)
	}
}

// thinned returns a fitting with the same features, and the first of every so many rows of each class.
func (f *fitting) thinned(every int) fitting {
	thin, dealt := fitting{parts: f.parts, rows: newRowStore(f.spec.Limits)}, map[*class]int{}
	thin.task, thin.spec.Retrain.MinRows = f.task.blank(), 0
	for _, r := range f.rows.all() {
		if dealt[r.class]%every == 0 {
			twin := *r
			thin.rows.add(&twin, r.class.label, f.columns.labelKind)
		}
		dealt[r.class]++
	}
	return thin
}

// relearnRelevance gives a fold features of its own, and returns the points that they give to the rows it
// holds out. Weights that had seen those rows' labels would flatter it.
func (f *fitting) relearnRelevance(ctx context.Context, heldOut []*row) (points [][]float64) {
	own, unheard := *f.features, newReportHistory().begin()
	f.features = &own
	own.relevance.forget(0)
	f.refreeze(f.rows, &unheard)
	f.learnRelevance(ctx, &unheard)
	for _, r := range heldOut {
		x := make([]float64, own.width())
		own.frozen.point(x, r.example)
		points = append(points, x)
	}
	return points
}
