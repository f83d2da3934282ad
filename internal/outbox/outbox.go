// Package outbox stores a stage's outputs, each once.
//
// An output has an id that depends on its input alone, and the broker drops a
// repeat that comes within its duplicate window. So a publish is safe while we
// know of a recent moment at which no copy existed. When we know of none, we
// first look for the id in the output stream.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/safeguard"
	"github.com/hinge/hinge/internal/streams"
	"github.com/hinge/hinge/internal/wire"
)

// maxInFlight bounds the publishes that await the broker's word.
const maxInFlight = 1024

// Outbox publishes for one role of a stage. It is for one goroutine.
type Outbox struct {
	conn    *wire.Conn
	streams *streams.Set
	prefix  string // of ids: stage and role

	sightings map[string]*sightings // by subject
	tails     map[string]tail       // by subject
}

// New returns an Outbox whose ids differ from those of every other stage and role.
func New(conn *wire.Conn, set *streams.Set, stage, role string) *Outbox {
	return &Outbox{conn, set, stage + ":" + role + ":", map[string]*sightings{}, map[string]tail{}}
}

// Output is what one input gives rise to on one subject.
type Output struct {
	Subject string
	Kind    string   // tells apart the outputs of one input
	Parts   [][]byte // each within Room
	Model   uint64   // the version behind it, or 0

	Source streams.Message
	// Fresh is a time on our own clock at which nobody had stored this output.
	// It is zero if we know of none.
	Fresh time.Time
}

// Size is the number of bytes in all the parts.
func (out Output) Size() (size int) {
	for _, part := range out.Parts {
		size += len(part)
	}
	return size
}

// Room returns the largest part that fits on a subject.
func (o *Outbox) Room(subject string) int { return streams.Room(o.conn, o.streams.Holder(subject)) }

// part is one message of an Output.
type part struct {
	msg    *nats.Msg
	id     string
	source streams.Position
	after  time.Time // no copy can be older, on the broker's clock
	fresh  time.Time
	ack    jetstream.PubAckFuture
	stored bool
}

func (o *Outbox) parts(out Output) []part {
	source := out.Source.Position
	stem := o.prefix + out.Kind + ":" + source.Incarnation() + ":" + strconv.FormatUint(source.Seq, 10) + ":"
	parts := make([]part, len(out.Parts))
	for i := range parts {
		id := stem + strconv.Itoa(i+1)
		parts[i] = part{msg: out.message(i, id), id: id, source: source, after: out.Source.At, fresh: out.Fresh}
	}
	return parts
}

func (out Output) message(i int, id string) *nats.Msg {
	header := nats.Header{
		wire.SourceHeader: {out.Source.Position.String()},
		wire.PartHeader:   {strconv.Itoa(i+1) + "/" + strconv.Itoa(len(out.Parts))},
	}
	if !safeguard.NoDeduplication {
		header.Set(jetstream.MsgIDHeader, id)
	}
	if out.Model > 0 {
		header.Set(wire.ModelHeader, strconv.FormatUint(out.Model, 10))
	}
	wire.PassTrace(header, out.Source.Header)
	return &nats.Msg{Subject: out.Subject, Header: header, Data: out.Parts[i]}
}

// Store returns once the broker has confirmed every part of every output. It
// outwaits an outage or a stream that refuses, so it fails only when ctx ends.
func (o *Outbox) Store(ctx context.Context, outputs ...Output) error {
	var all []part
	for _, out := range outputs {
		all = append(all, o.parts(out)...)
	}
	for pending := range slices.Chunk(all, maxInFlight) {
		if err := o.conn.Retry(ctx, "storing outputs", func() error {
			err := o.try(ctx, pending)
			pending = slices.DeleteFunc(pending, func(p part) bool { return p.stored })
			return err
		}); err != nil {
			return err
		}
	}
	o.forgetIdleSightings()
	return nil
}

// try publishes all the parts before it waits for any.
func (o *Outbox) try(ctx context.Context, parts []part) (failure error) {
	if err := o.lookForStale(ctx, parts); err != nil {
		return err
	}
	for i := range parts {
		p := &parts[i]
		p.ack = nil
		switch {
		case p.stored || failure != nil:
		case o.stale(p):
			failure = errors.New("too long has passed since the look for a first copy")
		default:
			p.ack, failure = o.conn.JS.PublishMsgAsync(p.msg, jetstream.WithRetryAttempts(0))
		}
	}
	for i := range parts {
		p := &parts[i]
		if p.ack == nil {
			continue
		}
		select {
		case <-p.ack.Ok():
			p.stored = true
		case err := <-p.ack.Err():
			failure = fmt.Errorf("%s: %w", p.msg.Subject, err)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return failure
}

// stale reports whether the broker might have stored a part and since
// forgotten its id. Half the window is left for the way there.
func (o *Outbox) stale(p *part) bool {
	stream := o.streams.Holder(p.msg.Subject).Config
	if stream.Retention != jetstream.LimitsPolicy || safeguard.NoDeduplication {
		return false // such a stream drops what is read, so it cannot be searched
	}
	safe := stream.Duplicates / 2
	return (p.fresh.IsZero() || wire.Since(p.fresh) > safe) && o.streams.Now().Sub(p.after) > safe
}
