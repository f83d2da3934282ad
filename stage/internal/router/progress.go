package router

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/stored"
)

const (
	progressKey    = "router"
	progressFormat = 1
)

// progress is what a router notes for its successor.
type progress struct {
	Format   int              `json:"format"`   // 0 if there is no note
	Position streams.Position `json:"position"` // among the predictions; all up to here is routed
	Gap      *streams.Gap     `json:"gap"`      // found, but perhaps not yet reported
}

// resume returns the note. If there is none, it makes one at the end of the predictions.
func (r *Router) resume(ctx context.Context) (p progress, err error) {
	err = r.conn.Retry(ctx, "reading the router's progress", func() error {
		var revision uint64
		if p, revision, err = r.load(ctx); err != nil || p.Format != 0 {
			return err
		}
		p = progress{Position: streams.End(r.stream())}
		return r.save(ctx, p, revision)
	})
	return p, err
}

// note saves p, unless another router has come further, as when this one was paused.
func (r *Router) note(ctx context.Context, p progress) error {
	return r.conn.Retry(ctx, "noting the router's progress", func() error {
		noted, revision, err := r.load(ctx)
		if err != nil || !p.Position.After(noted.Position) && p.Position != noted.Position {
			return err
		}
		return r.save(ctx, p, revision)
	})
}

func (r *Router) load(ctx context.Context) (p progress, revision uint64, err error) {
	subject, _ := r.conn.KeySubject(r.bucket, progressKey)
	entry, err := r.conn.Last(ctx, "KV_"+r.bucket, subject)
	if entry == nil {
		return p, 0, err
	}
	if len(entry.Data) == 0 { // someone has deleted the key
		return p, entry.Seq, nil
	}
	var version struct{ Format int } // alone, since other formats have other types
	if err = json.Unmarshal(entry.Data, &version); err == nil {
		err = cmp.Or(stored.Check("router's progress", version.Format, progressFormat), json.Unmarshal(entry.Data, &p))
	}
	if err != nil && !stored.IsNewer(err) {
		err = conn.Final(fmt.Errorf("the key %s of bucket %s is not hinge's: %w; delete it, and hinge writes it anew", progressKey, r.bucket, err))
	}
	return p, entry.Seq, err
}

func (r *Router) save(ctx context.Context, p progress, revision uint64) error {
	p.Format = progressFormat
	value, err := json.Marshal(p)
	if err != nil {
		return err
	}
	_, subject := r.conn.KeySubject(r.bucket, progressKey)
	_, err = r.conn.JS.Publish(ctx, subject, value, jetstream.WithExpectLastSequencePerSubject(revision))
	return err
}
