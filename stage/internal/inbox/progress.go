package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
)

const (
	progressFormat = 1
	checkEvery     = time.Second
)

// progress is what scorers note outside their consumer, which skips what
// retention has removed without a word, and may itself be deleted.
type progress struct {
	Format int              `json:"format"`
	Acked  streams.Position `json:"acked"` // a new consumer starts past this
	Clear  uint64           `json:"clear"` // up to here, all is scored, another subject's, or reported lost
	Gap    *streams.Gap     `json:"gap"`   // found, but perhaps not yet reported
}

// Reporter stores the reject for a gap. Several scorers may be given the same one.
type Reporter func(context.Context, streams.Gap) error

// Watch calls Check every second until ctx ends.
func (in *Inbox) Watch(ctx context.Context, report Reporter) error {
	for conn.Sleep(ctx, checkEvery) {
		if err := in.Check(ctx, report); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// Check makes sure of the consumer, reports any gap, and notes the scorers' progress.
func (in *Inbox) Check(ctx context.Context, report Reporter) error {
	return in.conn.Retry(ctx, "checking the scorers' consumer", func() error {
		noted, revision, err := in.load(ctx)
		if err != nil {
			return err
		}
		next, err := in.advance(ctx, noted)
		if err == nil && next != noted {
			revision, err = in.save(ctx, next, revision)
		}
		if err != nil || next.Gap == nil {
			return err
		}
		// The gap was noted first, so all who race here report the same one.
		if err := report(ctx, *next.Gap); err != nil {
			return err
		}
		next.Gap = nil
		_, err = in.save(ctx, next, revision)
		return err
	})
}

func (in *Inbox) advance(ctx context.Context, p progress) (progress, error) {
	before, err := in.conn.Info(ctx, in.streams.Holder(in.subject).Config.Name)
	if err != nil {
		return p, err
	}
	start := streams.Start(before)
	if last := in.source.Load(); p.Format == 0 && last != nil && !last.stream.SameStream(start) {
		// The note was lost along with the stream, so only this scorer's memory shows the gap.
		p = progress{Format: progressFormat, Acked: last.stream, Clear: last.stream.Seq}
	}
	switch {
	case p.Format == 0:
		p = progress{Format: progressFormat, Acked: start, Clear: start.Seq}
	case p.Gap != nil && !p.Acked.SameStream(start):
		return p, nil // one gap at a time
	case !p.Acked.SameStream(start):
		p.Acked.Seq = p.Clear
		p.Gap, p.Acked, p.Clear = streams.GapAfter(p.Acked, 0, before.TimeStamp), streams.At(before, 0), 0
	}
	s, err := in.attach(ctx, p.Acked)
	if err != nil {
		return p, err
	}
	after, err := in.conn.Info(ctx, before.Config.Name)
	if err != nil {
		return p, err
	}
	if !after.Created.Equal(before.Created) {
		return p, errors.Join(errors.New("the input stream has just been recreated"), in.conn.JS.DeleteConsumer(ctx, s.info.Stream, s.info.Name))
	}
	in.source.Store(s)
	if p.Gap != nil {
		return p, nil
	}
	p.Clear = in.clearAfterOwnRun(streams.At(after, p.Clear))
	if gone := streams.Start(after).Seq; gone > p.Clear {
		p.Gap, p.Clear = streams.GapAfter(streams.At(after, p.Clear), gone, after.TimeStamp), gone
	}
	p.Acked.Seq = max(p.Acked.Seq, s.info.AckFloor.Stream)
	p.Clear = max(p.Clear, p.Acked.Seq)
	if in.Lag() == 0 {
		p.Clear = max(p.Clear, before.State.LastSeq)
	}
	return p, nil
}

// clearAfterOwnRun spares a scorer that keeps up with a very short stream from reporting its own work as lost.
func (in *Inbox) clearAfterOwnRun(known streams.Position) uint64 {
	in.mu.Lock()
	defer in.mu.Unlock()
	if first, last := in.run[0], in.run[1]; first.SameStream(known) && first.Seq <= known.Seq+1 {
		return max(known.Seq, last.Seq)
	}
	return known.Seq
}

func (in *Inbox) progressSubject() string { return "$KV." + in.names.Progress() + ".scorers" }

func (in *Inbox) load(ctx context.Context) (p progress, revision uint64, err error) {
	entry, err := in.conn.Last(ctx, "KV_"+in.names.Progress(), in.progressSubject())
	if entry == nil {
		return p, 0, err
	}
	if len(entry.Data) > 0 && (json.Unmarshal(entry.Data, &p) != nil || p.Format != progressFormat) {
		err = conn.Final(fmt.Errorf("bucket %s is not in a format that this release reads; upgrade hinge", in.names.Progress()))
	}
	return p, entry.Seq, err
}

func (in *Inbox) save(ctx context.Context, p progress, revision uint64) (uint64, error) {
	value, err := json.Marshal(p)
	if err != nil {
		return 0, err
	}
	ack, err := in.conn.JS.Publish(ctx, in.progressSubject(), value, jetstream.WithExpectLastSequencePerSubject(revision))
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}
