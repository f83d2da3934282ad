package inbox

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
)

const (
	// maxAckPending leaves room for about thirty busy scorers.
	maxAckPending = 1 << 16
	// maxForgotten is more deliveries than a broker makes between two writes of a consumer's state.
	maxForgotten = 1 << 16
	// retireAfter is how long a replaced consumer outlives its last request.
	retireAfter = time.Second
)

// source is the shared consumer as it was at one moment.
type source struct {
	info    *jetstream.ConsumerInfo
	checked time.Time               // on our clock, just before that moment
	skew    time.Duration           // of the broker's clocks
	resumed *jetstream.ConsumerInfo // as first seen since the broker may have restarted
}

func (s *source) lag() uint64 { return s.info.NumPending + uint64(s.info.NumAckPending) }

// isFirstDelivery reports whether no scorer had a message when the source was
// checked. The count of deliveries is not enough: a new consumer starts it again.
func (s *source) isFirstDelivery(meta *nats.MsgMetadata) bool {
	return meta.NumDelivered == 1 && meta.Sequence.Consumer > s.info.Delivered.Consumer &&
		meta.Timestamp.After(s.info.Created.Add(s.skew)) && !s.mayBeForgotten(meta)
}

// mayBeForgotten reports whether a message may have been delivered just before
// the broker was killed, too late for the consumer's state to reach the disk.
func (s *source) mayBeForgotten(meta *nats.MsgMetadata) bool {
	return !meta.Timestamp.After(s.resumed.TimeStamp.Add(s.skew)) && meta.Sequence.Consumer <= s.resumed.Delivered.Consumer+maxForgotten
}

// attach finds the shared consumer, or creates it to start past what is acked.
func (in *Inbox) attach(ctx context.Context, p progress) (*source, error) {
	checked, before := time.Now(), in.source.Load()
	consumer, err := in.conn.JS.Consumer(ctx, p.End.Stream, p.Consumer)
	switch {
	case errors.Is(err, jetstream.ErrConsumerNotFound):
		if before != nil && before.info.Name == p.Consumer {
			in.conn.Log.Warn("the scorers' consumer is gone; creating it again", "stream", p.End.Stream, "from_sequence", p.Acked+1)
		}
		if err = in.retire(ctx, p.End.Stream, p.Replaces); err == nil {
			consumer, err = in.create(ctx, p)
		}
	case err == nil && before == nil: // the config of the last worker to start wins
		if config := consumer.CachedInfo().Config; config.FilterSubject != in.subject || config.AckWait != in.ackWait {
			config.FilterSubject, config.AckWait = in.subject, in.ackWait
			consumer, err = in.conn.JS.UpdateConsumer(ctx, p.End.Stream, config)
		}
	}
	if err != nil {
		return nil, err
	}
	in.resumed = cmp.Or(in.resumed, consumer.CachedInfo())
	return &source{consumer.CachedInfo(), checked, in.conn.ClockSkew(), in.resumed}, nil
}

var lastNumber = regexp.MustCompile(`\d+$`)

// create gives way to the stream's, account's or server's max_ack_pending, which only a refusal tells.
func (in *Inbox) create(ctx context.Context, p progress) (jetstream.Consumer, error) {
	config := jetstream.ConsumerConfig{
		Durable: p.Consumer, FilterSubject: in.subject,
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: p.Acked + 1,
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: in.ackWait, MaxAckPending: maxAckPending,
	}
	for {
		consumer, err := in.conn.JS.CreateConsumer(ctx, p.End.Stream, config)
		code, words := conn.Refusal(err)
		limit, _ := strconv.Atoi(lastNumber.FindString(words))
		if code != server.JSConsumerMaxPendingAckExcessErrF || limit < 1 || limit >= config.MaxAckPending {
			return consumer, err
		}
		config.MaxAckPending = limit
	}
}

// retire has the broker remove a consumer once it is idle. A scorer's NATS user need not be allowed to delete one.
func (in *Inbox) retire(ctx context.Context, stream, name string) error {
	if name == "" {
		return nil
	}
	consumer, err := in.conn.JS.Consumer(ctx, stream, name)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if config := consumer.CachedInfo().Config; config.InactiveThreshold != retireAfter {
		config.InactiveThreshold = retireAfter
		_, err = in.conn.JS.UpdateConsumer(ctx, stream, config)
	}
	return err
}
