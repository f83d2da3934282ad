package streams

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/setting"
)

const (
	checkEvery = 2 * time.Second
	// awaitPeers lets the servers of a cluster that is only just starting find each other.
	awaitPeers = 5 * time.Second
)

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
	var unplaced time.Time // when the cluster first had too few servers
	return s, nc.Retry(ctx, "setting up streams", func() error {
		if err := nc.CheckVersion(); err != nil {
			return err
		}
		// A partition's record must follow its own last, whichever subject that had.
		if version := nc.NATS.ConnectedServerVersion(); config.Columns.Key != "" && nc.OlderThan(11) {
			return setting.Errorf("columns.key", "this broker is nats-server %s, and keys need 2.11 or later; upgrade it", version)
		}
		err := s.arrange(ctx, resize)
		if code, words := conn.Refusal(err); code == server.JSClusterNoPeersErrF {
			unplaced = cmp.Or(unplaced, time.Now())
			if time.Since(unplaced) > awaitPeers {
				return setting.Errorf("nats.replicas", "the cluster cannot hold %d copies of a stream (%s); lower it, add servers, or lower the streams' sizes", config.NATS.Replicas, words)
			}
		}
		if denied := nc.Denied(); err != nil && denied != nil {
			return conn.Final(denied)
		}
		return Explain(err, nc, config.NATS)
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
		if info.Config.Replicas == 1 && info.State.LastSeq < old.State.LastSeq {
			warnOfLoss(s.conn, info.Config.Name, fmt.Sprintf(
				"the broker has lost what it had confirmed in stream %s after sequence %d; against power cuts, set nats.sync or nats.replicas", info.Config.Name, info.State.LastSeq))
		}
		next.holders[subject] = info
	}
	s.current.Store(next)
	return nil
}

// warnOfLoss is the only report of outputs that the broker has lost: their input is acked, and is not scored again.
func warnOfLoss(nc *conn.Conn, stream, text string) {
	nc.Log.Error(text)
	nc.Guard.Warn("loss in "+stream, text)
}

// StreamFor returns the stream that holds a subject in use, as it was seconds ago.
func (s *Set) StreamFor(subject string) *jetstream.StreamInfo {
	return s.current.Load().holders[subject]
}

// Now returns the time on the broker's clock. It errs on the late side.
func (s *Set) Now() time.Time {
	l := s.current.Load()
	return l.holders[s.rejected].TimeStamp.Add(conn.Since(l.asked))
}

// MaxPayload returns the largest payload that a stream can store beside hinge's headers.
func MaxPayload(nc *conn.Conn, stream *jetstream.StreamInfo) int {
	limit := int(nc.NATS.MaxPayload())
	if own := int(stream.Config.MaxMsgSize); own > 0 {
		limit = min(limit, own)
	}
	if whole := stream.Config.MaxBytes; whole > 0 {
		limit = int(min(int64(limit), whole))
	}
	return limit - conn.HeaderRoom
}
