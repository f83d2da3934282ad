package streams

import (
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Position is a place in a stream. A sequence alone will not do, since a stream
// that is made again or cut short reuses them. A message's timestamp tells the
// uses apart, and survives a restore from backup.
type Position struct {
	Stream string `json:"stream"`
	Seq    uint64 `json:"seq"`
	// Time is when the message at Seq was stored, or some later moment at which
	// the stream still had it: nanoseconds since 1970 on the broker's clock.
	Time int64 `json:"time,omitempty"`
	// Created is the stream's creation time, which format 1 has in place of Time.
	Created int64 `json:"created,omitempty"`
}

// Start returns the position before the oldest message that a stream holds.
func Start(info *jetstream.StreamInfo) Position {
	if info.State.Msgs == 0 {
		return End(info)
	}
	return Position{Stream: info.Config.Name, Seq: info.State.FirstSeq - 1, Time: info.State.FirstTime.UnixNano() - 1}
}

// End returns the position of the last message that a stream has stored.
func End(info *jetstream.StreamInfo) Position {
	at := info.State.LastTime
	if at.Unix() <= 0 { // it has never had a message, or has forgotten when
		at = info.Created
	}
	return Position{Stream: info.Config.Name, Seq: info.State.LastSeq, Time: at.UnixNano()}
}

// After reports whether p has input that q has not, even if the stream was cut short between them.
func (p Position) After(q Position) bool {
	return p.Stream != q.Stream || p.Seq > q.Seq || p.Time > q.Time
}

// Migrated returns a position of format 1 in today's form. It was written down at the given time.
func (p Position) Migrated(written time.Time) Position {
	if p.Stream != "" {
		p.Time = written.UnixNano()
	}
	return p
}

func (p Position) String() string { return p.Stream + ":" + strconv.FormatUint(p.Seq, 10) }
