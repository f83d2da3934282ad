package streams

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
)

// A Tap pulls no more while it holds so much that its slowest Reader has yet to take.
const tapBytes, tapMessages = 8 << 20, 8 * MaxPull

// Tap lets Readers of the same subjects share one consumer, so that each message crosses the network
// once. Each keeps its own position and makes its own checks. When one starts further back than
// the Tap has kept, it pulls again from there, and the others wait. The zero Tap is ready.
type Tap struct {
	mu      sync.Mutex
	pass    *pass // nil if there is none
	changed chan struct{}
	polls   bool // as in Reader

	pulled atomic.Uint64
}

// Pulled counts the messages so far, which shows progress to a Reader that waits for another.
func (t *Tap) Pulled() uint64 { return t.pulled.Load() }

// pass is one feed's way through a stream. Its fields are guarded by the Tap's mutex.
type pass struct {
	life   Life
	stream string
	stop   context.CancelFunc

	from     uint64 // it has, or will have, every message after this
	messages []Message
	bytes    int
	pending  uint64 // behind those
	idles    int    // times that the feed has found nothing for a while
	err      error
	cursors  map[*cursor]bool

	asking sync.Mutex // guards info
	info   *jetstream.StreamInfo
	known  uint64 // the last message that had been pulled when it was asked for
}

// cursor is one Reader's feed.
type cursor struct {
	tap   *Tap
	pass  *pass
	seq   uint64 // taken up to here
	idles int    // that it has told of
	idle  bool   // that was its last answer
}

func (t *Tap) wake() {
	if t.changed != nil {
		close(t.changed)
	}
	t.changed = make(chan struct{})
}

// open returns a feed of what follows a position, and about how many messages wait.
func (t *Tap) open(ctx context.Context, r *Reader, info *jetstream.StreamInfo, start Position) (feed, uint64, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := &cursor{tap: t, seq: start.Seq}
	if old := t.pass; old == nil || old.life != r.checked || old.stream != info.Config.Name || start.Seq < old.from {
		source := &Reader{conn: r.conn, query: Query{Subjects: r.query.Subjects}, position: start, polls: t.polls}
		_, pending, err := source.startFeed(ctx, info)
		if err != nil {
			return nil, 0, err
		}
		pulling, stop := context.WithCancel(context.Background())
		p := &pass{life: r.checked, stream: info.Config.Name, stop: stop, from: start.Seq, pending: pending, cursors: map[*cursor]bool{}}
		if old != nil && old.life == p.life && old.stream == p.stream {
			for other := range old.cursors {
				other.pass, other.idles, p.cursors[other] = p, 0, true
			}
		}
		t.end(old, errChanged)
		t.pass, t.polls = p, source.polls
		go t.pull(pulling, p, source.feed)
	}
	c.pass, c.idles, t.pass.cursors[c] = t.pass, t.pass.idles, true
	return c, c.pass.pending + uint64(len(c.unread())), nil
}

// end stops a pass, which may be nil. Its cursors fail.
func (t *Tap) end(p *pass, cause error) {
	if p == nil || p.err != nil {
		return
	}
	p.stop()
	if p.err, p.messages = cause, nil; t.pass == p {
		t.pass = nil
	}
	t.wake()
}

func (t *Tap) pull(ctx context.Context, p *pass, source feed) {
	defer source.close()
	for t.awaitRoom(ctx, p) {
		messages, pending, idle, err := source.next(ctx, time.Minute)
		t.mu.Lock()
		switch {
		case err != nil:
			t.end(p, err)
		case idle:
			p.idles, p.pending = p.idles+1, 0
			t.wake()
		case len(messages) > 0 && p.err == nil:
			for _, m := range messages {
				p.bytes += len(m.Data)
			}
			p.messages, p.pending = append(p.messages, messages...), pending
			t.pulled.Add(uint64(len(messages)))
			t.wake()
		}
		t.mu.Unlock()
	}
}

// awaitRoom lets go of what every cursor has taken, and reports whether the pass goes on.
func (t *Tap) awaitRoom(ctx context.Context, p *pass) bool {
	for ctx.Err() == nil {
		t.mu.Lock()
		taken := len(p.messages)
		for c := range p.cursors {
			if c.pass == p {
				taken = min(taken, len(p.messages)-len(c.unread()))
			}
		}
		for _, m := range p.messages[:taken] {
			p.from, p.bytes = max(p.from, m.Position.Seq), p.bytes-len(m.Data)
		}
		if taken > 0 { // a copy, since cursors may still be reading the old
			p.messages = slices.Clone(p.messages[taken:])
		}
		full := p.bytes >= tapBytes || len(p.messages) >= tapMessages
		if t.changed == nil {
			t.wake()
		}
		changed := t.changed
		t.mu.Unlock()
		if !full {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

func (c *cursor) unread() []Message {
	messages := c.pass.messages
	at, _ := slices.BinarySearchFunc(messages, c.seq, func(m Message, seq uint64) int {
		if m.Position.Seq <= seq {
			return -1
		}
		return 1
	})
	return messages[at:]
}

func (c *cursor) next(ctx context.Context, wait time.Duration) (messages []Message, pending uint64, idle bool, err error) {
	var timeout <-chan time.Time
	for {
		messages, pending, changed, err := c.take()
		if len(messages) > 0 || c.idle || err != nil {
			return messages, pending, c.idle, err
		}
		if timeout == nil {
			timeout = time.After(wait)
		}
		select {
		case <-changed:
		case <-timeout:
			return nil, 0, false, nil
		case <-ctx.Done():
			return nil, 0, false, context.Cause(ctx)
		}
	}
}

// take returns no more than one pull would have brought.
func (c *cursor) take() (messages []Message, pending uint64, changed <-chan struct{}, err error) {
	t := c.tap
	t.mu.Lock()
	defer t.mu.Unlock()
	p, unread := c.pass, c.unread()
	n := 0
	for size := 0; n < min(len(unread), MaxPull) && size < pollBytes; n++ {
		size += len(unread[n].Data)
	}
	c.idle, c.idles = n == 0 && p.err == nil && c.idles < p.idles, p.idles
	if n > 0 {
		c.seq = unread[n-1].Position.Seq
	}
	if t.changed == nil || n > 0 && (p.bytes >= tapBytes || len(p.messages) >= tapMessages) {
		t.wake()
	}
	return unread[:n:n], p.pending + uint64(len(unread)-n), t.changed, p.err
}

var errDoubted = errors.New("the consumer has sent nothing, though there is input")

// close also ends the pass if the Reader has just found that an idle feed had more to bring.
func (c *cursor) close() {
	t := c.tap
	t.mu.Lock()
	defer t.mu.Unlock()
	p := c.pass
	if delete(p.cursors, c); len(p.cursors) == 0 || c.idle && len(c.unread()) == 0 {
		t.end(p, errDoubted)
	}
	t.wake()
}

// streamInfo returns the stream's state at some time after the cursor's last message was pulled. One answer serves all the cursors.
func (c *cursor) streamInfo(ctx context.Context, nc *conn.Conn) (*jetstream.StreamInfo, error) {
	c.tap.mu.Lock()
	p, pulled := c.pass, c.seq
	if n := len(p.messages); n > 0 {
		pulled = max(pulled, p.messages[n-1].Position.Seq)
	}
	c.tap.mu.Unlock()
	p.asking.Lock()
	defer p.asking.Unlock()
	if p.info == nil || p.known < c.seq {
		info, err := nc.Info(ctx, p.stream)
		if err != nil {
			return nil, err
		}
		p.info, p.known = info, pulled
	}
	return p.info, nil
}
