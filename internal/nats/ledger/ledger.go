package ledger

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
)

// Ledger reads and writes the control stream and object store of one stage.
// Its methods retry through outages, and are safe for concurrent use.
type Ledger struct {
	conn  *conn.Conn
	names streams.Names

	highest atomic.Uint64 // version seen, so that versions rise even if the control stream is lost
	storing sync.RWMutex  // read-held while an object awaits its record, so that no sweep takes it
	objects atomic.Pointer[jetstream.Stream]
}

// New returns the ledger of a stage whose streams exist.
func New(nc *conn.Conn, stage string) *Ledger {
	return &Ledger{conn: nc, names: streams.Names(stage)}
}

// Head returns the present state.
func (l *Ledger) Head(ctx context.Context) (head Head, err error) {
	err = l.conn.Retry(ctx, "reading the control stream", func() (err error) {
		head, err = l.read(ctx)
		return err
	})
	return head, err
}

func (l *Ledger) read(ctx context.Context) (Head, error) {
	record, err := l.conn.Last(ctx, l.names.Control(), l.names.Record(">"))
	if err != nil {
		return Head{}, err
	}
	if record != nil {
		return l.decode(record.Data, record.Seq)
	}
	info, err := l.conn.Info(ctx, l.names.Control())
	if err != nil {
		return Head{}, err
	}
	if info.State.Msgs > 0 {
		return Head{}, errors.New("the first record has just been written")
	}
	end := streams.End(info)
	return Head{Format: format, Epoch: fmt.Sprintf("%s-%010x", end.Incarnation(), end.Seq), Seq: end.Seq}, nil
}

func (l *Ledger) decode(record []byte, seq uint64) (Head, error) {
	head, err := decodeHead(record, seq)
	if version := head.Newest().version(); version > l.highest.Load() {
		l.highest.Store(version)
	}
	return head, err
}

// unchanged is the kind of record that a change returns when there is nothing to write.
const unchanged = ""

// update applies change to the head, and stores the result as a record of the
// kind that it returns. After a lost race or a timeout, change sees the new
// head, and must recognise its own work there.
func (l *Ledger) update(ctx context.Context, change func(*Head) (kind string, err error)) (head Head, err error) {
	err = l.conn.Retry(ctx, "writing to the control stream", func() (err error) {
		if head, err = l.read(ctx); err != nil {
			return err
		}
		kind, err := change(&head)
		if kind == unchanged || err != nil {
			return err
		}
		record, err := json.Marshal(head)
		if err != nil {
			return conn.Final(err)
		}
		ack, err := l.conn.JS.Publish(ctx, l.names.Record(kind), record, jetstream.WithExpectLastSequence(head.Seq))
		if err == nil {
			head.Seq = ack.Sequence
		}
		return err
	})
	return head, err
}

// Follow calls see with the present head and with later ones, skipping any
// that are already out of date, until ctx ends or a record is unreadable.
func (l *Ledger) Follow(ctx context.Context, see func(Head)) error {
	reader := streams.NewReader(l.conn, streams.Query{
		Stream: streams.Named(l.names.Control()), Subjects: []string{l.names.Record(">")}, HeadersOnly: true,
	})
	for changed := true; ; {
		if changed {
			// The consumer may be fed by a replica that lags, so a record is only a cue to ask the leader.
			head, err := l.Head(ctx)
			if err != nil {
				return err
			}
			see(head)
		}
		err := l.conn.Retry(ctx, "following the control stream", func() error {
			batch, err := reader.Next(ctx, time.Minute)
			changed = len(batch.Messages) > 0 || batch.Gap != nil
			return err
		})
		if err != nil {
			return err
		}
	}
}

// Reset makes the trainer forget what it has learned, and the input up to
// start. It ends the present term. Models, the pin and versions are kept.
func (l *Ledger) Reset(ctx context.Context, start streams.Position) error {
	id := newID()
	_, err := l.update(ctx, func(h *Head) (string, error) {
		if h.Reset == id {
			return unchanged, nil
		}
		h.Reset, h.Start, h.Claim, h.Checkpoint = id, start, "", nil
		return "reset", nil
	})
	return err
}

func newID() string { return rand.Text()[:12] }
