package outbox

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/streams"
)

const (
	// searchSpan is how many input sequences one search serves. It bounds the
	// ids held, while a long replay still reads each output only about once.
	searchSpan = 1 << 16
	keepSearch = time.Minute
)

// searchKey keeps apart the outputs that have no input sequence, which would otherwise end a search for the others.
type searchKey struct {
	subject     string
	hasSequence bool
}

// search holds the ids stored on one subject that stem from a span of inputs.
type search struct {
	first  streams.Position
	reader *streams.Reader
	ids    map[string]uint64    // with the sequence of each one's input
	kept   int                  // ids after the last trim
	oldIDs map[string]time.Time // when each of the old form was last stored, by its timeless form
	used   time.Time
}

// searchForStale settles each stale part: it is already stored, or it is fresh as of now.
func (o *Outbox) searchForStale(ctx context.Context, parts []part) error {
	began := time.Now()
	for i := range parts {
		p := &parts[i]
		if !o.stale(p) {
			continue
		}
		s := o.searchFor(p)
		if s.used.Before(began) {
			asked := time.Now()
			if err := s.reader.Drain(ctx, func(m streams.Message) { s.note(m, o.prefix) }); err != nil {
				return err
			}
			s.used = asked
		}
		_, found := s.ids[p.id]
		p.stored, p.fresh = found || o.storedByOldRelease(s, p), s.used
	}
	return nil
}

// storedByOldRelease takes a copy that is older than the input for that of an earlier use of its sequence.
func (o *Outbox) storedByOldRelease(s *search, p *part) bool {
	if len(s.oldIDs) == 0 {
		return false
	}
	id, _ := parseID(o.prefix, p.id)
	at, found := s.oldIDs[id.timeless]
	return found && !at.Before(p.Source.At().Add(-o.conn.ClockSkew()))
}

func (o *Outbox) searchFor(p *part) *search {
	subject, source := p.filter(), p.Source.Position
	key := searchKey{subject, source.Seq > 0}
	if s := o.searches[key]; s != nil {
		if s.spans(source.Seq) && source.Time >= s.first.Time {
			s.trim(source)
			return s
		}
		s.reader.Close()
	}
	reader := streams.NewReader(o.conn, streams.Query{
		Stream:   func() string { return o.streams.StreamFor(subject).Config.Name },
		Subjects: []string{subject}, HeadersOnly: true,
		Since: p.Source.At().Add(-o.conn.ClockSkew()), // no copy can be older than its source
	})
	o.searches[key] = &search{first: source, reader: reader, ids: map[string]uint64{}, oldIDs: map[string]time.Time{}}
	return o.searches[key]
}

// trim lets go of the ids behind a source, once there are many. Routing makes thousands from each.
func (s *search) trim(source streams.Position) {
	if len(s.ids) > 2*s.kept+searchSpan {
		maps.DeleteFunc(s.ids, func(_ string, seq uint64) bool { return seq < source.Seq })
		s.first, s.kept = source, len(s.ids)
	}
}

func (s *search) spans(seq uint64) bool { return seq >= s.first.Seq && seq-s.first.Seq < searchSpan }

func (s *search) note(m streams.Message, prefix string) {
	id := m.Header.Get(jetstream.MsgIDHeader)
	switch parsed, ours := parseID(prefix, id); {
	case !ours || !s.spans(parsed.seq):
	case parsed.old:
		s.oldIDs[parsed.timeless] = m.At()
	default:
		s.ids[strings.Clone(id)] = parsed.seq
	}
}

// endSearches ends those that have been idle for so long.
func (o *Outbox) endSearches(idle time.Duration) {
	for key, s := range o.searches {
		if time.Since(s.used) >= idle {
			s.reader.Close()
			delete(o.searches, key)
		}
	}
}
