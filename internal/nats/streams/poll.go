package streams

import (
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/hinge/hinge/internal/nats/conn"
)

const (
	pollEvery = 50 * time.Millisecond
	pollBytes = 1 << 20 // past which a batch ends
)

// pollingFeed fetches one message at a time. It is slower than a consumer, but
// works on an account that allows no more of them.
type pollingFeed struct {
	conn     *conn.Conn
	stream   string
	subjects []string
	seq      uint64    // fetched up to here
	found    time.Time // when it last found a message, or said that it was idle
}

func (f *pollingFeed) close() {}

func (f *pollingFeed) next(ctx context.Context, wait time.Duration) (messages []Message, pending uint64, idle bool, err error) {
	// Asking for each subject in turn could miss a message that is stored meanwhile.
	filter := ">"
	if len(f.subjects) == 1 {
		filter = f.subjects[0]
	}
	for size := 0; len(messages) < MaxPull && size < pollBytes; {
		m, err := f.conn.After(ctx, f.stream, filter, f.seq)
		if err != nil {
			return nil, 0, false, err
		}
		if m == nil {
			return messages, 0, len(messages) == 0 && f.pause(ctx, wait), context.Cause(ctx)
		}
		f.seq, size = m.Seq, size+len(m.Data)
		if slices.ContainsFunc(f.subjects, func(subject string) bool { return server.SubjectMatchesFilter(m.Subject, subject) }) {
			header, _ := nats.DecodeHeadersMsg(m.Headers) // none, if they are malformed
			messages, f.found = append(messages, Message{m.Subject, header, m.Data, Position{Stream: f.stream, Seq: m.Seq, Time: m.At.UnixNano()}}), time.Now()
		}
	}
	return messages, MaxPull, false, nil // how many more wait is unknown
}

// pause waits before the next poll, unless it is time to report that the feed is idle.
func (f *pollingFeed) pause(ctx context.Context, wait time.Duration) (idle bool) {
	if time.Since(f.found) > idleAfter {
		f.found = time.Now()
		return true
	}
	conn.Sleep(ctx, min(wait, pollEvery))
	return false
}
