package client

import (
	"context"
	"errors"
	"fmt"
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
}

// List returns the history of models, oldest first.
func (c *Client) List(ctx context.Context) ([]Entry, error) {
	if _, err := c.head(ctx); err != nil {
		return nil, err
	}
	history, err := c.ledger.List(ctx)
	if err != nil {
		return nil, err
	}
	head, err := c.ledger.Head(ctx)
	_, pinned := head.Versions()
	entries := make([]Entry, len(history))
	for i, m := range history {
		entries[i] = Entry{
			Version: m.Version, At: m.At, Bytes: m.Object.Size, Facts: m.Facts, Uploaded: m.Uploaded,
			Pinned: m.Version == pinned, Serving: m.Version == pinned || pinned == 0 && i == len(history)-1,
		}
	}
	return entries, err
}

// Get returns a version of the model, or for 0 the one that is serving.
func (c *Client) Get(ctx context.Context, version uint64) (*model.Model, error) {
	head, err := c.head(ctx)
	manifest := head.Serving()
	if err == nil && version > 0 {
		manifest, err = c.ledger.Find(ctx, version)
	}
	if err != nil {
		return nil, err
	}
	if manifest == nil {
		return nil, errors.New("there is no model yet; `hinge status` says why")
	}
	return c.ledger.Load(ctx, *manifest)
}

// Put uploads a model as the newest version, which it returns. Unless it is
// pinned, it serves only until the trainer publishes its next.
func (c *Client) Put(ctx context.Context, m *model.Model, pin bool) (uint64, error) {
	if !c.exists(ctx) {
		if err := c.setUp(ctx); err != nil {
			return 0, err
		}
	}
	file, err := m.MarshalBinary()
	if err != nil {
		return 0, err
	}
	if err := c.checkRoom(ctx, len(file)); err != nil {
		return 0, err
	}
	manifest, err := c.ledger.Upload(ctx, file, ledger.Describe(m, time.Now()), pin)
	return manifest.Version, err
}

// checkRoom bounds the uploaded models, which are never pruned.
func (c *Client) checkRoom(ctx context.Context, size int) error {
	history, err := c.ledger.List(ctx)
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

// Pin makes every scorer use a version while training goes on.
func (c *Client) Pin(ctx context.Context, version uint64) error {
	if _, err := c.head(ctx); err != nil {
		return err
	}
	return c.ledger.Pin(ctx, version)
}

// Delete removes a version from the history. It refuses one that workers may load.
func (c *Client) Delete(ctx context.Context, version uint64) error {
	head, err := c.head(ctx)
	if err == nil {
		_, err = c.ledger.Find(ctx, version)
	}
	switch newest, pinned := head.Versions(); {
	case err != nil:
		return err
	case version == pinned:
		return fmt.Errorf("model %d is pinned; run `hinge model unpin` or pin another first", version)
	case version == newest:
		return fmt.Errorf("model %d is the newest, which serves whenever there is no pin; delete it once a later one has been trained or put", version)
	case head.Uses(version):
		return fmt.Errorf("model %d is the trainer's last, from which the next trainer carries on; delete it once a later one has been trained", version)
	}
	inUse, err := c.ledger.Delete(ctx, version)
	if err == nil && len(inUse) > 0 {
		return fmt.Errorf("model %d has just been pinned; the trainer deletes it once it no longer is", version)
	}
	return err
}

// Unpin returns the scorers to the newest model.
func (c *Client) Unpin(ctx context.Context) error {
	if _, err := c.head(ctx); err != nil {
		return err
	}
	return c.ledger.Unpin(ctx)
}
