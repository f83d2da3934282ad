package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
)

// modelRecord is the kind of record that announces a version. Each has a
// subject of its own, so these records are the history.
func modelRecord(version uint64) string { return "model." + strconv.FormatUint(version, 10) }

// announce puts a manifest in one of a head's places, unless an earlier try did.
func announce(place **Manifest, manifest Manifest, version uint64) (kind string) {
	if *place != nil && (*place).Object == manifest.Object {
		return unchanged
	}
	manifest.Version = version
	*place = &manifest
	return modelRecord(version)
}

// Upload stores a user's model file as the newest version. With pin, no scorer sees it unpinned.
func (l *Ledger) Upload(ctx context.Context, file []byte, manifest Manifest, pin bool) (Manifest, error) {
	object, release, err := l.put(ctx, "model", file)
	defer release()
	if err != nil {
		return manifest, err
	}
	manifest.Object, manifest.Uploaded = object, true
	head, err := l.update(ctx, func(h *Head) (string, error) {
		kind := announce(&h.Uploaded, manifest, max(h.Newest().version(), l.highest.Load())+1)
		if pin {
			h.Pinned = h.Uploaded
		}
		return kind, nil
	})
	if err != nil {
		return manifest, err
	}
	return *head.Uploaded, nil
}

// List returns the history, oldest first.
func (l *Ledger) List(ctx context.Context) (history []Manifest, err error) {
	err = l.conn.Retry(ctx, "listing models", func() error {
		history = nil
		var unreadable error
		reader := streams.NewReader(l.conn, streams.Query{
			Stream: streams.Named(l.names.Control()), Subjects: []string{l.names.Record("model.*")},
		})
		defer reader.Close()
		err := reader.Drain(ctx, func(m streams.Message) {
			head, err := l.decodeHead(m.Data, m.Position.Seq, m.At())
			if err != nil || head.Newest() == nil {
				unreadable = cmp.Or(unreadable, err)
				return
			}
			history = append(history, *head.Newest())
		})
		return cmp.Or(unreadable, err)
	})
	return history, err
}

// Find returns the manifest of a version.
func (l *Ledger) Find(ctx context.Context, version uint64) (manifest *Manifest, err error) {
	err = l.conn.Retry(ctx, "finding a model", func() (err error) {
		manifest, err = l.find(ctx, version)
		return err
	})
	return manifest, err
}

func (l *Ledger) find(ctx context.Context, version uint64) (*Manifest, error) {
	manifest, err := l.lookUp(ctx, version)
	if manifest == nil && err == nil {
		return nil, noSuchVersion(version)
	}
	return manifest, err
}

// lookUp returns nil for a version that the history lacks.
func (l *Ledger) lookUp(ctx context.Context, version uint64) (*Manifest, error) {
	record, err := l.conn.Last(ctx, l.names.Control(), l.names.Record(modelRecord(version)))
	if record == nil {
		return nil, err
	}
	head, err := l.decodeHead(record.Data, record.Seq, record.At)
	return head.Newest(), err
}

func noSuchVersion(version uint64) error {
	return conn.Final(fmt.Errorf("the history has no model version %d; `hinge model list` shows those it has", version))
}

// Pin makes every scorer use a version, however many newer ones follow.
func (l *Ledger) Pin(ctx context.Context, version uint64) error {
	manifest, err := l.Find(ctx, version)
	if err != nil {
		return err
	}
	if _, err := l.Fetch(ctx, manifest.Object); err != nil {
		return fmt.Errorf("model %d cannot be pinned: %w; `hinge model list` shows the others", version, err)
	}
	_, err = l.update(ctx, func(h *Head) (kind string, err error) {
		if slices.Contains(h.Dropping, version) {
			return unchanged, conn.Final(fmt.Errorf("model %d cannot be pinned: it is being deleted; `hinge model list` shows the others", version))
		}
		h.Pinned, err = l.find(ctx, version)
		return "pin", err
	})
	return err
}

// Unpin returns the scorers to the newest model.
func (l *Ledger) Unpin(ctx context.Context) error {
	_, err := l.update(ctx, func(h *Head) (string, error) {
		if h.Pinned == nil {
			return unchanged, nil
		}
		h.Pinned = nil
		return "pin", nil
	})
	return err
}
