package streams

import (
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Position is a place in a stream. A stream that is deleted and made again
// reuses its sequences, so its creation time is part of the place.
type Position struct {
	Stream  string `json:"stream"`
	Created int64  `json:"created"` // nanoseconds since 1970
	Seq     uint64 `json:"seq"`
}

// At returns the position of a sequence in a stream.
func At(info *jetstream.StreamInfo, seq uint64) Position {
	return Position{Stream: info.Config.Name, Created: info.Created.UnixNano(), Seq: seq}
}

// Start returns the position before the oldest message that a stream holds.
func Start(info *jetstream.StreamInfo) Position { return At(info, max(info.State.FirstSeq, 1)-1) }

// End returns the position of the last message that a stream has stored.
func End(info *jetstream.StreamInfo) Position { return At(info, info.State.LastSeq) }

// SameStream reports whether the sequences of p and q can be compared.
func (p Position) SameStream(q Position) bool { return p.Stream == q.Stream && p.Created == q.Created }

// Incarnation is a short text that tells apart streams of one name.
func (p Position) Incarnation() string { return strconv.FormatInt(p.Created, 36) }

func (p Position) String() string { return p.Stream + ":" + strconv.FormatUint(p.Seq, 10) }

// Gap is a run of sequences that left their stream before they were read.
type Gap struct {
	From    Position  `json:"from"`
	Through uint64    `json:"through"` // 0 when the whole stream was lost, and with it its length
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
		return fmt.Sprintf("stream %s was deleted, replaced or rolled back; any input that it held from sequence %d on never reached %s",
			g.From.Stream, g.From.Seq, reader)
	}
	return fmt.Sprintf("sequences %d to %d left stream %s before %s read them, and may have held input; raise the stream's limits (streams.inputs) or keep a worker running",
		g.From.Seq, g.Through, g.From.Stream, reader)
}

// ClockSkew is how far the clocks of a cluster's servers are assumed to differ at most.
const ClockSkew = 5 * time.Second
