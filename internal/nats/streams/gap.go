package streams

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
)

// Gap is a run of sequences that left their stream, perhaps before they were read.
type Gap struct {
	From    Position  `json:"from"`
	Through uint64    `json:"through"` // 0 when the stream lost its end, and with it its length
	Found   time.Time `json:"found"`   // on the broker's clock
}

// GapAfter returns the gap that follows p.
func GapAfter(p Position, through uint64, found time.Time) *Gap {
	p.Seq++
	return &Gap{From: p, Through: through, Found: found}
}

// Reason describes the gap that a reader, such as "the trainer", has found.
func (g Gap) Reason(reader string) string {
	if g.Through == 0 {
		return fmt.Sprintf("stream %s was deleted, replaced or cut short, and has lost what it held from sequence %d on; send again whatever of that had not reached %s",
			g.From.Stream, g.From.Seq, reader)
	}
	return fmt.Sprintf("sequences %d to %d left stream %s before %s read them, and may have held input; raise the stream's limits (streams.inputs, streams.max_age) or keep a worker running",
		g.From.Seq, g.Through, g.From.Stream, reader)
}

// Life changes whenever a stream may have lost its end: on a restart of the
// broker, a restore, or a new stream. Positions then need to be located again.
type Life struct {
	Reconnects uint64
	Created    int64
}

// Look returns the state of a stream, and the life that it belongs to.
func Look(ctx context.Context, nc *conn.Conn, stream string) (*jetstream.StreamInfo, Life, error) {
	info, err := nc.Info(ctx, stream)
	if err != nil {
		return nil, Life{}, err
	}
	return info, Life{nc.Reconnects(), info.Created.UnixNano()}, nil
}

// Peek returns the position of a stream's first message from a sequence on, or the zero Position.
type Peek func(ctx context.Context, stream string, seq uint64) (Position, error)

// PeekByGet peeks by fetching the message.
func PeekByGet(nc *conn.Conn) Peek {
	return func(ctx context.Context, stream string, seq uint64) (Position, error) {
		m, err := nc.After(ctx, stream, ">", seq-1)
		if m == nil {
			return Position{}, err
		}
		return Position{Stream: stream, Seq: m.Seq, Time: m.At.UnixNano()}, nil
	}
}

// catchUp is how long the new leader of a replicated stream may take to apply what it has been sent.
const catchUp = 2 * time.Second

// Locate checks that a stream still ends at or past p, with the same messages.
// If not, it returns the last position that survived, and the gap after it.
// Messages that retention took from the front are not its concern.
func Locate(ctx context.Context, nc *conn.Conn, info *jetstream.StreamInfo, p Position, peek Peek) (Position, *Gap, error) {
	name := info.Config.Name
	if p.Stream == name && info.Config.Replicas > 1 && info.State.LastSeq < p.Seq {
		conn.Sleep(ctx, catchUp)
		var err error
		if info, err = nc.Info(ctx, name); err != nil {
			return p, nil, err
		}
	}
	survived := Position{Stream: name, Time: info.TimeStamp.UnixNano()}
	switch {
	case p.Stream != name:
		return survived, GapAfter(p, 0, info.TimeStamp), nil
	case p.Seq == 0:
		// With no message to go by, the stream is another unless it is older than p, or was restored.
		if restored := info.State.Msgs > 0 && info.State.FirstTime.Before(info.Created); restored || info.Created.UnixNano() <= p.Time {
			return p, nil, nil
		}
		return survived, GapAfter(survived, 0, info.TimeStamp), nil
	}
	seq, err := lastStoredBy(ctx, info, p.Seq, p.Time, peek)
	if err != nil || seq == p.Seq {
		return p, nil, err
	}
	if seq < info.State.FirstSeq {
		seq = 0 // nothing shows that any of it is the old stream
	}
	survived.Seq = seq
	return survived, GapAfter(survived, 0, info.TimeStamp), nil
}

// lastStoredBy returns the highest sequence, up to most, that was stored by a
// time. What the stream no longer holds counts as old enough.
func lastStoredBy(ctx context.Context, info *jetstream.StreamInfo, most uint64, by int64, peek Peek) (uint64, error) {
	low, high := Start(info).Seq, min(most, info.State.LastSeq)
	if End(info).Time <= by || low >= high {
		return high, nil
	}
	for seq := high; low < high; seq = (low + high + 1) / 2 { // the highest is nearly always right
		m, err := peek(ctx, info.Config.Name, seq)
		switch {
		case err != nil:
			return 0, err
		case m.Time <= by || seq == most && m.Seq > most:
			low = seq
		default:
			high = seq - 1
		}
	}
	return low, nil
}
