package ledger

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/setting"
)

// Layout is how a stage's rows are split. All of a control stream's records have the same. It is zero with no key.
//
// Each partition has a ledger of its own in that stream, on subjects of its own. A version is given by one
// partition only, and is above all that its worker has seen of the others, so versions order a stage's models in time.
type Layout struct {
	Key        string `json:"key"`
	Partitions int    `json:"partitions"`
}

// LayoutOf returns the one that a config asks for.
func LayoutOf(config configs.Config) Layout {
	if config.Columns.Key == "" {
		return Layout{}
	}
	return Layout{config.Columns.Key, config.Keys.WithDefaults().Partitions}
}

// Keyed says whether the stage has a model for each key.
func (y Layout) Keyed() bool { return y != Layout{} }

// PartitionOf returns the partition that has given a version.
func (y Layout) PartitionOf(version uint64) int { return int(version % uint64(max(y.Partitions, 1))) }

// check refuses the state of another layout, whose keys would be looked for in the wrong partitions.
func (y Layout) check(stored Layout) error {
	const remedy = "; change it back, or stop the workers and run `hinge reset --repartition` with this config, which drops the models and learns again from what the input stream holds"
	switch {
	case !strings.EqualFold(y.Key, stored.Key):
		return setting.Errorf("columns.key", "this stage has learned with %q, and it is now %q"+remedy, stored.Key, y.Key)
	case y.Partitions != stored.Partitions:
		return setting.Errorf("keys.partitions", "this stage has learned with %d, and it is now %d"+remedy, stored.Partitions, y.Partitions)
	}
	return nil
}

func (y Layout) format() int {
	if y.Keyed() {
		return keyedFormat
	}
	return format
}

// Stage is the ledgers of a stage, by partition. With no key there is one.
type Stage []*Ledger

// Open returns those of a stage whose streams exist.
func Open(nc *conn.Conn, stage string, layout Layout) Stage {
	all, highest := make(Stage, max(layout.Partitions, 1)), new(atomic.Uint64)
	for p := range all {
		all[p] = &Ledger{conn: nc, names: streams.Names(stage), layout: layout, partition: p, highest: highest}
	}
	return all
}

// Layout returns the stage's.
func (s Stage) Layout() Layout { return s[0].layout }

// Heads returns the present state of each partition.
func (s Stage) Heads(ctx context.Context) ([]Head, error) {
	heads := make([]Head, len(s))
	for p, l := range s {
		var err error
		if heads[p], err = l.Head(ctx); err != nil {
			return nil, err
		}
	}
	return heads, nil
}

// StoredLayout returns that of a stage's records, or the given one if there are none.
func StoredLayout(ctx context.Context, nc *conn.Conn, stage string, otherwise Layout) (layout Layout, err error) {
	l := New(nc, stage)
	err = nc.Retry(ctx, "reading the control stream", func() error {
		record, err := nc.Last(ctx, l.names.Control(), l.names.Record(">"))
		if layout = otherwise; record == nil {
			return err
		}
		head, err := l.decodeAny(record.Data, record.Seq, record.At)
		layout = head.Layout
		return err
	})
	return layout, err
}

const partitionToken = "partition."

// subject returns that of a kind of record.
func (l *Ledger) subject(kind string) string {
	if !l.layout.Keyed() {
		return l.names.Record(kind)
	}
	return l.names.Record(partitionToken + strconv.Itoa(l.partition) + "." + kind)
}

// partitionOf returns the one whose ledger has a subject, or 0 if none has.
func (s Stage) partitionOf(subject string) int {
	rest, _ := strings.CutPrefix(subject, s[0].names.Record(partitionToken))
	number, _, _ := strings.Cut(rest, ".")
	if p, err := strconv.Atoi(number); err == nil && 0 <= p && p < len(s) {
		return p
	}
	return 0
}

// objectPrefix starts the names and ids of the ledger's objects.
func (l *Ledger) objectPrefix() string {
	if !l.layout.Keyed() {
		return ""
	}
	return fmt.Sprintf("p%d-", l.partition)
}

// versionAfter returns the partition's first version above another, and above all that are known.
func (l *Ledger) versionAfter(version uint64) uint64 {
	next := max(version, l.highest.Load()) + 1
	for l.layout.PartitionOf(next) != l.partition {
		next++
	}
	return next
}

// condition returns that under which a record may follow a head. The stream's
// first must be alone in it, so that two layouts cannot both begin.
func (l *Ledger) condition(head Head) jetstream.PublishOpt {
	if !l.layout.Keyed() || head.first {
		return jetstream.WithExpectLastSequence(head.Seq)
	}
	return jetstream.WithExpectLastSequenceForSubject(head.Seq, l.subject(">"))
}

// readEmpty returns the head of a ledger that seemed to have no record.
func (l *Ledger) readEmpty(ctx context.Context) (Head, error) {
	info, err := l.conn.Info(ctx, l.names.Control())
	if err != nil {
		return Head{}, err
	}
	empty := Head{Format: l.layout.format(), Layout: l.layout, at: info.TimeStamp, skew: l.conn.ClockSkew()}
	if info.State.Msgs == 0 {
		empty.Seq, empty.first = info.State.LastSeq, true
		return empty, nil
	}
	other, err := l.conn.Last(ctx, l.names.Control(), l.names.Record(">"))
	if other != nil {
		_, err = l.decodeHead(other.Data, other.Seq, other.At)
	}
	if err != nil {
		return Head{}, err
	}
	own, err := l.conn.Last(ctx, l.names.Control(), l.subject(">"))
	if err == nil && (own != nil || other == nil) {
		err = errors.New("the first record has just been written")
	}
	return empty, err
}
