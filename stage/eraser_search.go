package stage

import (
	"context"
	"maps"
	"slices"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
)

// rowSearch finds what holds a forget's rows, and notes what it must leave in the forget's Erased.
//
// A model names only its support vectors, but any row that it has learned may show in its scaling
// or its categories. So every model counts that is not known to be older than the rows.
type rowSearch struct {
	config  configs.Config
	backend backend
	forget  ledger.Forget
	ids     ledger.IDs

	// since is the input up to which none of the rows can have been learned. It is
	// nil if none ever was, and zero if they may be older than the input stream.
	since *streams.Position
}

// findModels returns the versions to delete.
func (s *rowSearch) findModels(ctx context.Context) (versions []uint64, err error) {
	history, err := s.backend.ledger.List(ctx)
	if err != nil {
		return nil, err
	}
	inputs, err := s.backend.conn.Info(ctx, s.backend.streams.StreamFor(s.config.ResolvedSubjects().Train).Config.Name)
	if err != nil {
		return nil, err
	}
	whole := s.isWhole(inputs, history)
	if err := s.readInput(ctx, inputs, whole); err != nil {
		return nil, err
	}
	erased := s.forget.Erased
	history = slices.DeleteFunc(history, func(m ledger.Manifest) bool { return !m.Uploaded && m.Version > s.forget.Applied.LastModel })
	// An id may have been used before, in input that is gone.
	usedBefore := func(m ledger.Manifest) bool { return !m.Uploaded && !s.isLater(m) && s.hasVector(ctx, m) }
	if !whole && (erased.Unknown.Count > 0 || slices.ContainsFunc(history, usedBefore)) {
		s.since, erased.LostInput = new(streams.Position), true
	}
	for _, m := range history {
		switch {
		case m.Uploaded && s.hasVector(ctx, m), !m.Uploaded && s.isLater(m):
			versions = append(versions, m.Version)
		case m.Uploaded:
			erased.Unchecked.Add(m.Version)
		}
	}
	return versions, context.Cause(ctx)
}

// isWhole reports whether the input stream still has all that the models have learned from.
func (s *rowSearch) isWhole(inputs *jetstream.StreamInfo, history []ledger.Manifest) bool {
	start := streams.Start(inputs)
	return inputs.State.Msgs == inputs.State.LastSeq && !slices.ContainsFunc(history, func(m ledger.Manifest) bool {
		return !m.Uploaded && (m.Position.Stream != start.Stream || m.Position.Time <= start.Time)
	})
}

func (s *rowSearch) isLater(m ledger.Manifest) bool {
	return s.since != nil && m.Position.After(*s.since)
}

func (s *rowSearch) hasVector(ctx context.Context, manifest ledger.Manifest) bool {
	m, err := s.backend.ledger.Load(ctx, manifest)
	return err == nil && m.HasVector(s.ids.Has)
}

// readInput finds the messages that brought the rows.
func (s *rowSearch) readInput(ctx context.Context, inputs *jetstream.StreamInfo, whole bool) error {
	subjects, erased, found := s.config.ResolvedSubjects(), s.forget.Erased, map[int]bool{}
	read := []string{subjects.Train, subjects.Labels, subjects.Score}
	decoders := make([]decoder, len(read))
	for i, subject := range read {
		decoders[i] = newDecoder(s.config.Spec, subject)
	}
	reader := streams.NewReader(s.backend.conn, streams.Query{Stream: streams.Named(inputs.Config.Name), Subjects: read})
	defer reader.Close()
	visit := func(msg streams.Message) {
		input := slices.IndexFunc(read, func(subject string) bool { return server.SubjectMatchesFilter(msg.Subject, subject) })
		if follows(msg.Position, s.forget, s.backend.conn.ClockSkew()) || !s.mark(found, decoders[input], msg) {
			return
		}
		erased.Inputs.Add(msg.Position.Seq)
		// A scored row is not learned without a label, unless that has left the stream.
		if s.since == nil && (read[input] != subjects.Score || !whole) {
			s.since = &streams.Position{Stream: msg.Position.Stream, Seq: msg.Position.Seq - 1, Time: msg.Position.Time - 1}
		}
	}
	err := s.backend.conn.Retry(ctx, "searching the input for forgotten rows", func() error { return reader.Drain(ctx, visit) })
	for _, place := range slices.Sorted(maps.Values(s.ids)) {
		if !found[place] {
			erased.Unknown.Add(uint64(place))
		}
	}
	return err
}

// mark notes which of the ids a message has, and reports whether there are any.
func (s *rowSearch) mark(found map[int]bool, input decoder, msg streams.Message) (marked bool) {
	table, err := input.decode(msg.Subject, msg.Data)
	if err != nil {
		return false
	}
	for _, id := range table.Rows().IDs(s.config.Columns.ID) {
		if place, wanted := s.ids.Find(id); wanted {
			found[place], marked = true, true
		}
	}
	return marked
}
