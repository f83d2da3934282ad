package streams

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model"
)

// ownerKey marks, in a stream's metadata, the stage that created it. No other stream is ever changed.
const ownerKey = "hinge.stage"

// planner makes one attempt at giving every subject a stream. Workers that
// start together race, and the losers find the winner's streams on their next.
type planner struct {
	conn   *conn.Conn
	config configs.Config
	names  Names
	resize bool
	before *layout // nil at start
}

// group is the subjects that share a stream if hinge creates it.
type group struct {
	stream  string
	size    model.Bytes
	members []member
}

type member struct {
	key, subject string
	used         bool // by this worker
	holder       *jetstream.StreamInfo
}

func (p planner) groups() (inputs, outputs, reports group) {
	s, sizes := p.config.ResolvedSubjects(), p.config.Streams
	trains, scores := p.config.HasRole("train"), p.config.HasRole("score")
	joins := trains && p.config.Labels.Wait > 0
	use := func(key, subject string, used bool) member {
		return member{key: "subjects." + key, subject: subject, used: used}
	}
	inputs = group{p.names.Inputs(), sizes.Inputs, []member{use("train", s.Train, trains), use("score", s.Score, scores || joins), use("labels", s.Labels, joins)}}
	outputs = group{p.names.Outputs(), sizes.Outputs, []member{use("predictions", s.Predictions, scores), use("rejected", s.Rejected, true)}}
	reports = group{p.names.Reports(), sizes.Reports, []member{use("summaries", s.Summaries, trains), use("vectors", s.Vectors, trains)}}
	return inputs, outputs, reports
}

// arrange checks all it can before it creates anything, so a refusal leaves no litter.
func (p planner) arrange(ctx context.Context, holders map[string]*jetstream.StreamInfo) error {
	inputs, outputs, reports := p.groups()
	groups := []group{inputs, outputs, reports}
	for _, g := range groups {
		if err := p.survey(ctx, g); err != nil {
			return err
		}
	}
	if err := p.check(ctx, inputs, slices.Concat(outputs.members, reports.members)); err != nil {
		return err
	}
	for _, g := range groups {
		if err := p.provide(ctx, g); err != nil {
			return err
		}
		for _, m := range g.members {
			if m.used {
				holders[m.subject] = m.holder
			}
		}
	}
	return p.provideState(ctx)
}

// survey finds the stream that holds each of a group's subjects.
func (p planner) survey(ctx context.Context, g group) error {
	for i, m := range g.members {
		overlapping, err := Overlapping(ctx, p.conn, m.subject)
		if err != nil {
			return err
		}
		for _, info := range overlapping {
			switch {
			case covers(info, m.subject):
				g.members[i].holder = info
			case p.owns(info, g): // its subjects are from an earlier config
			case m.used:
				return setting.Errorf(m.key, "stream %s holds only part of %q; narrow the subject, or have one stream hold all of it", info.Config.Name, m.subject)
			default:
				g.members[i].holder = info
			}
		}
		if g.members[i].holder == nil && m.used && p.before != nil && !p.owns(p.before.holders[m.subject], g) {
			return fmt.Errorf("no stream holds %q; waiting for %s to come back", m.subject, p.before.holders[m.subject].Config.Name)
		}
	}
	return nil
}

func (p planner) owns(info *jetstream.StreamInfo, g group) bool {
	return info.Config.Name == g.stream && info.Config.Metadata[ownerKey] == p.config.Name
}

// provide gives the group's own stream the subjects that no stream holds.
func (p planner) provide(ctx context.Context, g group) error {
	var homeless []string
	needed := false
	for _, m := range g.members {
		if m.holder == nil {
			homeless = append(homeless, m.subject)
		}
		needed = needed || m.used && (m.holder == nil || p.resize && p.owns(m.holder, g))
	}
	if !needed {
		return nil
	}
	info, err := p.own(ctx, jetstream.StreamConfig{
		Name: g.stream, Subjects: homeless, MaxBytes: int64(g.size), Duplicates: p.config.NATS.Duplicates,
	})
	for i, m := range g.members {
		if m.holder == nil || p.owns(m.holder, g) {
			g.members[i].holder = info
		}
	}
	return err
}

// own creates a stream of hinge's own, or adds want's subjects to the one there is.
func (p planner) own(ctx context.Context, want jetstream.StreamConfig) (*jetstream.StreamInfo, error) {
	want.Replicas, want.Metadata = p.config.NATS.Replicas, p.mark()
	info, err := p.conn.Info(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return infoOf(p.conn.JS.CreateStream(ctx, want))
	}
	if err != nil {
		return nil, err
	}
	if info.Config.Metadata[ownerKey] != p.config.Name {
		return nil, setting.Errorf("name", "hinge needs a stream called %s for %q, but one that it did not create has that name; choose another name for the stage", want.Name, want.Subjects)
	}
	next, changed := info.Config, false
	for _, subject := range want.Subjects {
		if !covers(info, subject) {
			next.Subjects = slices.DeleteFunc(slices.Clone(next.Subjects), func(old string) bool { return server.SubjectsCollide(old, subject) })
			next.Subjects, changed = append(next.Subjects, subject), true
		}
	}
	if p.resize && (next.MaxBytes != want.MaxBytes || next.Duplicates != want.Duplicates || next.Replicas != want.Replicas) {
		next.MaxBytes, next.Duplicates, next.Replicas, changed = want.MaxBytes, want.Duplicates, want.Replicas, true
	}
	if !changed {
		return info, nil
	}
	p.conn.Log.Info("updating a stream to match the config", "stream", want.Name)
	return infoOf(p.conn.JS.UpdateStream(ctx, next))
}

func infoOf(stream jetstream.Stream, err error) (*jetstream.StreamInfo, error) {
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}

// provideState makes sure of the control stream and the buckets.
func (p planner) provideState(ctx context.Context) error {
	_, err := p.own(ctx, jetstream.StreamConfig{
		Name: p.names.Control(), Subjects: []string{p.names.Record(">")},
		MaxMsgsPerSubject: 1, MaxBytes: -1, Duplicates: minDuplicates,
	})
	if err != nil {
		return err
	}
	js, replicas := p.conn.JS, p.config.NATS.Replicas
	if err := p.bucket(ctx, "OBJ_"+p.names.Objects(), 0, func() error {
		_, err := js.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: p.names.Objects(), Replicas: replicas, Metadata: p.mark()})
		return err
	}); err != nil {
		return err
	}
	for _, kv := range []jetstream.KeyValueConfig{{Bucket: p.names.Lease(), TTL: p.config.Failover.Lease}, {Bucket: p.names.Progress()}} {
		kv.Replicas, kv.Metadata = replicas, p.mark()
		if err := p.bucket(ctx, "KV_"+kv.Bucket, kv.TTL, func() error {
			_, err := js.CreateOrUpdateKeyValue(ctx, kv)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (p planner) mark() map[string]string { return map[string]string{ownerKey: p.config.Name} }

// bucket calls shape if the stream behind a bucket is missing, or due to be resized.
func (p planner) bucket(ctx context.Context, stream string, ttl time.Duration, shape func() error) error {
	info, err := p.conn.Info(ctx, stream)
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return shape()
	case err != nil:
		return err
	case info.Config.Metadata[ownerKey] != p.config.Name:
		return setting.Errorf("name", "hinge needs the bucket behind stream %s, but did not create the one there is; choose another name for the stage", stream)
	case p.resize && (info.Config.MaxAge != ttl || info.Config.Replicas != p.config.NATS.Replicas):
		return shape()
	}
	return nil
}

// Overlapping returns the streams that hold any of what subject matches.
func Overlapping(ctx context.Context, nc *conn.Conn, subject string) ([]*jetstream.StreamInfo, error) {
	lister := nc.JS.StreamNames(ctx, jetstream.WithStreamListSubject(subject))
	var names []string
	for name := range lister.Name() {
		names = append(names, name)
	}
	if err := lister.Err(); err != nil {
		return nil, err
	}
	infos := make([]*jetstream.StreamInfo, len(names))
	for i, name := range names {
		var err error
		if infos[i], err = nc.Info(ctx, name); err != nil {
			return nil, err
		}
	}
	return infos, nil
}

func covers(info *jetstream.StreamInfo, subject string) bool {
	return slices.ContainsFunc(info.Config.Subjects, func(held string) bool { return server.SubjectMatchesFilter(subject, held) })
}
