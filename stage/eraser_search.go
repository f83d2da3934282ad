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
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// rowSearch finds what holds a forget's rows, and notes what it must leave in the forget's Erased.
//
// A model names only its support vectors, but any row that it has learned may show in its scaling
// or its categories. So every model counts that is not known to be older than the rows.
type rowSearch struct {
	config    configs.Config
	backend   partition
	forget    ledger.Forget
	ids, keys ledger.IDs // the rows have one of each, unless there are none of that kind

	searched  map[storedFile]bool // whether each holds them
	lastShelf *ledger.Shelf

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
	history = slices.DeleteFunc(history, func(m ledger.Manifest) bool { return m.HasLearned() && m.Version > s.forget.Applied.LastModel })
	// An id may have been used before, in input that is gone.
	usedBefore := func(m ledger.Manifest) bool { return m.HasLearned() && !s.isLater(m) && s.hasVector(ctx, m) }
	if !whole && (erased.Unknown.Count > 0 || len(s.ids) == 0 || slices.ContainsFunc(history, usedBefore)) {
		s.since, erased.LostInput = new(streams.Position), true
	}
	for _, m := range history {
		switch {
		case m.Uploaded && s.hasVector(ctx, m), m.HasLearned() && s.isLater(m):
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
	if s.backend.fleet != nil {
		return s.shelfHasVector(ctx, manifest)
	}
	m, err := s.backend.ledger.Load(ctx, manifest)
	return err == nil && m.HasVector(s.ids.Has)
}

// shelfHasVector looks in all that a version's bundles hold, since a model that was replaced stays as long as they do.
func (s *rowSearch) shelfHasVector(ctx context.Context, manifest ledger.Manifest) (found bool) {
	shelf, err := s.backend.ledger.OpenShelf(ctx, manifest.Object, manifest.Version, s.lastShelf)
	if err != nil {
		return false
	}
	if s.lastShelf = shelf; s.searched == nil {
		s.searched = map[storedFile]bool{}
	}
	var unread []ledger.File
	for f := range shelf.Stored {
		holds, known := s.searched[storedFile{f.Key, f.Version}]
		switch {
		case holds || len(s.ids) == 0 && s.keys.Has(f.Key):
			return true
		case !known && len(s.ids) > 0 && (len(s.keys) == 0 || f.Key == "" || s.keys.Has(f.Key)):
			unread = append(unread, f)
		}
	}
	_ = s.backend.ledger.Read(ctx, unread, func(f ledger.File, data []byte) error { // what is gone holds nothing
		m, err := model.Decode(data)
		holds := err == nil && m.HasVector(s.ids.Has)
		s.searched[storedFile{f.Key, f.Version}], found = holds, found || holds
		return nil
	})
	return found
}

type storedFile struct {
	key     string
	version uint64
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
		// But for a detector's, a scored row is not learned without a label, unless that has left the stream.
		if s.since == nil && (read[input] != subjects.Score || !whole || s.config.Task == solver.Detect) {
			s.since = &streams.Position{Stream: msg.Position.Stream, Seq: msg.Position.Seq - 1, Time: msg.Position.Time - 1}
		}
	}
	err := s.backend.conn.Retry(ctx, "searching the input for forgotten rows", func() error { return reader.Drain(ctx, visit) })
	sought := s.ids
	if len(sought) == 0 {
		sought = s.keys
	}
	for _, place := range slices.Sorted(maps.Values(sought)) {
		if !found[place] {
			erased.Unknown.Add(uint64(place))
		}
	}
	return err
}

// mark notes which of the ids, or else of the keys, a message has. It reports whether any is in this partition.
func (s *rowSearch) mark(found map[int]bool, input decoder, msg streams.Message) (marked bool) {
	table, err := input.decode(msg.Subject, msg.Data)
	if err != nil {
		return false
	}
	rows, partitions := table.Rows(), len(s.backend.ledgers)
	keys := rows.IDs(s.config.Columns.Key)
	for i, id := range rows.IDs(s.config.Columns.ID) {
		place, wanted := 0, true
		if len(s.keys) > 0 && (keys[i] != "" || len(s.ids) == 0) { // a label may lack its key
			place, wanted = s.keys.Find(keys[i])
		}
		if wanted && len(s.ids) > 0 {
			place, wanted = s.ids.Find(id)
		}
		if wanted {
			found[place], marked = true, marked || model.PartitionOf(keys[i], partitions) == s.backend.ledger.Partition()
		}
	}
	return marked
}
