// Package outbox stores a stage's outputs, each once.
//
// An output has an id that depends on its input alone, and the broker drops a
// repeat that comes within its duplicate window. So a publish is safe while we
// know of a recent moment at which no copy existed. When we know of none, we
// first look for the id in the output stream.
package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
)

const (
	// maxInFlight bounds the publishes that wait for their acks.
	maxInFlight = 1024
	// oldWorkersLinger is how long workers of an older release go on once a newer one has started.
	oldWorkersLinger = 10 * time.Second
)

// Outbox publishes for one role of a stage. It is for one goroutine.
type Outbox struct {
	conn    *conn.Conn
	streams *streams.Set
	prefix  string // of ids: stage and role

	// searchUntil is the time, on the broker's clock, up to which input may have
	// been answered by a worker of an older release, under ids that differ from ours.
	searchUntil time.Time

	searches map[searchKey]*search
	tails    map[string]tail // by subject
}

// New returns an Outbox whose ids differ from those of every other stage and role.
func New(nc *conn.Conn, set *streams.Set, stage, role string) *Outbox {
	return &Outbox{
		conn: nc, streams: set, prefix: Prefix(stage, role), searchUntil: set.Now().Add(oldWorkersLinger),
		searches: map[searchKey]*search{}, tails: map[string]tail{},
	}
}

// Close lets go of the broker.
func (o *Outbox) Close() { o.endSearches(0) }

// Output is what one input gives rise to on one subject.
type Output struct {
	Subject string
	Kind    string   // tells apart the outputs of one input
	Parts   [][]byte // each within MaxPayload
	Model   uint64   // the version behind it, or 0

	ToRoute bool // it is a prediction that routing is to copy
	// Filter is set on such a copy. It is the wildcard that covers Subject, and Source is the prediction.
	Filter string

	Source streams.Message
	// Fresh is a time on our own clock at which nobody had stored this output.
	// It is zero if we know of none.
	Fresh time.Time
}

// filter returns the subject under which the output's stream is known, and searched.
func (out *Output) filter() string { return cmp.Or(out.Filter, out.Subject) }

// input returns the place and the subject of the input that the output stems from.
func (out *Output) input() (place, subject string) {
	if out.Filter != "" {
		return out.Source.Header.Get(conn.SourceHeader), out.Source.Header.Get(conn.SubjectHeader)
	}
	return out.Source.Position.String(), out.Source.Subject
}

// Size is the number of bytes in all the parts.
func (out Output) Size() (size int) {
	for _, part := range out.Parts {
		size += len(part)
	}
	return size
}

// MaxPayload returns the largest part that fits on a subject.
func (o *Outbox) MaxPayload(subject string) int {
	return streams.MaxPayload(o.conn, o.streams.StreamFor(subject))
}

// part is one message of an Output.
type part struct {
	*Output
	index  int
	id     string
	fresh  time.Time // as Fresh, or later after a search
	stored bool
}

func (o *Outbox) parts(outputs []Output) []part {
	parts := make([]part, 0, len(outputs))
	for i := range outputs {
		out := &outputs[i]
		for index := range out.Parts {
			id := idOf(o.prefix, out.Kind, out.Source.Position, index)
			parts = append(parts, part{Output: out, index: index, id: id, fresh: out.Fresh})
		}
	}
	return parts
}

// envelope is the memory of one message after another.
type envelope struct {
	msg    nats.Msg
	values [8]string // no fewer than the headers
}

// wrap returns part i of an output as a message, which is good until the next call.
func (e *envelope) wrap(out *Output, i int, id string) *nats.Msg {
	header := e.msg.Header
	if header == nil {
		header = nats.Header{}
	}
	clear(header)
	set := func(key, value string) {
		n := len(header)
		e.values[n] = value
		header[key] = e.values[n : n+1 : n+1]
	}
	place, subject := out.input()
	set(conn.SourceHeader, place)
	set(conn.PartHeader, strconv.Itoa(i+1)+"/"+strconv.Itoa(len(out.Parts)))
	set(jetstream.MsgIDHeader, id)
	if out.Model > 0 {
		set(conn.ModelHeader, strconv.FormatUint(out.Model, 10))
	}
	if out.ToRoute {
		set(conn.RouteHeader, "on")
	}
	conn.PassTrace(header, out.Source.Header)
	if conn.HasRoomFor(header, subject) {
		set(conn.SubjectHeader, subject)
	}
	e.msg = nats.Msg{Subject: out.Subject, Header: header, Data: out.Parts[i]}
	return &e.msg
}

// Store returns once the broker has confirmed every part of every output. It
// outwaits an outage or a stream that refuses, so it fails only when ctx ends.
func (o *Outbox) Store(ctx context.Context, outputs ...Output) error {
	for pending := range slices.Chunk(o.parts(outputs), maxInFlight) {
		if err := o.conn.Retry(ctx, "storing outputs", func() error {
			err := o.try(ctx, pending)
			pending = slices.DeleteFunc(pending, func(p part) bool { return p.stored })
			return err
		}); err != nil {
			return err
		}
	}
	o.endSearches(keepSearch)
	return nil
}

// try publishes all the parts before it waits for any.
func (o *Outbox) try(ctx context.Context, parts []part) (failure error) {
	if err := o.searchForStale(ctx, parts); err != nil {
		return err
	}
	round, err := o.conn.NewRound()
	if err != nil {
		return err
	}
	var e envelope
	sent := make([]*part, 0, len(parts))
	for i := 0; i < len(parts) && failure == nil; i++ {
		switch p := &parts[i]; {
		case p.stored:
		case o.stale(p):
			failure = errors.New("too long has passed since the search for a first copy")
		default:
			sent, failure = append(sent, p), round.Publish(e.wrap(p.Output, p.index, p.id))
		}
	}
	for i, err := range round.Wait(ctx) {
		sent[i].stored = err == nil
		if err != nil {
			failure = fmt.Errorf("%s: %w", sent[i].Subject, err)
		}
	}
	return failure
}

// stale reports whether the broker might hold a copy of a part that it would
// not know by its id. Half the window is left for the way there.
func (o *Outbox) stale(p *part) bool {
	stream := &o.streams.StreamFor(p.filter()).Config
	if stream.Retention != jetstream.LimitsPolicy {
		return false // such a stream drops what is read, so it cannot be searched
	}
	safe := stream.Duplicates / 2
	if !p.fresh.IsZero() && conn.Since(p.fresh) <= safe {
		return false
	}
	return p.Source.At().Before(o.searchUntil) || o.streams.Now().Sub(p.Source.At()) > safe
}
