package streams

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
)

// Query says what a Reader reads.
type Query struct {
	Stream   func() string // asked anew after a failure, since subjects can move
	Subjects []string

	After Position  // zero: from the oldest message, or from Since
	Since time.Time // on the broker's clock

	HeadersOnly bool // the payloads are not needed
	Gaps        bool // report what retention removed unread

	Tap *Tap // to share a consumer through; may be nil
}

// Named is a Query's Stream that never changes.
func Named(stream string) func() string { return func() string { return stream } }

// Message is a message read from a stream.
type Message struct {
	Subject  string
	Header   nats.Header
	Data     []byte
	Position Position
}

// At returns when the broker stored the message.
func (m Message) At() time.Time { return time.Unix(0, m.Position.Time) }

// Batch is what one call of Next found. It may be nothing.
type Batch struct {
	Messages []Message
	Gap      *Gap      // lies before or among Messages
	Quiet    time.Time // if set, all that the broker had stored by this time has been read
}

// Reader is an ordered consumer: it yields each message once and in order,
// through any failure, and acks nothing. Unlike the one in nats.go, it notices
// a stream that was recreated, cut short or has outrun it, and knows when it
// has read all. It must be closed.
type Reader struct {
	conn     *conn.Conn
	query    Query
	position Position
	pending  uint64

	feed    feed // nil: open one at position
	checked Life // in which position was last found sound
	polls   bool // the broker has refused us a consumer
}

// feed brings a Reader the messages past a position, in order. After an error it is closed.
type feed interface {
	// next waits at most wait. It reports idle when it has found nothing for a while.
	next(ctx context.Context, wait time.Duration) (messages []Message, pending uint64, idle bool, err error)
	close()
}

// NewReader returns a Reader that has not yet spoken to the broker.
func NewReader(nc *conn.Conn, q Query) *Reader {
	return &Reader{conn: nc, query: q, position: q.After}
}

// Close lets go of the broker. The broker removes the idle consumer by itself.
func (r *Reader) Close() {
	if r.feed != nil {
		r.feed.close()
	}
	r.feed = nil
}

// Position is the place up to which all has been read.
func (r *Reader) Position() Position { return r.position }

// Unread puts back a message of the last batch, and all that followed it.
func (r *Reader) Unread(m Message) {
	r.position.Seq, r.position.Time = m.Position.Seq-1, m.Position.Time
	r.Close()
}

// Pending is the number of messages that were waiting behind the last one read.
func (r *Reader) Pending() uint64 { return r.pending }

// Next returns the messages that have arrived, waiting at most wait for the
// first. After an error it may be called again.
func (r *Reader) Next(ctx context.Context, wait time.Duration) (Batch, error) {
	batch, err := r.next(ctx, wait)
	if err != nil {
		r.Close()
	}
	return batch, err
}

func (r *Reader) next(ctx context.Context, wait time.Duration) (batch Batch, err error) {
	if r.feed == nil {
		if batch.Gap, err = r.open(ctx); batch.Gap != nil || err != nil {
			return batch, err
		}
	}
	messages, pending, idle, err := r.feed.next(ctx, wait)
	switch {
	case err != nil:
		return Batch{}, err
	case r.conn.Reconnects() != r.checked.Reconnects:
		r.Close() // the sequences may now be other messages'
		return Batch{}, nil
	case idle:
		// A quiet stream and a dead consumer look alike.
		if batch, err = r.Settle(ctx); batch.Quiet.IsZero() {
			r.Close()
		}
		return batch, err
	}
	return r.accept(ctx, messages, pending)
}

// open starts a feed at the reader's position, unless that place is gone.
func (r *Reader) open(ctx context.Context) (*Gap, error) {
	r.checked = Life{}
	info, gap, err := r.look(ctx)
	if gap != nil || err != nil {
		return gap, err
	}
	start, pending, err := r.startFeed(ctx, info)
	if err != nil {
		return nil, err
	}
	again, err := r.conn.Info(ctx, info.Config.Name)
	if err == nil && !again.Created.Equal(info.Created) {
		err = errChanged
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	r.position, r.pending = start, pending
	return nil, nil
}

// look returns the stream's state. If the stream no longer has the reader's
// position, it moves the reader and returns the gap too.
func (r *Reader) look(ctx context.Context) (info *jetstream.StreamInfo, gap *Gap, err error) {
	info, life, err := Look(ctx, r.conn, r.query.Stream())
	if err != nil {
		return nil, nil, err
	}
	placed := r.position != Position{}
	if placed && (life != r.checked || info.State.LastSeq < r.position.Seq) {
		r.Close()
		if r.position, gap, err = Locate(ctx, r.conn, info, r.position, PeekByGet(r.conn)); err != nil {
			return nil, nil, err
		}
	}
	r.checked = life
	if start := Start(info); placed && gap == nil && r.query.Gaps && start.Seq > r.position.Seq {
		r.Close()
		gap, r.position = GapAfter(r.position, start.Seq, info.TimeStamp), start
	}
	return info, gap, nil
}

// accept moves the reader past messages, and makes a batch of those that are new.
func (r *Reader) accept(ctx context.Context, messages []Message, pending uint64) (batch Batch, err error) {
	for len(messages) > 0 && messages[0].Position.Seq <= r.position.Seq { // a replica that lags may start early
		messages = messages[1:]
	}
	if len(messages) == 0 {
		return Batch{}, nil
	}
	last := messages[len(messages)-1].Position
	if skipped := last.Seq-r.position.Seq > uint64(len(messages)); skipped && r.query.Gaps {
		if batch.Gap, err = r.gapAmong(ctx, messages); err != nil {
			return Batch{}, err
		}
	}
	batch.Messages, r.position, r.pending = messages, last, pending
	return batch, nil
}

// streamInfo returns the stream's state as of some time after the last messages came.
func (r *Reader) streamInfo(ctx context.Context) (*jetstream.StreamInfo, error) {
	if shared, ok := r.feed.(*cursor); ok {
		return shared.streamInfo(ctx, r.conn)
	}
	return r.conn.Info(ctx, r.position.Stream)
}

// gapAmong tells sequences that were skipped as another subject's from those that were gone.
func (r *Reader) gapAmong(ctx context.Context, messages []Message) (*Gap, error) {
	info, err := r.streamInfo(ctx)
	if err != nil {
		return nil, err
	}
	var gap *Gap
	previous := r.position
	for _, m := range messages {
		if through := min(m.Position.Seq-1, Start(info).Seq); through > previous.Seq {
			if gap == nil {
				gap = GapAfter(previous, 0, info.TimeStamp)
			}
			gap.Through = through
		}
		previous = m.Position
	}
	return gap, nil
}

// Settle asks the stream's leader whether anything is unread. If not, the
// reader moves to the stream's end, past other subjects, and the batch is Quiet.
func (r *Reader) Settle(ctx context.Context) (Batch, error) {
	info, gap, err := r.look(ctx)
	if gap != nil || err != nil || r.position == (Position{}) {
		return Batch{Gap: gap}, err
	}
	if info.State.LastSeq > r.position.Seq {
		for _, subject := range r.query.Subjects {
			if unread, err := r.conn.After(ctx, r.position.Stream, subject, r.position.Seq); unread != nil || err != nil {
				return Batch{}, err
			}
		}
		r.position = End(info)
	}
	r.pending = 0
	return Batch{Quiet: info.TimeStamp}, nil
}

// Drain visits every unread message that the stream holds now, and perhaps some later ones.
func (r *Reader) Drain(ctx context.Context, visit func(Message)) error {
	info, _, err := r.look(ctx)
	if err != nil {
		return err
	}
	for r.position == (Position{}) || r.position.Seq < info.State.LastSeq {
		batch, err := r.step(ctx)
		if err != nil {
			return err
		}
		for _, m := range batch.Messages {
			visit(m)
		}
		if !batch.Quiet.IsZero() {
			break
		}
	}
	return nil
}

// step is Next, but does not sit out a pull when nothing seems to be pending.
func (r *Reader) step(ctx context.Context) (Batch, error) {
	if r.feed == nil {
		gap, err := r.open(ctx)
		return Batch{Gap: gap}, err
	}
	if r.pending == 0 {
		if batch, err := r.Settle(ctx); err != nil || !batch.Quiet.IsZero() {
			return batch, err
		}
	}
	return r.Next(ctx, 2*idleAfter)
}
