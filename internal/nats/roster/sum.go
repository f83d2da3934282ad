package roster

import (
	"slices"

	"github.com/hinge/hinge/internal/partitions"
	"github.com/hinge/hinge/model"
)

// Sum returns the state of several partitions as one.
func Sum(held []Trainer) *Trainer {
	var all Trainer
	if len(held) > 0 {
		all.Partition, all.Sequence = held[0].Partition, held[0].Sequence
	}
	states := make([]model.State, len(held))
	for i, t := range held {
		all.Partition, all.Sequence, all.Lag, states[i] = min(all.Partition, t.Partition), min(all.Sequence, t.Sequence), max(all.Lag, t.Lag), t.Learner
	}
	all.Learner = partitions.Sum(states)
	return &all
}

// Trainers returns the state of a stage's training, from all its workers, or nil if none trains.
func Trainers(workers []Worker) *Trainer {
	var all []Trainer
	for _, w := range workers {
		if w.Trainer != nil && w.Trainer.Learner.Keys == nil {
			return w.Trainer
		} else if w.Trainer != nil {
			all = append(all, *w.Trainer)
		}
	}
	if all == nil {
		return nil
	}
	return Sum(all)
}

// Partition returns the state of one that the worker trains, or nil.
func (w Worker) Partition(number int) *Trainer {
	if at := slices.IndexFunc(w.Partitions, func(t Trainer) bool { return t.Partition == number }); at >= 0 {
		return &w.Partitions[at]
	}
	return nil
}

// WithoutColumns leaves out of each partition's state what is long, and much the same in all.
func WithoutColumns(held []Trainer) []Trainer {
	held = slices.Clone(held)
	for i := range held {
		l := &held[i].Learner
		l.Columns, l.Relevance, l.Members, l.Metrics.Classes, l.Serving.Metrics.Classes = nil, nil, nil, nil, nil
	}
	return held
}

// Brief leaves out all that a verdict can do without, for a broker that takes only small messages.
func (w Worker) Brief() Worker {
	w.Partitions = slices.Clone(w.Partitions)
	for i, t := range w.Partitions {
		l := t.Learner
		l.Serving.Metrics = model.Metrics{Rows: l.Serving.Metrics.Rows}
		w.Partitions[i].Learner = model.State{RowsSeen: l.RowsSeen, WaitingRows: l.WaitingRows, Problem: l.Problem, Serving: l.Serving}
	}
	return w
}
