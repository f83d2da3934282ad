package ledger

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/streams"
)

// Repartition replaces whatever the stage has stored with empty ledgers in its own layout. No worker may be running.
// Versions go on rising, and each forget is asked for again. It returns where learning begins: at the oldest input, or else after the last reset.
func (s Stage) Repartition(ctx context.Context) (start streams.Position, err error) {
	l := s[0]
	err = l.conn.Retry(ctx, "repartitioning", func() error {
		p := past{head: Head{Format: l.layout.format(), Layout: l.layout}}
		if err := l.gatherPast(ctx, &p); err != nil {
			return err
		}
		start = p.head.Start
		return s.replaceAll(ctx, p)
	})
	return start, err
}

// past is what must outlast the records of any layout.
type past struct {
	head    Head
	forgets []Forget
}

func (l *Ledger) gatherPast(ctx context.Context, into *past) (unreadable error) {
	reader := streams.NewReader(l.conn, streams.Query{Stream: streams.Named(l.names.Control()), Subjects: []string{l.names.Record(">")}})
	defer reader.Close()
	err := reader.Drain(ctx, func(m streams.Message) {
		var beside struct{ Forget Forget }
		head, err := l.decodeAny(m.Data, m.Position.Seq, m.At())
		if err != nil || json.Unmarshal(m.Data, &beside) != nil {
			unreadable = cmp.Or(unreadable, err)
			return
		}
		into.head.Epoch, into.head.LastVersion = epochAt(m.At()), max(into.head.LastVersion, head.LastVersion, head.Newest().version())
		into.passOver(head.Start)
		if beside.Forget.Number > 0 {
			into.keep(beside.Forget, head.Layout)
		}
	})
	return cmp.Or(err, unreadable)
}

func (p *past) passOver(input streams.Position) {
	if input.Time > p.head.Start.Time {
		p.head.Start = input
	}
}

// keep takes a forget of an earlier layout, once for all its partitions.
func (p *past) keep(f Forget, from Layout) {
	same := slices.IndexFunc(p.forgets, func(other Forget) bool {
		return bytes.Equal(f.Hashes, other.Hashes) && bytes.Equal(f.Keys, other.Keys) && f.Reset == other.Reset
	})
	switch otherKeys := len(f.Keys) > 0 && !strings.EqualFold(from.Key, p.head.Layout.Key); {
	case otherKeys && f.Reset:
	case otherKeys: // its rows could no longer be told from the others
		p.passOver(f.Position)
	case same < 0:
		p.forgets = append(p.forgets, Forget{ID: f.ID, Hashes: f.Hashes, Keys: f.Keys, Reset: f.Reset, Position: f.Position})
	case f.Position.Time > p.forgets[same].Position.Time:
		p.forgets[same].Position = f.Position
	}
}

// replaceAll stores the new records before it removes the old, so that it can be run again after a crash.
func (s Stage) replaceAll(ctx context.Context, p past) error {
	nc, first := s[0].conn, uint64(0)
	store := func(kind string, head Head) error {
		record, err := head.encode()
		for i := 0; i < len(s) && err == nil; i++ {
			var ack *jetstream.PubAck
			if ack, err = nc.JS.Publish(ctx, s[i].subject(kind), record); err == nil {
				first = cmp.Or(first, ack.Sequence)
			}
		}
		return err
	}
	slices.SortStableFunc(p.forgets, func(a, b Forget) int { return cmp.Compare(a.Position.Time, b.Position.Time) })
	for _, f := range p.forgets {
		p.head.LastForget++
		head := p.head
		f.Number, head.forget = head.LastForget, &f
		if err := store(forgetRecord(f.Number), head); err != nil {
			return err
		}
	}
	if err := store("reset", p.head); err != nil {
		return err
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
