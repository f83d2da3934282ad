package ledger

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	recent      = time.Minute // every model of this last stretch is kept
	perDoubling = 8           // models kept each time the age doubles
	maxModels   = 2000
)

// surplus chooses the models to drop from a history, which is oldest first.
// Ages count from the newest model, so an idle stage loses none.
func surplus(history []Manifest, maxBytes int64, protected func(Manifest) bool) (dropped []Manifest) {
	if len(history) == 0 {
		return nil
	}
	now := history[len(history)-1].At
	var kept []Manifest
	var size usage
	for i, m := range history {
		if i+1 < len(history) && !protected(m) && superseded(m.At, history[i+1].At, now) {
			dropped = append(dropped, m)
		} else {
			kept = append(kept, m)
			size.count(m, 1)
		}
	}
	for size.bytes > maxBytes || len(kept) > maxModels {
		i := leastMissed(kept, now, protected)
		if i < 0 {
			break
		}
		dropped = append(dropped, kept[i])
		size.count(kept[i], -1)
		kept = slices.Delete(kept, i, i+1)
	}
	return dropped
}

// superseded reports whether the next model shares a model's slot of time.
// Slots widen with age and nest, so the survivor of each is its last: the model
// that was serving when the slot ended.
func superseded(at, next, now time.Time) bool {
	age := now.Sub(at)
	if age <= recent {
		return false
	}
	slot := recent / perDoubling
	for span := age / 2; span >= recent; span /= 2 {
		slot *= 2
	}
	return at.Truncate(slot).Equal(next.Truncate(slot))
}

// leastMissed returns the model whose removal leaves the smallest hole for its age, or −1.
func leastMissed(history []Manifest, now time.Time, protected func(Manifest) bool) int {
	choice, least := -1, math.Inf(1)
	for i, m := range history[:len(history)-1] {
		hole := history[i+1].At.Sub(history[max(i-1, 0)].At)
		cost := hole.Seconds() / (now.Sub(m.At).Abs() + time.Second).Seconds()
		if i == 0 {
			cost++ // the oldest is what gives the history its reach
		}
		if cost < least && !protected(m) {
			choice, least = i, cost
		}
	}
	return choice
}

func (h Head) protects(m Manifest) bool {
	return m.Uploaded || h.IsPinned(m.Version) || h.isLastGood(m.Version) || m.Version >= h.Trained.version()
}

// Prune thins the history, and holds it to maxBytes as far as the newest,
// pinned and uploaded models allow. It may run beside the term's other methods.
func (t *Term) Prune(ctx context.Context, maxBytes int64) error {
	history, err := t.ledger.List(ctx)
	if err != nil {
		return err
	}
	for i := range history {
		if m := &history[i]; m.Object.isBundle() {
			if m.parts, err = t.ledger.partsOf(ctx, m.Object); err != nil && !errors.Is(err, ErrGone) {
				return err
			}
		}
	}
	if n := len(history); n > 0 && history[n-1].parts != nil { // a fleet's newest models alone may be over any limit
		var newest usage
		newest.count(history[n-1], 1)
		maxBytes += newest.bytes
	}
	_, err = t.ledger.drop(ctx, t.update, func(h Head) (versions []uint64) {
		dropped := surplus(history, maxBytes, h.protects)
		for _, m := range dropped[:min(len(dropped), maxModels)] {
			versions = append(versions, m.Version)
		}
		return versions
	})
	return err
}

// Sweep removes what no record has named for grace: the leavings of a worker
// that was killed, or of a put that failed. It may run beside the term's other methods.
func (t *Term) Sweep(ctx context.Context, grace time.Duration) error {
	return t.sweep(ctx, func(written, now time.Time) bool { return now.Sub(written) >= grace })
}

// SweepBefore is Sweep for what was last written before a time on the broker's clock.
func (t *Term) SweepBefore(ctx context.Context, before time.Time) error {
	return t.sweep(ctx, func(written, _ time.Time) bool { return written.Before(before) })
}

func (t *Term) sweep(ctx context.Context, old func(written, now time.Time) bool) error {
	l := t.ledger
	stored, err := l.storedSubjects(ctx, ">")
	if err != nil {
		return err
	}
	named, err := l.named(ctx)
	if err == nil {
		_, err = t.update(ctx, func(*Head) (string, error) { return unchanged, nil }) // only the fence
	}
	if err != nil {
		return err
	}
	for _, object := range named {
		delete(stored.State.Subjects, l.chunkSubject(object))
		delete(stored.State.Subjects, l.metaSubject(object))
	}
	for subject := range stored.State.Subjects {
		if !l.owns(subject) {
			continue
		}
		last, err := l.conn.Last(ctx, l.objectStream(), subject)
		if err == nil && last != nil && old(last.At, stored.TimeStamp) {
			err = l.purge(ctx, subject)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Ledger) storedSubjects(ctx context.Context, filter string) (*jetstream.StreamInfo, error) {
	stream, err := l.conn.JS.Stream(ctx, l.objectStream()) // a handle of its own, since Info writes to it
	if err != nil {
		return nil, err
	}
	return stream.Info(ctx, jetstream.WithSubjectFilter(filter))
}
