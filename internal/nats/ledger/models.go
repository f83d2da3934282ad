package ledger

import (
	"cmp"
	"context"
	"errors"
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
	manifest.Object = object
	return l.Put(ctx, Put{Manifest: manifest, Pin: pin})
}

// Put is a user's model whose object has been stored.
type Put struct {
	Manifest Manifest
	Pin      bool
	Key      string // that the pin is for; "" for all
	Base     uint64 // the version whose bundles it rests on, or 0
}

// Put announces it as the newest version.
func (l *Ledger) Put(ctx context.Context, put Put) (Manifest, error) {
	manifest := put.Manifest
	manifest.Uploaded = true
	head, err := l.update(ctx, func(h *Head) (string, error) {
		kind := announce(&h.Uploaded, manifest, l.versionAfter(h.Newest().version()))
		if kind != unchanged && put.Base != 0 {
			if base, err := l.lookUp(ctx, put.Base); err != nil {
				return unchanged, err
			} else if base == nil || slices.Contains(h.Dropping, put.Base) {
				return unchanged, conn.Final(errors.New("the other keys' models were replaced meanwhile; run this again"))
			}
		}
		if put.Pin && put.Key != "" {
			return kind, h.pinKey(put.Key, h.Uploaded.Version)
		} else if put.Pin {
			h.Pinned = h.Uploaded
		}
		return kind, nil
	})
	if err != nil {
		return manifest, err
	}
	l.NoteVersion(head.Uploaded.Version) // for the next partition's
	return *head.Uploaded, nil
}

// List returns the history, oldest first.
func (l *Ledger) List(ctx context.Context) ([]Manifest, error) {
	return l.list(ctx, l.subject("model.*"))
}

// List returns the history of all partitions, by version.
func (s Stage) List(ctx context.Context) ([]Manifest, error) {
	if len(s) == 1 { // perhaps one of several
		return s[0].List(ctx)
	}
	history, err := s[0].list(ctx, s[0].names.Record(partitionToken+"*.model.*"))
	slices.SortFunc(history, func(a, b Manifest) int { return cmp.Compare(a.Version, b.Version) })
	return history, err
}

func (l *Ledger) list(ctx context.Context, filter string) (history []Manifest, err error) {
	err = l.conn.Retry(ctx, "listing models", func() error {
		history = nil
		var unreadable error
		reader := streams.NewReader(l.conn, streams.Query{
			Stream: streams.Named(l.names.Control()), Subjects: []string{filter},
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
	record, err := l.conn.Last(ctx, l.names.Control(), l.subject(modelRecord(version)))
	if record == nil {
		return nil, err
	}
	head, err := l.decodeHead(record.Data, record.Seq, record.At)
	return head.Newest(), err
}

func noSuchVersion(version uint64) error {
	return conn.Final(fmt.Errorf("the history has no model version %d; `hinge model list` shows those it has", version))
}
