package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/hinge/hinge/model"
)

// Incident is a finding that stays in view after it is over.
type Incident struct {
	model.Finding
	// Blames says that the trainer's models may have learned from wrong rows. LastGood is then the last version that had learned no row of it, or 0 if the history has none.
	Blames   bool   `json:"blames,omitempty"`
	LastGood uint64 `json:"last_good,omitempty"`
	Sought   bool   `json:"sought,omitempty"` // LastGood is known
}

// isLastGood says whether an incident keeps a version in the history.
func (h Head) isLastGood(version uint64) bool {
	return slices.ContainsFunc(h.Incidents, func(i Incident) bool { return i.LastGood == version })
}

// KeepIncidents stores the incidents that track makes of a head's, and finds the last good version of each new one.
func (l *Ledger) KeepIncidents(ctx context.Context, track func(Head) []Incident) (Head, error) {
	return l.update(ctx, func(h *Head) (string, error) {
		incidents := track(*h)
		if h.Format == 1 || h.HasIncidents(incidents) {
			return unchanged, nil
		}
		// Whatever drops a version after this listing writes a record first, which this one would not follow.
		if err := l.FindLastGood(ctx, *h, incidents); err != nil {
			return unchanged, err
		}
		h.Incidents = incidents
		return "incident", nil
	})
}

// FindLastGood gives each incident its last good version, unless that has been sought.
func (l *Ledger) FindLastGood(ctx context.Context, h Head, incidents []Incident) error {
	for i := range incidents {
		incident := &incidents[i]
		if !incident.Blames || incident.Sought {
			continue
		}
		history, err := l.List(ctx)
		if err != nil {
			return err
		}
		incident.LastGood, incident.Sought = h.lastBefore(history, incident.Since), true
	}
	return nil
}

// HasIncidents says whether the head has just these, each with its last good version, so that there is nothing to store.
func (h Head) HasIncidents(incidents []Incident) bool {
	isOpen := func(i Incident) bool { return i.Blames && !i.Sought }
	return slices.Equal(h.Incidents, incidents) && !slices.ContainsFunc(incidents, isOpen) // all their times are in UTC
}

// lastBefore returns the newest version that was trained on input from before a time, or 0.
func (h Head) lastBefore(history []Manifest, at time.Time) uint64 {
	for _, m := range slices.Backward(history) {
		if !m.Uploaded && m.Position.After(h.Start) && m.Position.Time < at.UnixNano() && !slices.Contains(h.Dropping, m.Version) {
			return m.Version
		}
	}
	return 0
}

// Acknowledge lets the incidents that were noticed up to a time go once they are over.
func (l *Ledger) Acknowledge(ctx context.Context, noticed time.Time) error {
	_, err := l.update(ctx, func(h *Head) (string, error) {
		if !noticed.After(h.Acknowledged) {
			return unchanged, nil
		}
		h.Acknowledged = noticed.UTC()
		return "incident", nil
	})
	return err
}
