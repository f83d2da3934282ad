package model

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// folds is the number that LIBSVM uses for its probabilities.
const folds = 5

// foldScores holds, for each row, what a member that was trained without it made of it.
type foldScores []heldOut

type heldOut struct {
	classes []string  // nil if its fold gave no Model
	scores  []float64 // of each class
	class   int       // the one that the vote chose
}

// crossValidate predicts each row with members that were trained without it.
func (f *fitting) crossValidate(ctx context.Context) ([]foldScores, error) {
	rows := f.numbering().all()
	foldOf, dealt := make([]int, len(rows)), map[*class]int{}
	for i, r := range rows {
		foldOf[i] = dealt[r.class] % folds
		dealt[r.class]++
	}
	all := make([]foldScores, len(f.members))
	for i, m := range f.members {
		all[i] = make(foldScores, len(rows))
		for fold := 0; fold < folds && m.task.model != nil; fold++ {
			err := m.scoreFold(ctx, func(i int) bool { return foldOf[i] == fold }, all[i])
			if err != nil && !errors.Is(err, ErrTooFewClasses) && !m.shadow {
				return nil, fmt.Errorf("cross-validation: %w", err)
			}
		}
	}
	return all, nil
}

// trainFold trains on the rows that are not held out, and returns the places and points of the others. The Model is nil if it was cut short, which would mislead.
// The fold has its own rows and task, and shares the features of the whole unless those learn from labels.
func (m *member) trainFold(ctx context.Context, isHeldOut func(i int) bool) (model *Model, places []int, points [][]float64, err error) {
	fold := m.subset(func(i int, _ *row) bool { return !isHeldOut(i) })
	var others []*row
	for i, r := range m.data.rows.all() {
		if isHeldOut(i) {
			places, points, others = append(places, i), append(points, r.x), append(others, r)
		}
	}
	if m.Relevance > 0 && fold.data.rows.len() > 0 {
		points = fold.relearnRelevance(ctx, others)
	}
	if model, err = fold.train(ctx); err != nil || ctx.Err() != nil {
		return nil, nil, nil, err
	}
	return model, places, points, nil
}

// scoreFold scores the rows that are held out, with a Model of the others.
func (m *member) scoreFold(ctx context.Context, isHeldOut func(i int) bool, into foldScores) error {
	model, places, points, err := m.trainFold(ctx, isHeldOut)
	if model == nil {
		return err
	}
	model.eachBallot(points, func(i int, b ballot, class int, _ float64) {
		scores := make([]float64, b.k)
		if b.scoreAll(scores) >= 0 {
			into[places[i]] = heldOut{model.summary.Classes, scores, class}
		}
	})
	return nil
}

// subset returns a member with the same features, a task of its own, and copies of the chosen rows.
func (m *member) subset(chosen func(i int, r *row) bool) *member {
	part := &member{memberSpec: m.memberSpec, columns: m.columns, task: m.task.blank()}
	part.data = &trainingData{schema: m.data.schema, rows: newRowStore(m.Limits), features: m.data.features, members: []*member{part}}
	if m.data.labels != nil {
		part.data.labels = new(*m.data.labels)
	}
	for i, r := range m.data.rows.all() {
		if chosen(i, r) {
			part.data.rows.add(new(*r), r.label(), m.columns.labelKind)
		}
	}
	return part
}

// weighMembers gives each member the errors that it would make in a stream like the file's rows.
func (f *fitting) weighMembers(all []foldScores) {
	rows := f.numbering().all()
	costs := f.judge.costs
	remembered := min(1, errorHalfLife/math.Ln2/float64(len(rows))) / costs.unit()
	for i := range f.judge.standings {
		for at, r := range rows {
			if said := all[i][at]; said.classes == nil || said.classes[said.class] != r.class.label {
				f.judge.standings[i].errors += remembered * costs.of(r.class.label)
			}
		}
	}
}
