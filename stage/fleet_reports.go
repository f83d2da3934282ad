package stage

import (
	"slices"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/rowset"
	"github.com/hinge/hinge/model"
)

// fleetReports gathers the summaries and vectors of the models in one bundle.
type fleetReports struct {
	models, left int // how many there are so far, and about how many are to come
	vectorsLeft  int // they share publish.vectors

	sums      ledger.Facts
	summaries keyed[model.Summary] // has the pairs of all the models
	vectors   []keyed[model.Vectors]
}

// keyed is a report with the key of each of its rows.
type keyed[Report any] struct {
	report Report
	keys   []string
}

func newFleetReports(vectors, models int) *fleetReports {
	return &fleetReports{left: models, vectorsLeft: vectors, sums: ledger.Facts{Converged: true}}
}

// add keeps nothing of the model's memory.
func (r *fleetReports) add(key string, m *model.Model) {
	s := m.Summary()
	r.sums.Rows, r.sums.SupportVectors = r.sums.Rows+s.Rows, r.sums.SupportVectors+max(s.SupportVectors, 0)
	r.sums.Classes, r.sums.Converged = max(r.sums.Classes, len(s.Classes)), r.sums.Converged && s.Converged
	all := &r.summaries
	if r.models == 0 {
		all.report = model.Summary{Task: s.Task, LabelKind: s.LabelKind, Members: s.Members}
	}
	all.report.Pairs, all.keys = append(all.report.Pairs, s.Pairs...), append(all.keys, slices.Repeat([]string{key}, len(s.Pairs))...)

	if share := (r.vectorsLeft + max(r.left, 1) - 1) / max(r.left, 1); share > 0 {
		r.addVectors(key, m.Vectors(share))
	}
	r.models, r.left = r.models+1, r.left-1
}

// addVectors starts another table for a model that has other columns, so that a key's List stays one beside another's SparseList.
func (r *fleetReports) addVectors(key string, v model.Vectors) {
	r.vectorsLeft -= len(v.List)
	ids := model.Rows{Len: len(v.List), Columns: []model.Column{v.IDs}}
	at := slices.IndexFunc(r.vectors, func(t keyed[model.Vectors]) bool {
		return t.report.IDs.Kind == v.IDs.Kind && slices.EqualFunc(t.report.Features.Columns, v.Features.Columns, rowset.Alike)
	})
	if at < 0 {
		first := v
		first.List, first.IDs, first.Features = nil, rowset.EmptyLike(ids).Columns[0], rowset.EmptyLike(v.Features)
		at, r.vectors = len(r.vectors), append(r.vectors, keyed[model.Vectors]{report: first})
	}
	all := &r.vectors[at]
	allIDs := model.Rows{Len: len(all.keys), Columns: []model.Column{all.report.IDs}}
	rowset.Append(&allIDs, ids)
	rowset.Append(&all.report.Features, v.Features)
	all.report.IDs, all.report.List = allIDs.Columns[0], append(all.report.List, v.List...)
	all.keys = append(all.keys, slices.Repeat([]string{key}, len(v.List))...)
}

// facts describes the version, given the state of its fleet.
func (r *fleetReports) facts(state model.State) ledger.Facts {
	facts := r.sums
	facts.Keys, facts.Changed = state.Keys.OwnModels, r.models
	facts.NoteMetrics(state.Metrics)
	return facts
}

// tables takes the version that the models got in the end.
func (r *fleetReports) tables(version uint64, partition int) (summaries, vectors []*arrowio.Table) {
	if all := r.summaries; r.models > 0 {
		for i := range all.report.Pairs {
			all.report.Pairs[i].Version = version
		}
		summaries = append(summaries, arrowio.ByKey(arrowio.Summaries(all.report), all.keys, partition))
	}
	for _, all := range r.vectors {
		all.report.Version = version
		vectors = append(vectors, arrowio.ByKey(arrowio.Vectors(all.report), all.keys, partition))
	}
	return summaries, vectors
}
