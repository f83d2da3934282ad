package ledger

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Describe returns the start of a manifest for a model that is published at a given time.
func Describe(m *model.Model, at time.Time) Manifest {
	s := m.Summary()
	facts := Facts{Rows: s.Rows, Classes: len(s.Classes), SupportVectors: s.SupportVectors, Converged: s.Converged}
	facts.NoteMetrics(s.Metrics)
	return Manifest{At: at.UTC(), Facts: facts}
}

// NoteMetrics sets the task, and its figures.
func (f *Facts) NoteMetrics(m model.Metrics) {
	known := func(x float64) *float64 {
		if math.IsNaN(x) {
			return nil
		}
		return &x
	}
	switch f.Task = m.Task; m.Task {
	case solver.Classify:
		f.Accuracy, f.Majority, f.Repeat = known(m.Accuracy), known(m.MajorityAccuracy), known(m.RepeatAccuracy)
	case solver.Detect:
		f.AlertRate = known(m.AlertRate)
	case solver.Regress:
		f.MAE, f.MeanMAE, f.RepeatMAE = known(m.MAE), known(m.MeanMAE), known(m.RepeatMAE)
	}
}

// Figures returns the task's main one, and its baselines'. Each may be nil.
func (f Facts) Figures() (own, constant, repeat *float64) {
	return cmp.Or(f.Accuracy, f.AlertRate, f.MAE), cmp.Or(f.Majority, f.MeanMAE), cmp.Or(f.Repeat, f.RepeatMAE)
}

// Load returns the model that a manifest announces.
func (l *Ledger) Load(ctx context.Context, manifest Manifest) (m *model.Model, err error) {
	file, err := l.Fetch(ctx, manifest.Object)
	if err == nil {
		m, err = model.Decode(file)
	}
	if err != nil {
		return nil, fmt.Errorf("model version %d: %w", manifest.Version, err)
	}
	// A version is given when the manifest is stored, which is after the file.
	if m.Version() != manifest.Version {
		m = m.Stamp(manifest.Version, manifest.At, nil)
	}
	return m, nil
}

// Decode returns the model in a file's bytes.
func (f File) Decode(data []byte) (*model.Model, error) {
	m, err := model.Decode(data)
	if err == nil && m.Version() != f.Version { // as in Load
		m = m.Stamp(f.Version, m.Summary().TrainedAt, nil)
	}
	return m, err
}

// NoteMembers adds those of a trained pool. It does nothing for another model.
func (m *Manifest) NoteMembers(s model.Summary) {
	for _, member := range s.Members {
		if !member.Shadow {
			m.RowsSeen, m.Members = s.RowsSeen, append(m.Members, Member{member.Name, float32(member.Weight), member.Rows})
		}
	}
}
