package ledger

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/stored"
)

// The versions of a control record.
//
//	1: a position names its stream's creation time.
//	2: it names its message's time instead, a manifest has a pool's weights, and there are forgets.
//	3: it is one partition's, in a stage with keys. Others stay at 2.
//
// Only a trainer's claim raises a ledger's format. So a newer command line can
// pin or reset a stage whose workers are older.
const format, keyedFormat = 2, 3

// decodeHead is decodeAny for a record that must have the ledger's layout.
func (l *Ledger) decodeHead(record []byte, seq uint64, at time.Time) (Head, error) {
	head, err := l.decodeAny(record, seq, at)
	if err == nil {
		err = l.layout.check(head.Layout)
	}
	return head, err
}

// decodeAny reads a record of any format, which the broker stored at a position.
func (l *Ledger) decodeAny(record []byte, seq uint64, at time.Time) (Head, error) {
	var version struct{ Format int } // alone, since a newer format may have other types
	head := Head{Seq: seq, at: at, skew: l.conn.ClockSkew()}
	err := json.Unmarshal(record, &version)
	if err == nil {
		err = stored.Check("control record", version.Format, keyedFormat)
	}
	if err == nil {
		err = json.Unmarshal(record, &head)
	}
	if stored.IsNewer(err) {
		return head, err
	} else if err != nil {
		return head, l.notOurs(seq, err)
	}
	if head.Format == 1 {
		head = head.withPositions(func(p streams.Position) streams.Position { return p.Migrated(at.Add(head.skew)) })
	}
	return head, nil
}

func (l *Ledger) notOurs(seq uint64, cause error) error {
	return conn.Final(fmt.Errorf("record %d of stream %s is not hinge's: %w; remove that message", seq, l.names.Control(), cause))
}

// encode writes a record in the head's own format.
func (h Head) encode() ([]byte, error) {
	head := h.withPositions(func(p streams.Position) streams.Position {
		if h.Format == 1 {
			p.Time = 0
		} else {
			p.Created = 0
		}
		return p
	})
	return json.Marshal(struct {
		Head
		Forget *Forget `json:"forget,omitempty"`
	}{head, h.forget})
}

// withPositions returns a copy of the head with each position changed.
func (h Head) withPositions(change func(streams.Position) streams.Position) Head {
	h.Start = change(h.Start)
	for _, place := range []**Manifest{&h.Trained, &h.Uploaded, &h.Pinned} {
		if *place != nil {
			m := **place
			m.Position, *place = change(m.Position), &m
		}
	}
	if h.Checkpoint != nil {
		c := *h.Checkpoint
		c.Position, c.Owed = change(c.Position), nil
		for _, notice := range h.Checkpoint.Owed {
			notice.Position = change(notice.Position)
			c.Owed = append(c.Owed, notice)
		}
		h.Checkpoint = &c
	}
	return h
}
