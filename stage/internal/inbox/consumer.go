package inbox

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/streams"
)

// maxAckPending leaves room for about thirty busy scorers.
const maxAckPending = 1 << 16

// source is the shared consumer as it was at one moment.
type source struct {
	info    *jetstream.ConsumerInfo
	stream  streams.Position
	checked time.Time // on our clock, just before that moment
}

// isFirstDelivery reports whether no scorer had a message when the source was
// checked. The count of deliveries is not enough: a new consumer starts it again.
func (s *source) isFirstDelivery(meta *nats.MsgMetadata) bool {
	return meta.NumDelivered == 1 && meta.Sequence.Consumer > s.info.Delivered.Consumer &&
		meta.Timestamp.After(s.info.Created.Add(streams.ClockSkew))
}

// attach finds the shared consumer, or creates it to start past acked.
func (in *Inbox) attach(ctx context.Context, acked streams.Position) (*source, error) {
	checked, name := time.Now(), in.names.Scorers(acked)
	consumer, err := in.conn.JS.Consumer(ctx, acked.Stream, name)
	switch {
	case errors.Is(err, jetstream.ErrConsumerNotFound):
		if in.source.Load() != nil {
			in.conn.Log.Warn("the scorers' consumer is gone; creating it again", "stream", acked.Stream, "from_sequence", acked.Seq+1)
		}
		consumer, err = in.conn.JS.CreateConsumer(ctx, acked.Stream, jetstream.ConsumerConfig{
			Durable: name, FilterSubject: in.subject,
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: acked.Seq + 1,
			AckPolicy: jetstream.AckExplicitPolicy, AckWait: in.ackWait, MaxAckPending: in.maxAckPending(),
		})
	case err == nil && in.source.Load() == nil: // the config of the last worker to start wins
		if config := consumer.CachedInfo().Config; config.FilterSubject != in.subject || config.AckWait != in.ackWait {
			config.FilterSubject, config.AckWait = in.subject, in.ackWait
			consumer, err = in.conn.JS.UpdateConsumer(ctx, acked.Stream, config)
		}
	}
	if err != nil {
		return nil, err
	}
	return &source{consumer.CachedInfo(), acked, checked}, nil
}

func (in *Inbox) maxAckPending() int {
	if limit := in.streams.Holder(in.subject).Config.ConsumerLimits.MaxAckPending; limit > 0 {
		return min(limit, maxAckPending)
	}
	return maxAckPending
}

// Lag is the number of messages that no scorer had finished, a second ago.
func (in *Inbox) Lag() uint64 {
	s := in.source.Load()
	if s == nil {
		return 0
	}
	return s.info.NumPending + uint64(s.info.NumAckPending)
}
