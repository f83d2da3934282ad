package streams

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
)

const checkEvery = 2 * time.Second

// Set knows which stream holds each subject that a worker uses.
type Set struct {
	conn     *conn.Conn
	config   configs.Config
	rejected string // the one subject that every role has a stream for
	current  atomic.Pointer[layout]
}

// layout is the outcome of one look at the broker.
type layout struct {
	holders map[string]*jetstream.StreamInfo // by subject
	asked   time.Time                        // our clock, before the broker read its own
}

// Open finds the stage's streams and buckets, and creates those that are
// missing. With resize it also gives those that hinge made the config's limits.
// A set-up that cannot keep the promises is a *setting.Error.
func Open(ctx context.Context, nc *conn.Conn, config configs.Config, resize bool) (*Set, error) {
	s := &Set{conn: nc, config: config, rejected: config.ResolvedSubjects().Rejected}
	return s, nc.Retry(ctx, "setting up streams", func() error {
		err := s.arrange(ctx, resize)
		if denied := nc.Denied(); err != nil && denied != nil {
			return conn.Final(denied)
		}
		return Explain(err, nc)
	})
}

func (s *Set) arrange(ctx context.Context, resize bool) error {
	next := &layout{holders: map[string]*jetstream.StreamInfo{}, asked: time.Now()}
	p := planner{conn: s.conn, config: s.config, names: Names(s.config.Name), resize: resize, before: s.current.Load()}
	if err := p.arrange(ctx, next.holders); err != nil {
		return err
	}
	s.current.Store(next)
	return nil
}

// Keep follows changes to the streams until ctx ends. It makes again what hinge
// had made, and waits for the user to bring back a stream of theirs.
func (s *Set) Keep(ctx context.Context) error {
	for conn.Sleep(ctx, checkEvery) {
		_ = s.conn.Retry(ctx, "checking streams", func() error { // fails only when ctx ends
			err := s.refresh(ctx)
			if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, errChanged) {
				err = s.arrange(ctx, false)
			}
			if err != nil {
				return errors.New(err.Error()) // what would refuse a start is waited out here
			}
			return nil
		})
	}
	return context.Cause(ctx)
}

var errChanged = errors.New("a stream has changed")

func (s *Set) refresh(ctx context.Context) error {
	before, names := s.current.Load(), Names(s.config.Name)
	next := &layout{holders: map[string]*jetstream.StreamInfo{}, asked: time.Now()}
	wanted := []string{names.Control(), "OBJ_" + names.Objects(), "KV_" + names.Lease(), "KV_" + names.Progress()}
	for info := range maps.Values(before.holders) {
		wanted = append(wanted, info.Config.Name)
	}
	slices.Sort(wanted)
	infos := map[string]*jetstream.StreamInfo{}
	for _, name := range slices.Compact(wanted) {
		info, err := s.conn.Info(ctx, name)
		if err != nil {
			return err
		}
		infos[name] = info
	}
	for subject, old := range before.holders {
		info := infos[old.Config.Name]
		if !covers(info, subject) || !info.Created.Equal(old.Created) {
			return fmt.Errorf("%w: %s", errChanged, info.Config.Name)
		}
		next.holders[subject] = info
	}
	s.current.Store(next)
	return nil
}

// Holder returns the stream that holds a subject in use, as it was seconds ago.
func (s *Set) Holder(subject string) *jetstream.StreamInfo { return s.current.Load().holders[subject] }

// Now returns the time on the broker's clock. It errs on the late side.
func (s *Set) Now() time.Time {
	l := s.current.Load()
	return l.holders[s.rejected].TimeStamp.Add(conn.Since(l.asked))
}

// Room returns the largest payload that a stream can store beside hinge's headers.
func Room(nc *conn.Conn, stream *jetstream.StreamInfo) int {
	limit := int(nc.NATS.MaxPayload())
	if own := int(stream.Config.MaxMsgSize); own > 0 {
		limit = min(limit, own)
	}
	if whole := stream.Config.MaxBytes; whole > 0 {
		limit = int(min(int64(limit), whole))
	}
	return limit - conn.HeaderRoom
}
