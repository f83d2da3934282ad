package ledger

import (
	"context"
	"encoding/json"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/streams"
)

// Repartition replaces whatever the stage has stored with empty ledgers in its own layout. No worker may be running.
// Versions go on rising. It returns where learning begins again: at the oldest input, or else after the last reset or forget.
func (s Stage) Repartition(ctx context.Context) (start streams.Position, err error) {
	l := s[0]
	err = l.conn.Retry(ctx, "repartitioning", func() error {
		head := Head{Format: l.layout.format(), Layout: l.layout}
		if err := l.gatherPast(ctx, &head); err != nil {
			return err
		}
		start = head.Start
		return s.replaceAll(ctx, head)
	})
	return start, err
}

// gatherPast notes in a head what must outlast the records of any layout.
func (l *Ledger) gatherPast(ctx context.Context, into *Head) (unreadable error) {
	reader := streams.NewReader(l.conn, streams.Query{Stream: streams.Named(l.names.Control()), Subjects: []string{l.names.Record(">")}})
	defer reader.Close()
	err := reader.Drain(ctx, func(m streams.Message) {
		var beside struct{ Forget Forget }
		head, err := l.decodeAny(m.Data, m.Position.Seq, m.At())
		if err != nil || json.Unmarshal(m.Data, &beside) != nil {
			unreadable = err
			return
		}
		into.Epoch, into.LastVersion = epochAt(m.At()), max(into.LastVersion, head.LastVersion, head.Newest().version())
		if beside.Forget.Reset { // that of one key is no reason to pass over the others' rows
			beside.Forget.Position = streams.Position{}
		}
		for _, forgotten := range []streams.Position{head.Start, beside.Forget.Position} {
			if forgotten.Time > into.Start.Time {
				into.Start = forgotten
			}
		}
	})
	if err != nil {
		return err
	}
	return unreadable
}

// replaceAll stores the new records before it removes the old, so that it can be run again after a crash.
func (s Stage) replaceAll(ctx context.Context, head Head) error {
	nc, first := s[0].conn, uint64(0)
	record, err := head.encode()
	if err != nil {
		return err
	}
	for _, l := range s {
		ack, err := nc.JS.Publish(ctx, l.subject("reset"), record)
		if err != nil {
			return err
		}
		if first == 0 {
			first = ack.Sequence
		}
	}
	control, err := nc.JS.Stream(ctx, s[0].names.Control())
	if err == nil {
		err = control.Purge(ctx, jetstream.WithPurgeSequence(first))
	}
	if err != nil {
		return err
	}
	return s[0].purge(ctx, ">")
}
