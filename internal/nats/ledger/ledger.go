package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
)

// Ledger reads and writes the control stream and object store of one partition of a stage.
// Its methods retry through outages, and are safe for concurrent use.
type Ledger struct {
	conn      *conn.Conn
	names     streams.Names
	layout    Layout
	partition int

	highest    *atomic.Uint64 // version seen in any partition, so that versions rise even if the control stream is lost
	unrecorded sync.Map       // by id, the Objects that wait for their record, which no sweep may take
	parts      sync.Map       // by id, what partsOf returns for a bundle
	collects   atomic.Bool    // it has a term, and so will ask for those
	objects    atomic.Pointer[jetstream.Stream]
}

// New returns the ledger of a stage that has no key, and whose streams exist.
func New(nc *conn.Conn, stage string) *Ledger {
	return Open(nc, stage, Layout{})[0]
}

// Partition returns its number.
func (l *Ledger) Partition() int { return l.partition }

// Head returns the present state.
func (l *Ledger) Head(ctx context.Context) (head Head, err error) {
	err = l.conn.Retry(ctx, "reading the control stream", func() (err error) {
		head, err = l.read(ctx)
		return err
	})
	return head, err
}

func (l *Ledger) read(ctx context.Context) (Head, error) {
	record, err := l.conn.Last(ctx, l.names.Control(), l.subject(">"))
	if err != nil {
		return Head{}, err
	}
	if record != nil {
		head, err := l.decodeHead(record.Data, record.Seq, record.At)
		l.NoteVersion(max(head.Newest().version(), head.LastVersion))
		return head, err
	}
	return l.readEmpty(ctx)
}

// NoteVersion makes every version that this ledger gives from now on higher than one that is known to have existed.
func (l *Ledger) NoteVersion(version uint64) {
	for seen := l.highest.Load(); version > seen && !l.highest.CompareAndSwap(seen, version); {
		seen = l.highest.Load()
	}
}

// unchanged is the kind of record that a change returns when there is nothing to write.
const unchanged = ""

// update applies change to the head, and stores the result as a record of the
// kind that it returns. After a lost race or a timeout, change sees the new
// head, and must recognise its own work there.
func (l *Ledger) update(ctx context.Context, change func(*Head) (kind string, err error)) (head Head, err error) {
	try := func() (err error) {
		if head, err = l.read(ctx); err != nil {
			return err
		}
		kind, err := change(&head)
		if kind == unchanged || err != nil {
			return err
		}
		head.Epoch = cmp.Or(head.Epoch, epochAt(head.at))
		record, err := head.encode()
		if err != nil {
			return conn.Final(err)
		}
		ack, err := l.conn.JS.Publish(ctx, l.subject(kind), record, l.condition(head))
		if err == nil {
			head.Seq, head.first = ack.Sequence, false
		}
		return err
	}
	err = l.conn.Retry(ctx, "writing to the control stream", func() error {
		const races = 4 // a few lost ones are no fault of the broker's, and should not count against readiness
		err := try()
		for i := 0; i < races && isLostRace(err); i++ {
			err = try()
		}
		return err
	})
	return head, err
}

func isLostRace(err error) bool {
	code, _ := conn.Refusal(err)
	return code == server.JSStreamWrongLastSequenceErrF || code == server.JSStreamWrongLastSequenceConstantErr // the second in a cluster
}

func epochAt(at time.Time) string { return strconv.FormatInt(at.UnixNano(), 36) }

// Follow calls see with each partition's present head and with later ones, skipping
// any that are already out of date, until ctx ends or a record is unreadable.
func (s Stage) Follow(ctx context.Context, see func(partition int, head Head)) error {
	nc, names := s[0].conn, s[0].names
	reader := streams.NewReader(nc, streams.Query{Stream: streams.Named(names.Control()), Subjects: []string{names.Record(">")}, HeadersOnly: true})
	defer reader.Close()
	changed := slices.Repeat([]bool{true}, len(s))
	for {
		for p, l := range s {
			if !changed[p] {
				continue
			}
			// The consumer may be fed by a replica that lags, so a record is only a cue to ask the leader.
			head, err := l.Head(ctx)
			if err != nil {
				return err
			}
			see(p, head)
		}
		err := nc.Retry(ctx, "following the control stream", func() error {
			batch, err := reader.Next(ctx, time.Minute)
			for p := range changed {
				changed[p] = batch.Gap != nil
			}
			for _, m := range batch.Messages {
				changed[s.partitionOf(m.Subject)] = true
			}
			return err
		})
		if err != nil {
			return err
		}
	}
}

// Reset makes the trainer forget what it has learned, and all that the input
// stream holds. It ends the present term. Models, the pin and versions are kept.
func (l *Ledger) Reset(ctx context.Context, inputs *jetstream.StreamInfo) error {
	id, start := newID(), streams.End(inputs)
	start.Created = inputs.Created.UnixNano()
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
