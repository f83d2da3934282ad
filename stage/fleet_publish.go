package stage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/stored"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// resume compares the fleet with what its predecessor published, and stores the reports that it may have left out.
func (c *fleetCourse) resume(ctx context.Context, from ledger.Checkpoint) (err error) {
	c.fitted = from.Position
	last := c.term.Head.Trained
	if last != nil {
		c.models, err = c.backend.ledger.OpenShelf(ctx, last.Object, last.Version, nil)
	}
	if err != nil && !errors.Is(err, ledger.ErrGone) {
		return fmt.Errorf("cannot resume training: %w", err)
	}
	var keys []string
	var newest []ledger.File
	for _, f := range c.models.Files() {
		if keys = append(keys, f.Key); f.Version == last.Version {
			newest = append(newest, f)
		}
	}
	c.Published(keys, !from.Unpublished)
	if c.models == nil {
		return nil
	}
	c.last, c.resumedAt = last, time.Now()
	if last.Version <= c.obsolete { // it has rows that are forgotten, and is about to be replaced
		return nil
	}
	reports := newFleetReports(c.config.Vectors, last.Changed)
	err = c.backend.ledger.Read(ctx, newest, func(f ledger.File, file []byte) error {
		m, err := model.Decode(file)
		if err == nil {
			reports.add(f.Key, m)
		} else if stored.IsNewer(err) {
			return fmt.Errorf("cannot resume training: %w", err)
		}
		return nil
	})
	if errors.Is(err, ledger.ErrGone) {
		c.publishAll()
		return nil
	} else if err != nil {
		return err
	}
	return c.report(ctx, reports, time.Time{})
}

func (c *fleetCourse) publishAll() {
	reportLoss(c.backend.conn.Log, c.backend.conn.Guard, "the broker has lost some of the keys' models; they are published again")
	c.models, c.last = nil, nil
	c.Published(nil, false)
}

func (c *fleetCourse) mustReplace() bool { return c.last != nil && c.last.Version <= c.obsolete }

func (c *fleetCourse) isPublishable() bool { return c.mustReplace() || c.Changed() > 0 }

func (c *fleetCourse) untilPublish() time.Duration {
	if c.Changed() == 0 {
		return never
	}
	return max(c.pause(), time.Until(c.retry))
}

// advances is false while a replay retraces a predecessor's steps. What it changes waits until it is past them.
func (c *fleetCourse) advances(read streams.Position) bool {
	return c.last == nil || c.mustReplace() || read.After(c.last.Position) || read.Seq == c.last.Position.Seq
}

// publish stores the models that have changed as a new version, and then reports on them.
func (c *fleetCourse) publish(ctx context.Context, read streams.Position, caughtUp bool) error {
	if c.Due() && c.last != nil && !c.fitted.After(c.last.Position) && c.fitted.Seq != c.last.Position.Seq {
		read = c.fitted // the models are still those of the replay
	}
	if !c.advances(read) {
		c.retry = time.Now().Add(mergeFor)
		return nil
	}
	now, reports := time.Now(), newFleetReports(c.config.Vectors, c.Changed())
	// Some keys may have been settled since the last update, so the position is that of all that was read.
	manifest := ledger.Manifest{Version: c.term.NextVersion(), At: now.UTC(), Position: read, Spec: c.spec}
	written, err := c.backend.ledger.Write(ctx, ledger.Bundle{Kind: "model", Base: c.models, Scrub: c.mustReplace(), Fill: func(add func(string, []byte) error) error {
		for key, m := range c.Changes(manifest.Version, now) {
			var file []byte
			if m != nil {
				file, _ = m.MarshalBinary() // it never fails
				reports.add(key, m)
			}
			if err := add(key, file); err != nil {
				return err
			}
		}
		return nil
	}})
	defer written.Release()
	if err != nil {
		return err
	}
	if written.Lost {
		c.publishAll()
		return c.publish(ctx, read, caughtUp)
	}
	if now.Sub(c.resumedAt) > 2*maxReplay { // or a version from the middle of a take-over would hold back the one that ends it
		c.budget.spend(int(written.Object.Size))
	}
	manifest.Object, manifest.Facts = written.Object, reports.facts(c.State())
	unreported := time.Now()
	head, err := c.term.Announce(ctx, manifest)
	if err != nil {
		return err
	}
	c.last, c.models, c.publishedAt = head.Trained, written.Shelf(head.Trained.Version), now
	c.backend.head.see(head)
	c.metrics.published.Add(float64(c.last.Changed))
	c.backend.conn.Log.Debug("published models", "partition", c.backend.ledger.Partition(), "version", c.last.Version, "models", c.last.Changed)
	return c.report(ctx, reports, unreported)
}

// report stores the summaries and vectors of the last version, each once. Nobody had stored them at the given time, unless that is zero.
func (c *fleetCourse) report(ctx context.Context, reports *fleetReports, unreported time.Time) error {
	var outputs []outbox.Output
	add := func(kind, subject string, tables []*arrowio.Table) {
		out := outbox.Output{
			Subject: subject, Kind: fmt.Sprint(kind, c.last.Version), Model: c.last.Version, Fresh: unreported, Source: streams.Message{Position: c.last.Position},
		}
		for _, table := range tables {
			parts, err := outputEncoder(c.config)(table, c.outbox.MaxPayload(subject))
			if err != nil {
				c.backend.conn.Log.Warn("a model's report does not fit in a message, and is left out", "subject", subject, "error", err)
			}
			out.Parts = append(out.Parts, parts...)
		}
		c.budget.add(out.Size())
		outputs = append(outputs, out)
	}
	summaries, vectors := reports.tables(c.last.Version, c.backend.ledger.Partition())
	add("summaries", c.subjects.Summaries, summaries)
	add("vectors", c.subjects.Vectors, vectors)
	return c.outbox.Store(ctx, outputs...)
}
