package streams

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/token"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model"
)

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

func (p planner) groups() (inputs, outputs, reports, routed group) {
	s, sizes := p.config.ResolvedSubjects(), p.config.Streams
	trains, scores := p.config.HasRole("train"), p.config.HasRole("score")
	learnsScored, takesLabels := trains && p.config.LearnsScored(), trains && (p.config.Labels.Wait > 0 || p.config.Labels.Revise)
	use := func(key, subject string, used bool) member {
		return member{key: "subjects." + key, subject: subject, used: used}
	}
	inputs = group{p.names.Inputs(), sizes.Inputs, []member{use("train", s.Train, trains), use("score", s.Score, scores || learnsScored), use("labels", s.Labels, takesLabels)}}
	outputs = group{p.names.Outputs(), sizes.Outputs, []member{use("predictions", s.Predictions, scores), use("rejected", s.Rejected, true)}}
	reports = group{p.names.Reports(), sizes.Reports, []member{use("summaries", s.Summaries, trains), use("vectors", s.Vectors, trains)}}
	routed = group{stream: p.names.Routed(), size: cmp.Or(sizes.Routed, configs.Default().Streams.Routed)}
	if filter := RoutedSubjects(p.config); filter != "" {
		routed.members = []member{{key: "route.subject", subject: filter, used: true}}
	}
	return inputs, outputs, reports, routed
}

// RoutedSubjects returns the wildcard that covers the subjects of route.subject, or nothing if that is not set.
func RoutedSubjects(config configs.Config) string {
	template, _ := token.ParseTemplate(config.Route.Subject) // the config is valid
	return template.Filter()
}

// arrange checks all it can before it creates anything, so a refusal leaves no litter.
func (p planner) arrange(ctx context.Context, holders map[string]*jetstream.StreamInfo) error {
	inputs, outputs, reports, routed := p.groups()
	groups := []group{inputs, outputs, reports, routed}
	for _, g := range groups {
		if err := p.survey(ctx, g); err != nil {
			return err
		}
	}
	if err := p.check(ctx, inputs, slices.Concat(outputs.members, reports.members, routed.members)); err != nil {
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
	for _, s := range p.stateStreams() {
		if _, err := p.own(ctx, s); err != nil {
			return err
		}
	}
	return nil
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
	var unheld []string
	needed := false
	for _, m := range g.members {
		if m.holder == nil {
			unheld = append(unheld, m.subject)
		}
		needed = needed || m.used && (m.holder == nil || p.resize && p.owns(m.holder, g))
	}
	if !needed {
		return nil
	}
	info, err := p.own(ctx, ownStream{StreamConfig: jetstream.StreamConfig{
		Name: g.stream, Subjects: unheld, MaxBytes: int64(g.size), MaxAge: p.config.Streams.MaxAge, Duplicates: p.config.NATS.Duplicates,
	}})
	for i, m := range g.members {
		if m.holder == nil || p.owns(m.holder, g) {
			g.members[i].holder = info
		}
	}
	return err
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
