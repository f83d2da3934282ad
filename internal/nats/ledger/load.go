package ledger

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/hinge/hinge/model"
)

// Describe returns the start of a manifest for a model that is published at a given time.
func Describe(m *model.Model, at time.Time) Manifest {
	s := m.Summary()
	facts := Facts{Rows: s.Rows, Classes: len(s.Classes), SupportVectors: s.SupportVectors, Converged: s.Converged}
	facts.NoteMetrics(s.Metrics)
	return Manifest{At: at.UTC(), Facts: facts}
}

// NoteMetrics sets the accuracies.
func (f *Facts) NoteMetrics(m model.Metrics) {
	known := func(x float64) *float64 {
		if math.IsNaN(x) {
			return nil
		}
		return &x
	}
	f.Accuracy, f.Majority, f.Repeat = known(m.Accuracy), known(m.MajorityAccuracy), known(m.RepeatAccuracy)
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
