package streams

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
)

const (
	pullMessages = 512
	pullExpiry   = time.Second
)

// Query says what a Reader reads.
type Query struct {
	Stream   func() string // asked anew after a failure, since subjects can move
	Subjects []string

	After Position  // zero: from the oldest message, or from Since
	Since time.Time // on the broker's clock

	HeadersOnly bool
	Gaps        bool // report what retention removed unread
}

// Named is a Query's Stream that never changes.
func Named(stream string) func() string { return func() string { return stream } }

// Message is a message read from a stream.
type Message struct {
	Subject  string
	Header   nats.Header
	Data     []byte
	Position Position
	At       time.Time // when the broker stored it
}

// Batch is what one call of Next found. It may be nothing.
type Batch struct {
	Messages []Message
	Gap      *Gap      // lies before or among Messages
	Quiet    time.Time // if set, all that the broker had stored by this time has been read
}

// Reader is an ordered consumer: it yields each message once and in order,
// through any failure, and acks nothing. Unlike the one in nats.go, it notices
// a stream that was recreated or has outrun it, and knows when it has read all.
type Reader struct {
	conn     *conn.Conn
	query    Query
	position Position
	pending  uint64

	consumer  jetstream.Consumer // nil: make one at position; the broker removes idle ones
	delivered uint64             // the consumer's own sequence
	pull      jetstream.MessageBatch
	pulled    bool // the open pull has yielded something
}

// NewReader returns a Reader that has not yet spoken to the broker.
func NewReader(nc *conn.Conn, q Query) *Reader {
	return &Reader{conn: nc, query: q, position: q.After}
}

// Position is the place up to which all has been read.
func (r *Reader) Position() Position { return r.position }

// Unread puts back a message of the last batch, and all that followed it.
func (r *Reader) Unread(m Message) {
	r.position.Seq, r.consumer, r.pull = m.Position.Seq-1, nil, nil
}

// Pending is the number of messages that were waiting behind the last one read.
func (r *Reader) Pending() uint64 { return r.pending }

// Next returns the messages that have arrived, waiting at most wait for the
// first. After an error it may be called again.
func (r *Reader) Next(ctx context.Context, wait time.Duration) (Batch, error) {
	batch, err := r.next(ctx, wait)
	if err != nil {
		r.consumer, r.pull = nil, nil
	}
	return batch, err
}

func (r *Reader) next(ctx context.Context, wait time.Duration) (batch Batch, err error) {
	if r.consumer == nil {
		if batch.Gap, err = r.open(ctx); batch.Gap != nil || err != nil {
			return batch, err
		}
	}
	if r.pull == nil {
		r.pulled = false
		if r.pull, err = r.consumer.Fetch(pullMessages, jetstream.FetchMaxBytes(PullBytes(r.conn.NATS)), jetstream.FetchMaxWait(pullExpiry)); err != nil {
			return batch, err
		}
	}
	select {
	case first, ok := <-r.pull.Messages():
		if !ok {
			return r.endPull(ctx)
		}
		r.pulled = true
		return r.gather(ctx, first)
	case <-time.After(wait):
		return batch, nil
	case <-ctx.Done():
		return batch, context.Cause(ctx)
	}
}

// PullBytes bounds a pull to a little more than the largest message.
func PullBytes(nc *nats.Conn) int { return int(max(nc.MaxPayload(), 1<<20)) + 64<<10 }

// open makes a consumer at the reader's position, unless that place is gone.
func (r *Reader) open(ctx context.Context) (*Gap, error) {
	info, err := r.conn.Info(ctx, r.query.Stream())
	if err != nil {
		return nil, err
	}
	if gap := r.relocate(info); gap != nil {
		return gap, nil
	}
	config := jetstream.ConsumerConfig{
		FilterSubjects: r.query.Subjects, HeadersOnly: r.query.HeadersOnly,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1,
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: r.position.Seq + 1,
	}
	fresh := r.position == Position{}
	if fresh && !r.query.Since.IsZero() {
		config.DeliverPolicy, config.OptStartSeq, config.OptStartTime = jetstream.DeliverByStartTimePolicy, 0, &r.query.Since
	}
	consumer, err := r.create(ctx, info.Config.Name, config)
	if err != nil {
		return nil, err
	}
	if again, err := r.conn.Info(ctx, info.Config.Name); err != nil || !again.Created.Equal(info.Created) {
		return nil, errors.Join(errChanged, err)
	}
	if fresh {
		r.position = Start(info)
		if config.OptStartTime != nil {
			r.position.Seq = consumer.CachedInfo().Delivered.Stream
		}
	}
	r.consumer, r.delivered, r.pending = consumer, 0, consumer.CachedInfo().NumPending
	return nil, nil
}

// create is impatient at first: a cluster may place the consumer on a server that has just died.
func (r *Reader) create(ctx context.Context, stream string, config jetstream.ConsumerConfig) (jetstream.Consumer, error) {
	for range 4 {
		quick, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		consumer, err := r.conn.JS.CreateConsumer(quick, stream, config)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			return consumer, err
		}
	}
	return r.conn.JS.CreateConsumer(ctx, stream, config)
}

// relocate moves a position that its stream no longer has, and returns the gap.
func (r *Reader) relocate(info *jetstream.StreamInfo) *Gap {
	lost := r.position
	switch {
	case lost == Position{}:
		return nil
	case !lost.SameStream(End(info)):
		r.position = At(info, 0)
	case info.Config.Replicas == 1 && info.State.LastSeq < lost.Seq: // as after a power cut
		r.position = End(info)
		lost = r.position
	case r.query.Gaps && Start(info).Seq > lost.Seq:
		r.position = Start(info)
		return GapAfter(lost, r.position.Seq, info.TimeStamp)
	default:
		return nil
	}
	r.consumer, r.pull = nil, nil
	return GapAfter(lost, 0, info.TimeStamp)
}

// gather takes what has arrived along with msg.
func (r *Reader) gather(ctx context.Context, msg jetstream.Msg) (batch Batch, err error) {
	position, pending := r.position, r.pending
	for {
		meta, err := msg.Metadata()
		if err != nil {
			return Batch{}, err
		}
		if r.delivered++; meta.Sequence.Consumer != r.delivered {
			return Batch{}, errors.New("a message was lost on its way from the broker")
		}
		if meta.Sequence.Stream > position.Seq { // a replica that lags may start early
			position.Seq, pending = meta.Sequence.Stream, meta.NumPending
			batch.Messages = append(batch.Messages, Message{msg.Subject(), msg.Headers(), msg.Data(), position, meta.Timestamp})
		}
		if len(r.pull.Messages()) == 0 {
			break
		}
		msg = <-r.pull.Messages()
	}
	if skipped := position.Seq-r.position.Seq > uint64(len(batch.Messages)); skipped && r.query.Gaps {
		if batch.Gap, err = r.gapAmong(ctx, batch.Messages); err != nil {
			return Batch{}, err
		}
	}
	r.position, r.pending = position, pending
	return batch, nil
}

// gapAmong tells sequences that were skipped as another subject's from those that were gone.
func (r *Reader) gapAmong(ctx context.Context, messages []Message) (*Gap, error) {
	info, err := r.conn.Info(ctx, r.position.Stream)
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

// endPull checks a pull that brought nothing: a quiet stream and a dead consumer look alike.
func (r *Reader) endPull(ctx context.Context) (Batch, error) {
	err := r.pull.Error()
	r.pull = nil
	if err != nil || r.pulled {
		return Batch{}, err
	}
	batch, err := r.Settle(ctx)
	if batch.Quiet.IsZero() {
		r.consumer = nil
	}
	return batch, err
}

// Settle asks the stream's leader whether anything is unread. If not, the
// reader moves to the stream's end, past other subjects, and the batch is Quiet.
func (r *Reader) Settle(ctx context.Context) (Batch, error) {
	info, err := r.conn.Info(ctx, r.query.Stream())
	if err != nil || r.position == (Position{}) {
		return Batch{}, err
	}
	if len(r.openMessages()) > 0 {
		return Batch{}, nil
	}
	if gap := r.relocate(info); gap != nil {
		return Batch{Gap: gap}, nil
	}
	if info.State.LastSeq > r.position.Seq {
		for _, subject := range r.query.Subjects {
			if unread, err := r.conn.After(ctx, r.position.Stream, subject, r.position.Seq); unread != nil || err != nil {
				return Batch{}, err
			}
		}
		r.position.Seq = info.State.LastSeq
	}
	r.pending = 0
	return Batch{Quiet: info.TimeStamp}, nil
}

func (r *Reader) openMessages() <-chan jetstream.Msg {
	if r.pull == nil {
		return nil
	}
	return r.pull.Messages()
}

// Drain visits every unread message that the stream holds now, and perhaps some later ones.
func (r *Reader) Drain(ctx context.Context, visit func(Message)) error {
	info, err := r.conn.Info(ctx, r.query.Stream())
	if err != nil {
		return err
	}
	for end := End(info); !r.position.SameStream(end) || r.position.Seq < end.Seq; {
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
	if r.consumer == nil {
		gap, err := r.open(ctx)
		return Batch{Gap: gap}, err
	}
	if r.pending == 0 {
		if batch, err := r.Settle(ctx); err != nil || !batch.Quiet.IsZero() {
			return batch, err
		}
	}
	return r.Next(ctx, 2*pullExpiry)
}
