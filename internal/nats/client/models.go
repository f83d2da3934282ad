package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model"
)

// Entry is one model of the broker's history.
type Entry struct {
	Version uint64    `json:"model_version"`
	At      time.Time `json:"published_at"`
	Bytes   int64     `json:"bytes"`
	ledger.Facts
	Uploaded bool `json:"uploaded"`
	Pinned   bool `json:"pinned"`
	Serving  bool `json:"serving"` // the pinned one, else the newest

	Partition *int `json:"partition,omitempty"` // with keys
}

// List returns the history of models, oldest first. For a key it has the versions in which that has another model than before.
func (c *Client) List(ctx context.Context) ([]Entry, error) {
	s, err := c.read(ctx)
	if err != nil {
		return nil, err
	}
	history, err := s.own.List(ctx)
	if err == nil {
		s.heads, err = s.ledgers.Heads(ctx)
	}
	if err != nil {
		return nil, err
	}
	entries, newest := make([]Entry, len(history)), map[*ledger.Ledger]bool{}
	for i, m := range slices.Backward(history) {
		l, head := s.of(m.Version)
		pinned := head.PinnedFor(c.key)
		entries[i] = Entry{
			Version: m.Version, At: m.At, Bytes: m.Object.Size, Facts: m.Facts, Uploaded: m.Uploaded,
			Pinned: m.Version == pinned, Serving: m.Version == pinned || pinned == 0 && !newest[l],
		}
		if newest[l] = true; s.isKeyed() {
			entries[i].Partition = new(l.Partition())
		}
	}
	if c.key != "" {
		return c.keyEntries(ctx, s.own[0], history, entries)
	}
	return entries, nil
}

var errNoModel = errors.New("there is no model yet; `hinge status` says why")

// Get returns a version of the model, or for 0 the one that is serving.
func (c *Client) Get(ctx context.Context, version uint64) (*model.Model, error) {
	s, err := c.read(ctx)
	if err != nil {
		return nil, err
	}
	if s.isKeyed() {
		return c.getKeyed(ctx, s, version)
	}
	manifest := s.heads[0].Serving()
	if version > 0 {
		if manifest, err = s.ledgers[0].Find(ctx, version); err != nil {
			return nil, err
		}
	}
	if manifest == nil {
		return nil, errNoModel
	}
	return s.ledgers[0].Load(ctx, *manifest)
}

// Put uploads a model as the newest version, which it returns. Unless it is
// pinned, it serves only until the trainer publishes its next.
func (c *Client) Put(ctx context.Context, m *model.Model, pin bool) (uint64, error) {
	if !c.exists(ctx) {
		if err := c.setUp(ctx); err != nil {
			return 0, err
		}
	}
	s, err := c.read(ctx)
	if err != nil {
		return 0, err
	}
	if c.key != "" {
		return c.putKey(ctx, s, m, pin)
	}
	file, err := m.MarshalBinary()
	if err == nil {
		err = c.checkRoom(ctx, s, len(file))
	}
	switch {
	case err != nil:
		return 0, err
	case s.isKeyed():
		return putKeyed(ctx, s, m, pin)
	}
	manifest, err := s.ledgers[0].Upload(ctx, file, ledger.Describe(m, time.Now()), pin)
	return manifest.Version, err
}

// checkRoom bounds the uploaded models, which are never pruned.
func (c *Client) checkRoom(ctx context.Context, s state, size int) error {
	history, err := s.ledgers.List(ctx)
	total := int64(size)
	for _, m := range history {
		if m.Uploaded {
			total += m.Object.Size
		}
	}
	if limit := int64(c.config.Models.MaxBytes); total > limit {
		return setting.Errorf("models.max_bytes", "uploaded models would take %d bytes, over the limit of %d; raise it", total, limit)
	}
	return err
}

// Pin makes every scorer use a version while training goes on. Each of the other partitions keeps to its last before that.
func (c *Client) Pin(ctx context.Context, version uint64) error {
	s, err := c.read(ctx)
	if err != nil {
		return err
	}
	chosen, err := s.asOf(ctx, version)
	for _, m := range chosen {
		if l, _ := s.of(m.Version); err == nil {
			err = c.pin(ctx, l, m.Version)
		}
	}
	return err
}

func (c *Client) pin(ctx context.Context, l *ledger.Ledger, version uint64) error {
	if c.key == "" {
		return l.Pin(ctx, version)
	}
	own, err := ownVersion(ctx, l, version, c.key)
	if err == nil && own == 0 {
		err = fmt.Errorf("version %d has no model of the key %q; `hinge model list --key` shows those that have", version, c.key)
	}
	if err != nil {
		return err
	}
	return l.PinKey(ctx, c.key, version)
}

// Delete removes a version from the history. It refuses one that workers may load.
func (c *Client) Delete(ctx context.Context, version uint64) error {
	s, err := c.read(ctx)
	if err != nil {
		return err
	}
	l, head := s.of(version)
	_, err = l.Find(ctx, version)
	switch newest, _ := head.Versions(); {
	case err != nil:
		return err
	case head.IsPinned(version):
		return fmt.Errorf("model %d is pinned; run `hinge model unpin` or pin another first", version)
	case version == newest:
		return fmt.Errorf("model %d is the newest, which serves whenever there is no pin; delete it once a later one has been trained or put", version)
	case head.Uses(version):
		return fmt.Errorf("model %d is the trainer's last, from which the next trainer carries on; delete it once a later one has been trained", version)
	}
	inUse, err := l.Delete(ctx, version)
	if err == nil && len(inUse) > 0 {
		return fmt.Errorf("model %d has just been pinned; the trainer deletes it once it no longer is", version)
	}
	return err
}

// Unpin returns the scorers to the newest model. It returns the pins that are left: those of single keys, or for a key that of its partition.
func (c *Client) Unpin(ctx context.Context) (left []ledger.KeyPin, err error) {
	s, err := c.read(ctx)
	if err != nil {
		return nil, err
	}
	if c.key != "" {
		head := s.heads[s.own[0].Partition()]
		if head.PinOf(c.key) == 0 {
			return nil, fmt.Errorf("the key %q has no pin of its own; `hinge status` lists those that have", c.key)
		}
		if head.Pinned != nil {
			left = []ledger.KeyPin{{Version: head.Pinned.Version}}
		}
		return left, s.own[0].UnpinKey(ctx, c.key)
	}
	for p, l := range s.ledgers {
		if err := l.Unpin(ctx); err != nil {
			return nil, err
		}
		left = append(left, s.heads[p].KeyPins...)
	}
	return left, nil
}
