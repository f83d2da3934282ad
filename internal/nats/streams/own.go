package streams

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/setting"
)

// ownerKey marks, in a stream's metadata, the stage that created it. No other stream is ever changed.
const ownerKey = "hinge.stage"

// Sizes for the streams that need none, on an account that demands one of each.
const (
	controlBytes = 16 << 20 // several times the records of the longest history
	bucketBytes  = 1 << 20
)

// ownStream is a stream that hinge makes.
type ownStream struct {
	jetstream.StreamConfig
	boundedAt int64 // its MaxBytes if it has none, and the account demands one
}

// stateStreams are the control stream and the streams behind the buckets. They
// are spelled out, as nats.go gives a bucket a duplicate window that a server's limit may forbid.
func (p planner) stateStreams() []ownStream {
	state := func(name string, bound int64, subjects ...string) ownStream {
		return ownStream{jetstream.StreamConfig{Name: name, Subjects: subjects, Discard: jetstream.DiscardNew, Duplicates: minDuplicates}, bound}
	}
	bucket := func(name string, ttl time.Duration) ownStream {
		s := state("KV_"+name, bucketBytes, "$KV."+name+".>")
		s.MaxMsgsPerSubject, s.MaxAge, s.AllowRollup, s.AllowDirect, s.DenyDelete = 1, ttl, true, true, true
		return s
	}
	control := state(p.names.Control(), controlBytes, p.names.Record(">"))
	control.MaxMsgsPerSubject = 1
	// Beside the models there are two checkpoints at a time.
	objects := state("OBJ_"+p.names.Objects(), 2*int64(p.config.Models.MaxBytes), "$O."+p.names.Objects()+".C.>", "$O."+p.names.Objects()+".M.>")
	objects.AllowRollup, objects.AllowDirect = true, true
	return []ownStream{control, objects, bucket(p.names.Lease(), p.config.Failover.Lease), bucket(p.names.Progress(), 0)}
}

// own creates a stream of hinge's own, or adds want's subjects to the one there is.
func (p planner) own(ctx context.Context, want ownStream) (*jetstream.StreamInfo, error) {
	want.Replicas, want.Metadata = p.config.NATS.Replicas, map[string]string{ownerKey: p.config.Name}
	want.Duplicates = within(want.Duplicates, want.MaxAge)
	info, err := p.conn.Info(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		info, err = p.withinLimits(ctx, want, p.conn.JS.CreateStream)
		if err == nil && p.before != nil {
			warnOfLoss(p.conn, want.Name, "stream "+want.Name+" was deleted or lost, with all that it held; hinge has made it again, empty")
		}
		return info, err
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
	if p.resize {
		changed = want.resize(&next) || changed
	}
	if !changed {
		return info, nil
	}
	p.conn.Log.Info("updating a stream to match the config", "stream", want.Name)
	return p.withinLimits(ctx, ownStream{next, want.boundedAt}, p.conn.JS.UpdateStream)
}

// resize gives an existing stream's config the wanted limits, and reports whether any differed.
func (want ownStream) resize(c *jetstream.StreamConfig) bool {
	was := *c
	c.MaxAge, c.Replicas = want.MaxAge, want.Replicas
	if want.boundedAt == 0 {
		c.MaxBytes, c.Duplicates = want.MaxBytes, want.Duplicates
	} else if c.MaxBytes > 0 {
		c.MaxBytes = want.boundedAt
	}
	c.Duplicates = within(c.Duplicates, c.MaxAge)
	return c.MaxAge != was.MaxAge || c.Replicas != was.Replicas || c.MaxBytes != was.MaxBytes || c.Duplicates != was.Duplicates
}

// duplicatesLimit is the server's only way of telling its limit to an ordinary user.
var duplicatesLimit = regexp.MustCompile(`duplicates window .* server limit of (\S+)`)

// withinLimits creates or updates a stream, and gives way to those of the broker's limits that hinge can live with.
func (p planner) withinLimits(ctx context.Context, s ownStream, apply func(context.Context, jetstream.StreamConfig) (jetstream.Stream, error)) (*jetstream.StreamInfo, error) {
	for {
		stream, err := apply(ctx, s.StreamConfig)
		if err == nil {
			return stream.CachedInfo(), nil
		}
		code, words := conn.Refusal(err)
		if code == server.JSStreamMaxBytesRequired && s.MaxBytes <= 0 && s.boundedAt > 0 {
			s.MaxBytes = s.boundedAt
			continue
		}
		match := duplicatesLimit.FindStringSubmatch(words)
		if match == nil {
			return nil, err
		}
		limit, _ := time.ParseDuration(match[1])
		if limit < minDuplicates || limit >= s.Duplicates {
			return nil, setting.Errorf("nats.url", "this broker's duplicate_window is %s; raise it to %v or more", match[1], minDuplicates)
		}
		p.conn.Log.Info("the broker's duplicate_window is below nats.duplicates, and is used instead", "stream", s.Name, "limit", limit)
		s.Duplicates = limit
	}
}
