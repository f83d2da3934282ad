package inbox

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
)

const checkEvery = time.Second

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
		err := in.check(ctx, report)
		if code, _ := conn.Refusal(err); err != nil && code == 0 { // as when the stream's server is away
			in.checked = streams.Life{}
		}
		return err
	})
}

func (in *Inbox) check(ctx context.Context, report Reporter) error {
	noted, revision, err := in.load(ctx)
	if err != nil {
		return err
	}
	// Each step is noted before the next acts on it, so all who race here do the same.
	note := func(next progress, err error) error {
		if err == nil && next != noted {
			revision, err = in.save(ctx, next, revision)
		}
		if err == nil {
			noted, in.noted = next, next
		}
		return err
	}
	reportGap := func() error {
		if noted.Gap == nil {
			return nil
		}
		reported := noted
		reported.Gap = nil
		return note(reported, report(ctx, *noted.Gap))
	}
	if err := reportGap(); err != nil {
		return err
	}
	stream, life, err := streams.Look(ctx, in.conn, in.streams.StreamFor(in.subject).Config.Name)
	if err != nil {
		return err
	}
	if err := note(in.relocate(ctx, noted, stream, life)); err != nil {
		return err
	}
	if life != in.checked {
		in.checked, in.resumed = life, nil
	}
	if err := reportGap(); err != nil {
		return err
	}
	if err := note(in.advance(ctx, noted, stream)); err != nil {
		return err
	}
	return reportGap()
}

// relocate returns a note that fits the stream as it is now. If the stream has
// lost its end, the consumer may be past messages that it has never delivered, and is replaced.
func (in *Inbox) relocate(ctx context.Context, p progress, stream *jetstream.StreamInfo, life streams.Life) (progress, error) {
	if p.Format == 0 {
		p = in.noted // the note may have been lost along with the stream
	}
	server := in.conn.NATS.ConnectedServerId()
	if p.Format == 0 {
		start := streams.Start(stream)
		return progress{Format: progressFormat, Consumer: in.names.Scorers(life.Created), Acked: start.Seq, Clear: start.Seq, End: start, Server: server}, nil
	}
	p.Format = progressFormat
	if life == in.checked && stream.State.LastSeq >= p.End.Seq {
		return p, nil
	}
	survived, gap, err := streams.Locate(ctx, in.conn, stream, p.End, streams.PeekByConsumer(in.conn))
	if err != nil {
		return p, err
	}
	if gap == nil {
		if doubtful, err := in.mayHaveSkipped(ctx, p, stream, server); !doubtful {
			return p, err
		}
	}
	return progress{
		Format: progressFormat, Consumer: in.names.Scorers(stream.TimeStamp.UnixNano()), Replaces: p.Consumer,
		Acked: min(p.Acked, survived.Seq), Clear: min(p.Clear, survived.Seq), End: survived, Server: server, Gap: gap,
	}, nil
}

// mayHaveSkipped reports whether the consumer went on after the last note, on a
// server that has since restarted. A power cut may then have taken those
// messages, and nothing would show it once their sequences are in use again.
func (in *Inbox) mayHaveSkipped(ctx context.Context, p progress, stream *jetstream.StreamInfo, server string) (bool, error) {
	if stream.Config.Replicas > 1 || server == p.Server {
		return false, nil
	}
	consumer, err := in.conn.JS.Consumer(ctx, p.End.Stream, p.Consumer)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return false, nil
	}
	return err == nil && consumer.CachedInfo().Delivered.Stream > p.End.Seq, err
}

// advance returns the note of how far the consumer has come, in a stream that was as before a moment ago.
func (in *Inbox) advance(ctx context.Context, p progress, before *jetstream.StreamInfo) (progress, error) {
	s, err := in.attach(ctx, p)
	if err != nil {
		return p, err
	}
	after, life, err := streams.Look(ctx, in.conn, before.Config.Name)
	if err != nil {
		return p, err
	}
	if life != in.checked {
		return p, errors.New("the input stream or its server has just been replaced")
	}
	in.source.Store(s)
	if end := streams.End(after); end.Seq > p.End.Seq {
		p.End, p.Server = end, in.conn.NATS.ConnectedServerId()
	}
	if ahead := s.info.Delivered.Stream; ahead > p.End.Seq && after.Config.Replicas == 1 {
		p.End.Seq = ahead // of a stream that was cut short while there was no note; the next check finds the gap
	}
	p.Clear = in.clearAfterOwnRun(p)
	if gone := streams.Start(after).Seq; gone > p.Clear {
		p.Gap, p.Clear = streams.GapAfter(streams.Position{Stream: p.End.Stream, Seq: p.Clear}, gone, after.TimeStamp), gone
	}
	p.Acked = max(p.Acked, s.info.AckFloor.Stream)
	p.Clear = max(p.Clear, p.Acked)
	if s.lag() == 0 {
		p.Clear = max(p.Clear, before.State.LastSeq)
	}
	return p, nil
}

// clearAfterOwnRun spares a scorer that keeps up with a very short stream from reporting its own work as lost.
func (in *Inbox) clearAfterOwnRun(p progress) uint64 {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.run.consumer == p.Consumer && in.run.first <= p.Clear+1 {
		return max(p.Clear, in.run.last)
	}
	return p.Clear
}
