package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hinge/hinge/internal/nats/conn"
)

// KeyPin holds one key to its model in some version, whatever its partition serves.
type KeyPin struct {
	Key     string `json:"key"`
	Version uint64 `json:"version"`
}

// maxKeyPins bounds what each of a partition's records carries.
const maxKeyPins = 100

// PinOf returns the version that is pinned for a key alone, or 0.
func (h Head) PinOf(key string) uint64 {
	if at := slices.IndexFunc(h.KeyPins, func(p KeyPin) bool { return p.Key == key }); at >= 0 {
		return h.KeyPins[at].Version
	}
	return 0
}

// PinnedFor returns the version that a key is held to, by its own pin or else by that for all, or 0.
func (h Head) PinnedFor(key string) uint64 { return cmp.Or(h.PinOf(key), h.Pinned.version()) }

// IsPinned says whether a version is pinned, for all keys or for one.
func (h Head) IsPinned(version uint64) bool {
	return version == h.Pinned.version() || slices.ContainsFunc(h.KeyPins, func(p KeyPin) bool { return p.Version == version })
}

// pinKey takes the pin away if the version is 0.
func (h *Head) pinKey(key string, version uint64) error {
	h.KeyPins = slices.DeleteFunc(slices.Clone(h.KeyPins), func(p KeyPin) bool { return p.Key == key })
	if version == 0 {
		return nil
	}
	if len(h.KeyPins) >= maxKeyPins {
		return conn.Final(fmt.Errorf("%d keys of this partition are pinned, which is the most; unpin some, or pin a version for all", maxKeyPins))
	}
	h.KeyPins = append(h.KeyPins, KeyPin{key, version})
	return nil
}

// Pin makes every scorer use a version, however many newer ones follow.
func (l *Ledger) Pin(ctx context.Context, version uint64) error {
	return l.pin(ctx, version, func(h *Head, m *Manifest) error {
		h.Pinned = m
		return nil
	})
}

// PinKey is Pin for one key.
func (l *Ledger) PinKey(ctx context.Context, key string, version uint64) error {
	return l.pin(ctx, version, func(h *Head, _ *Manifest) error { return h.pinKey(key, version) })
}

func (l *Ledger) pin(ctx context.Context, version uint64, set func(*Head, *Manifest) error) error {
	manifest, err := l.Find(ctx, version)
	if err != nil {
		return err
	}
	if manifest.Object.isBundle() {
		_, err = l.OpenShelf(ctx, manifest.Object, version, nil)
	} else {
		_, err = l.Fetch(ctx, manifest.Object)
	}
	if err != nil {
		return fmt.Errorf("model %d cannot be pinned: %w; `hinge model list` shows the others", version, err)
	}
	_, err = l.update(ctx, func(h *Head) (string, error) {
		if slices.Contains(h.Dropping, version) {
			return unchanged, conn.Final(fmt.Errorf("model %d cannot be pinned: it is being deleted; `hinge model list` shows the others", version))
		}
		manifest, err := l.find(ctx, version)
		if err != nil {
			return unchanged, err
		}
		return "pin", set(h, manifest)
	})
	return err
}

// Unpin returns the scorers to the newest model, but for the keys that have a pin of their own.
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

// UnpinKey takes away a key's own pin.
func (l *Ledger) UnpinKey(ctx context.Context, key string) error {
	_, err := l.update(ctx, func(h *Head) (string, error) {
		if h.PinOf(key) == 0 {
			return unchanged, nil
		}
		return "pin", h.pinKey(key, 0)
	})
	return err
}
