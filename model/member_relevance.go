package model

import (
	"cmp"
	"context"
	"errors"
)

// reweigh runs a round of relevance on a window, if one is due. It solves the
// window itself, since the last Model depends on when Update was called.
func (m *member) reweigh(report *reporter) {
	rows, relevance := m.data.rows, &m.data.features.relevance
	if !relevance.due(rows.len()) || m.data.features.width() == 0 { // only dense features get weights from a solved model
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(m.Retrain.Budget, updateBudget))
	defer cancel()
	model, err := m.train(ctx)
	if errors.Is(err, ErrTooFewClasses) {
		return // it costs nothing to try again after the next batch
	}
	relevance.endRound()
	// The next Update meets any other error, and reports it.
	if err == nil && relevance.learn(model, rows.all()) {
		m.data.refreeze(report)
	}
}

// Fit takes its weights from so many rounds, each on about so many rows at most.
// The weights have all but settled by then, and a large file costs little more than without them.
const fitRounds, fitRoundRows = 3, 4000

// learnRelevance runs Fit's rounds of relevance, if that is on. It leaves any error for the fit itself to meet.
func (m *member) learnRelevance(ctx context.Context, report *reporter) {
	rows, features := m.data.rows, m.data.features
	if m.Relevance == 0 || rows.len() < leastRoundRows || features.width() == 0 {
		return
	}
	for range fitRounds {
		if features.place(rows.all()) != nil {
			return
		}
		every, dealt := 1+(rows.len()-1)/fitRoundRows, map[*class]int{}
		sample := m.subset(func(_ int, r *row) bool {
			dealt[r.class]++
			return (dealt[r.class]-1)%every == 0
		})
		model, err := sample.train(ctx)
		if err != nil || ctx.Err() != nil || !features.relevance.learn(model, sample.data.rows.all()) {
			return
		}
		m.data.refreeze(report)
	}
}

// relearnRelevance gives a fold features of its own, and returns the points that they give to the rows it
// holds out. Weights that had seen those rows' labels would flatter it.
func (m *member) relearnRelevance(ctx context.Context, heldOut []*row) (points [][]float64) {
	own, unheard := *m.data.features, newReportHistory().begin()
	m.data.features = &own
	own.relevance.forget(0)
	m.data.refreeze(&unheard)
	m.learnRelevance(ctx, &unheard)
	for _, r := range heldOut {
		points = append(points, own.frozen.point(make([]float64, own.width()), r.example))
	}
	return points
}
