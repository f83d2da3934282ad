package ledger

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// Uses reports whether a version is the pinned one, the newest or the trainer's last, which workers may load at any time.
func (h Head) Uses(version uint64) bool {
	return h.IsPinned(version) || version == h.Newest().version() || version == h.Trained.version()
}

// Delete removes versions from the history, however they are protected from thinning.
// It returns those that the head Uses: they stay until it no longer does, and a Prune then removes them.
func (l *Ledger) Delete(ctx context.Context, versions ...uint64) (inUse []uint64, err error) {
	err = l.conn.Retry(ctx, "deleting models", func() error {
		gone, err := l.drop(ctx, l.update, func(Head) []uint64 { return versions })
		inUse = without(versions, gone)
		return err
	})
	return inUse, err
}

// updater is the update of a Ledger, or of a Term.
type updater func(context.Context, func(*Head) (string, error)) (Head, error)

// drop removes the chosen versions, and those that an earlier call has left. It returns all that went.
// The choice is recorded before it is acted on, so it cannot cross a pin, and outlasts a crash.
func (l *Ledger) drop(ctx context.Context, update updater, choose func(Head) []uint64) (gone []uint64, err error) {
	if _, err := update(ctx, func(h *Head) (string, error) {
		all := slices.Concat(h.Dropping, choose(*h))
		slices.Sort(all)
		all = slices.Compact(all)
		gone = slices.DeleteFunc(slices.Clone(all), h.Uses)
		return h.setDropping(all), nil
	}); err != nil || len(gone) == 0 {
		return nil, err
	}
	if err := l.removeModels(ctx, gone); err != nil {
		return nil, err
	}
	_, err = update(ctx, func(h *Head) (string, error) {
		if slices.Contains(gone, h.Uploaded.version()) {
			h.Uploaded = nil
		}
		return h.setDropping(without(h.Dropping, gone)), nil
	})
	return gone, err
}

func without(versions, others []uint64) []uint64 {
	return slices.DeleteFunc(slices.Clone(versions), func(v uint64) bool { return slices.Contains(others, v) })
}

func (h *Head) setDropping(versions []uint64) (kind string) {
	if slices.Equal(h.Dropping, versions) {
		return unchanged
	}
	h.Dropping, h.Incidents = versions, slices.Clone(h.Incidents)
	for i, incident := range h.Incidents {
		if slices.Contains(versions, incident.LastGood) {
			h.Incidents[i].LastGood, h.Incidents[i].Sought = 0, false // an older one may do
		}
	}
	return "prune"
}

// removeModels removes the manifests before their objects, so that none is left dangling.
func (l *Ledger) removeModels(ctx context.Context, versions []uint64) error {
	var objects []Object
	for _, version := range versions {
		manifest, err := l.lookUp(ctx, version)
		if manifest == nil && err == nil {
			continue
		} else if err != nil {
			return err
		}
		parts, err := l.partsOf(ctx, manifest.Object)
		if err == nil || errors.Is(err, ErrGone) {
			objects, err = append(objects, parts...), l.purgeRecord(ctx, modelRecord(version))
		}
		if err != nil {
			return err
		}
	}
	return l.removeUnnamed(ctx, objects)
}

func (l *Ledger) purgeRecord(ctx context.Context, kind string) error {
	control, err := l.conn.JS.Stream(ctx, l.names.Control())
	if err != nil {
		return err
	}
	return control.Purge(ctx, jetstream.WithPurgeSubject(l.subject(kind)))
}
