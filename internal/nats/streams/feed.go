package streams

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
)

// idleAfter is how long a feed finds nothing before it says so.
const idleAfter = time.Second

// startFeed gives the reader a consumer or, on a broker that allows no more, polls.
// It returns the position that the feed follows, and about how many messages wait.
func (r *Reader) startFeed(ctx context.Context, info *jetstream.StreamInfo) (start Position, pending uint64, err error) {
	start = r.position
	if start == (Position{}) {
		start = Start(info)
	}
	if r.query.Tap != nil {
		r.feed, pending, err = r.query.Tap.open(ctx, r, info, start)
		return start, pending, err
	}
	byTime := r.position == Position{} && !r.query.Since.IsZero()
	if !r.polls {
		config := jetstream.ConsumerConfig{
			FilterSubjects: r.query.Subjects, HeadersOnly: r.query.HeadersOnly,
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: start.Seq + 1,
		}
		if byTime {
			config.DeliverPolicy, config.OptStartSeq, config.OptStartTime = jetstream.DeliverByStartTimePolicy, 0, &r.query.Since
		}
		feed, err := newConsumerFeed(ctx, r.conn, info.Config.Name, config)
		if err == nil {
			if byTime {
				start.Seq, start.Time = feed.consumer.Delivered.Stream, info.TimeStamp.UnixNano()
			}
			r.feed = feed
			return start, feed.consumer.NumPending, nil
		}
		if r.polls = atConsumerLimit(err); !r.polls {
			return start, 0, err
		}
	}
	if byTime {
		start.Time = info.TimeStamp.UnixNano()
		if start.Seq, err = lastStoredBy(ctx, info, info.State.LastSeq, r.query.Since.UnixNano()-1, PeekByGet(r.conn)); err != nil {
			return start, 0, err
		}
	}
	r.feed = &pollingFeed{conn: r.conn, stream: info.Config.Name, subjects: r.query.Subjects, seq: start.Seq, found: time.Now()}
	return start, 0, nil
}

func atConsumerLimit(err error) bool {
	code, _ := conn.Refusal(err)
	return code == server.JSMaximumConsumersLimitErr
}

// consumerFeed pulls from a consumer of its own.
type consumerFeed struct {
	consumer  *jetstream.ConsumerInfo
	puller    *Puller
	delivered uint64 // the consumer's own sequence
	pulled    bool   // the last request has yielded something
}

func newConsumerFeed(ctx context.Context, nc *conn.Conn, stream string, config jetstream.ConsumerConfig) (*consumerFeed, error) {
	config.AckPolicy, config.MemoryStorage, config.Replicas = jetstream.AckNonePolicy, true, 1
	// The first tries are impatient: a cluster may place the consumer on a server that has just died.
	const quickTries, quickly = 4, 500 * time.Millisecond
	var consumer jetstream.Consumer
	err := context.DeadlineExceeded
	for try := 0; try < quickTries && errors.Is(err, context.DeadlineExceeded); try++ {
		quick, cancel := context.WithTimeout(ctx, quickly)
		consumer, err = nc.JS.CreateConsumer(quick, stream, config)
		cancel()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		consumer, err = nc.JS.CreateConsumer(ctx, stream, config)
	}
	if err != nil {
		return nil, err
	}
	return &consumerFeed{consumer: consumer.CachedInfo(), puller: NewPuller(nc)}, nil
}

func (f *consumerFeed) close() { f.puller.Close() }

func (f *consumerFeed) next(ctx context.Context, wait time.Duration) (messages []Message, pending uint64, idle bool, err error) {
	if f.puller.Owed() == 0 {
		f.pulled = false
		if err := f.puller.Request(f.consumer, MaxPull, idleAfter); err != nil {
			return nil, 0, false, err
		}
	}
	var arrival *nats.Msg
	select {
	case arrival = <-f.puller.Arrivals: // first, as the timer may have fired while the caller was busy
	default:
		select {
		case arrival = <-f.puller.Arrivals:
		case <-f.puller.Overdue():
			return nil, 0, false, conn.ErrNoAnswer
		case <-time.After(wait):
			return nil, 0, false, nil
		case <-ctx.Done():
			return nil, 0, false, context.Cause(ctx)
		}
	}
	for ; ; arrival = <-f.puller.Arrivals {
		meta, err := f.puller.Take(arrival)
		if err != nil {
			return nil, 0, false, err
		}
		if meta != nil {
			f.delivered++
			if meta.Sequence.Consumer != f.delivered {
				return nil, 0, false, errors.New("a message was lost on its way from the broker")
			}
			messages, pending, f.pulled = append(messages, Delivered(arrival, meta)), meta.NumPending, true
		}
		if len(f.puller.Arrivals) == 0 {
			return messages, pending, f.puller.Owed() == 0 && !f.pulled && !f.puller.tooLarge, nil
		}
	}
}

// Delivered returns the message that a consumer has sent.
func Delivered(msg *nats.Msg, meta *nats.MsgMetadata) Message {
	return Message{
		Subject: msg.Subject, Header: msg.Header, Data: msg.Data,
		Position: Position{Stream: meta.Stream, Seq: meta.Sequence.Stream, Time: meta.Timestamp.UnixNano()},
	}
}

// PeekByConsumer peeks for a NATS user who may make consumers but not fetch messages, as a scorer's.
func PeekByConsumer(nc *conn.Conn) Peek {
	return func(ctx context.Context, stream string, seq uint64) (Position, error) {
		feed, err := newConsumerFeed(ctx, nc, stream, jetstream.ConsumerConfig{
			HeadersOnly: true, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: seq,
		})
		if atConsumerLimit(err) {
			return PeekByGet(nc)(ctx, stream, seq)
		} else if err != nil {
			return Position{}, err
		}
		defer feed.close()
		if err := feed.puller.Request(feed.consumer, 1, idleAfter); err != nil {
			return Position{}, err
		}
		for {
			messages, _, idle, err := feed.next(ctx, idleAfter)
			if len(messages) > 0 {
				return messages[0].Position, nil
			}
			if idle || err != nil {
				return Position{}, err
			}
		}
	}
}
