package outbox

import (
	"context"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
)

const (
	// sightingSpan is how many input sequences one search serves. It bounds the
	// ids held, while a long replay still reads each output only about once.
	sightingSpan = 1 << 16
	keepSighting = time.Minute
)

// sightings are the ids seen on one subject that stem from a span of inputs.
type sightings struct {
	first  streams.Position
	since  time.Time
	reader *streams.Reader
	ids    map[string]bool
	used   time.Time
}

// lookForStale settles each stale part: it is already stored, or it is fresh as of now.
func (o *Outbox) lookForStale(ctx context.Context, parts []part) error {
	began := time.Now()
	for i := range parts {
		p := &parts[i]
		if !o.stale(p) {
			continue
		}
		s := o.sightingsFor(p)
		if s.used.Before(began) {
			asked := time.Now()
			if err := s.reader.Drain(ctx, func(m streams.Message) { s.note(m, o.prefix) }); err != nil {
				return err
			}
			s.used = asked
		}
		p.stored, p.fresh = s.ids[p.id], s.used
	}
	return nil
}

func (o *Outbox) sightingsFor(p *part) *sightings {
	subject, source, after := p.Subject, p.Source.Position, p.Source.At // no copy can be older than its source
	if s := o.sightings[subject]; s != nil && s.spans(source) && !after.Before(s.since) {
		return s
	}
	reader := streams.NewReader(o.conn, streams.Query{
		Stream:   func() string { return o.streams.Holder(subject).Config.Name },
		Subjects: []string{subject}, Since: after.Add(-streams.ClockSkew), HeadersOnly: true,
	})
	o.sightings[subject] = &sightings{first: source, since: after, reader: reader, ids: map[string]bool{}}
	return o.sightings[subject]
}

func (s *sightings) spans(p streams.Position) bool {
	return p.SameStream(s.first) && p.Seq >= s.first.Seq && p.Seq-s.first.Seq < sightingSpan
}

func (s *sightings) note(m streams.Message, prefix string) {
	id, source := m.Header.Get(jetstream.MsgIDHeader), s.first
	source.Seq, _ = strconv.ParseUint(strings.TrimPrefix(m.Header.Get(conn.SourceHeader), source.Stream+":"), 10, 64)
	if strings.HasPrefix(id, prefix) && s.spans(source) {
		s.ids[strings.Clone(id)] = true
	}
}

func (o *Outbox) forgetIdleSightings() {
	maps.DeleteFunc(o.sightings, func(_ string, s *sightings) bool { return time.Since(s.used) > keepSighting })
}
