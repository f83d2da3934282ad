package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/model"
)

// asOf returns the manifest of a version, and for each other partition that has models its last before that.
func (s state) asOf(ctx context.Context, version uint64) (chosen []ledger.Manifest, err error) {
	l, _ := s.of(version)
	exact, err := l.Find(ctx, version)
	if err != nil {
		return nil, err
	}
	if len(s.own) == 1 && s.own[0] == l {
		return []ledger.Manifest{*exact}, nil
	}
	history, err := s.own.List(ctx)
	if err != nil {
		return nil, err
	}
	last := map[*ledger.Ledger]ledger.Manifest{}
	for _, m := range history {
		if l, _ := s.of(m.Version); m.Version <= version || last[l].Version == 0 {
			last[l] = m
		}
	}
	chosen = slices.SortedFunc(maps.Values(last), func(a, b ledger.Manifest) int { return cmp.Compare(a.Version, b.Version) })
	if n := len(chosen); n == 0 { // and so this is one key's partition
		return nil, errors.New("no version has a model of that key; check its spelling with `hinge status --key`")
	} else if latest := chosen[n-1].Version; latest > version {
		return nil, fmt.Errorf("partition %d has no model as old as version %d; choose %d or a later one", s.ledgers.Layout().PartitionOf(latest), version, latest)
	}
	return chosen, nil
}

// serving returns the version that each partition serves, and then that of each pin of one key.
func (s state) serving() (pins []ledger.KeyPin) {
	for _, l := range s.own {
		if head := s.heads[l.Partition()]; head.Serving() != nil {
			pins = append(append(pins, ledger.KeyPin{Version: head.Serving().Version}), head.KeyPins...)
		}
	}
	return pins
}

// getKeyed returns the key's own model, or else one that has those of all keys. Its shared model is that of the first partition with one.
func (c *Client) getKeyed(ctx context.Context, s state, version uint64) (*model.Model, error) {
	sources := s.serving()
	if version > 0 {
		chosen, err := s.asOf(ctx, version)
		if err != nil {
			return nil, err
		}
		sources = nil
		for _, m := range chosen {
			sources = append(sources, ledger.KeyPin{Version: m.Version})
		}
	}
	files := map[string][]byte{}
	for _, source := range sources {
		wanted := func(key string) bool {
			return (source.Key == "" || key == source.Key) && (c.key == "" || key == c.key) && (key != "" || files[""] == nil)
		}
		if source.Key != "" {
			delete(files, source.Key)
		}
		if err := s.readFiles(ctx, source.Version, wanted, files); err != nil {
			return nil, fmt.Errorf("model version %d: %w", source.Version, err)
		}
	}
	switch {
	case files[c.key] != nil:
	case c.key == "":
		return nil, errNoModel
	default:
		return nil, fmt.Errorf("the key %q has no model of its own there, so a shared one answers for it; `hinge status --key` says why, and `hinge model get` without --key saves all", c.key)
	}
	m, err := model.Decode(files[c.key])
	if err != nil || c.key != "" {
		return m, err
	}
	delete(files, "")
	newest := slices.MaxFunc(sources, func(a, b ledger.KeyPin) int { return cmp.Compare(a.Version, b.Version) })
	return m.Stamp(newest.Version, m.Summary().TrainedAt, nil).WithKeys(s.ledgers.Layout().Key, files), nil
}

// ownVersion returns the version in which the model that a later one has for a key was new, or 0 if that has none.
func ownVersion(ctx context.Context, l *ledger.Ledger, version uint64, key string) (uint64, error) {
	shelf, err := l.ShelfOf(ctx, version, nil)
	file, _ := shelf.Find(key)
	return file.Version, err
}

// KeyModel says what answers for a key.
type KeyModel struct {
	Version uint64 `json:"model_version"` // of its own model; 0 if a shared one answers
	Pinned  bool   `json:"pinned"`
}

// KeyModel returns that of the client's key.
func (c *Client) KeyModel(ctx context.Context) (m KeyModel, err error) {
	s, err := c.read(ctx)
	if err != nil {
		return m, err
	}
	head := s.heads[s.own[0].Partition()]
	if m.Pinned = head.PinnedFor(c.key) != 0; head.Serving() != nil {
		m.Version, err = ownVersion(ctx, s.own[0], cmp.Or(head.PinOf(c.key), head.Serving().Version), c.key)
	}
	return m, err
}

// readFiles adds some of a version's model files, by key.
func (s state) readFiles(ctx context.Context, version uint64, wanted func(key string) bool, into map[string][]byte) error {
	l, _ := s.of(version)
	shelf, err := l.ShelfOf(ctx, version, nil)
	if err != nil {
		return err
	}
	return l.Read(ctx, slices.DeleteFunc(shelf.Files(), func(f ledger.File) bool { return !wanted(f.Key) }), func(f ledger.File, data []byte) error {
		m, err := f.Decode(data)
		if err == nil {
			into[f.Key], err = m.MarshalBinary()
		}
		return err
	})
}

// keyEntries keeps the entries in which the key has another model of its own than in the one before, and describes that.
func (c *Client) keyEntries(ctx context.Context, l *ledger.Ledger, history []ledger.Manifest, entries []Entry) ([]Entry, error) {
	own := []Entry{}
	var known *ledger.Shelf
	var last uint64
	for i, entry := range entries {
		shelf, err := l.OpenShelf(ctx, history[i].Object, entry.Version, known)
		if errors.Is(err, ledger.ErrGone) { // it has just been pruned
			continue
		} else if err != nil {
			return nil, err
		}
		file, found := shelf.Find(c.key)
		if known = shelf; found && file.Version == last && !entry.Pinned {
			own[len(own)-1].Serving = own[len(own)-1].Serving || entry.Serving
		} else if found {
			err = l.Read(ctx, []ledger.File{file}, func(f ledger.File, data []byte) error {
				m, err := f.Decode(data)
				if err == nil {
					entry.Facts, entry.Bytes, last = ledger.Describe(m, entry.At).Facts, int64(len(data)), f.Version
					own = append(own, entry)
				}
				return err
			})
		}
		if err != nil && !errors.Is(err, ledger.ErrGone) {
			return nil, err
		}
	}
	return own, nil
}

// putKeyed gives each partition a version with the file's shared model, and those of its keys. It returns the last.
func putKeyed(ctx context.Context, s state, m *model.Model, pin bool) (version uint64, err error) {
	column, keys := m.Keys()
	if want := s.ledgers.Layout().Key; column != "" && !strings.EqualFold(column, want) {
		return 0, fmt.Errorf("this model goes by the column %q, and the stage by %q; fit it with the stage's config", column, want)
	}
	byPartition := slices.Repeat([][]string{{""}}, len(s.ledgers))
	for _, key := range keys {
		p := model.PartitionOf(key, len(s.ledgers))
		byPartition[p] = append(slices.Clip(byPartition[p]), key)
	}
	for p, own := range byPartition {
		put := ledger.Put{Manifest: ledger.Describe(m, time.Now()), Pin: pin}
		put.Manifest.Keys, put.Manifest.Changed = len(own)-1, len(own)
		if version, err = putBundle(ctx, s.ledgers[p], nil, own, func(key string) (*model.Model, error) { return answerer(m, key) }, put); err != nil {
			return 0, err
		}
	}
	return version, nil
}

func answerer(m *model.Model, key string) (*model.Model, error) {
	answers, _, err := m.ForKey(key)
	return answers, err
}

// putKey gives the key's partition a version that differs from its newest in that one model.
func (c *Client) putKey(ctx context.Context, s state, m *model.Model, pin bool) (uint64, error) {
	l := s.own[0]
	base := s.heads[l.Partition()].Newest()
	if base == nil {
		return 0, errors.New("the key's partition has no model yet for its other keys; train first, or put a model without --key")
	}
	m, err := answerer(m, c.key)
	if err != nil {
		return 0, err
	}
	file, err := m.MarshalBinary()
	if err == nil {
		err = c.checkRoom(ctx, s, len(file))
	}
	if err != nil {
		return 0, err
	}
	shelf, err := l.OpenShelf(ctx, base.Object, base.Version, nil)
	if err != nil {
		return 0, fmt.Errorf("model version %d: %w", base.Version, err)
	}
	put := ledger.Put{Manifest: ledger.Describe(m, time.Now()), Pin: pin, Key: c.key, Base: base.Version}
	put.Manifest.Position, put.Manifest.Keys, put.Manifest.Changed = base.Position, base.Keys, 1
	return putBundle(ctx, l, shelf, []string{c.key}, func(string) (*model.Model, error) { return m, nil }, put)
}

func putBundle(ctx context.Context, l *ledger.Ledger, base *ledger.Shelf, keys []string, modelOf func(string) (*model.Model, error), put ledger.Put) (uint64, error) {
	written, err := l.Write(ctx, ledger.Bundle{Kind: "model", Base: base, Fill: func(add func(string, []byte) error) error {
		for _, key := range keys {
			m, err := modelOf(key)
			if err != nil {
				return err
			}
			file, _ := m.MarshalBinary() // it never fails
			if err := add(key, file); err != nil {
				return err
			}
		}
		return nil
	}})
	defer written.Release()
	if err == nil && written.Lost {
		err = errors.New("the other keys' models were replaced meanwhile; run this again")
	}
	if err != nil {
		return 0, err
	}
	put.Manifest.Object = written.Object
	manifest, err := l.Put(ctx, put)
	return manifest.Version, err
}
