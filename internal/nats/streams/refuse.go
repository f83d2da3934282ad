package streams

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/setting"
)

const (
	// minDuplicates leaves time to look for a first copy and then publish.
	minDuplicates = time.Second
	// minRoom holds an output's schema and a row.
	minRoom = 4 << 10
)

// check refuses a set-up that cannot keep the promises, saying what to change.
func (p planner) check(ctx context.Context, inputs group, outputs []member) error {
	if err := p.checkConfig(); err != nil {
		return err
	}
	if err := p.checkInputs(inputs); err != nil {
		return err
	}
	for _, m := range outputs {
		if m.used && m.holder != nil {
			if err := p.checkOutput(m); err != nil {
				return err
			}
		}
	}
	predict := p.config.ResolvedSubjects().Predict
	holders, err := Overlapping(ctx, p.conn, predict)
	if len(holders) > 0 && p.config.HasRole("score") {
		return setting.Errorf("subjects.predict", "stream %s holds %q, and would answer requests with its own ack; choose a subject that no stream holds", holders[0].Config.Name, predict)
	}
	return err
}

func (p planner) checkConfig() error {
	const least = minRoom + conn.HeaderRoom
	switch {
	case p.config.NATS.Duplicates < minDuplicates:
		return setting.Errorf("nats.duplicates", "must be at least %v, not %v", minDuplicates, p.config.NATS.Duplicates)
	case p.config.Streams.Outputs < least:
		return setting.Errorf("streams.outputs", "must be at least %d bytes, to hold a message", least)
	case p.config.Streams.Reports < least:
		return setting.Errorf("streams.reports", "must be at least %d bytes, to hold a message", least)
	case p.config.Streams.Routed < least && p.config.Streams.Routed > 0:
		return setting.Errorf("streams.routed", "must be at least %d bytes, to hold a message", least)
	case p.conn.NATS.MaxPayload() < least:
		return setting.Errorf("nats.url", "this broker's max_payload is %d bytes; raise it to %d or more", p.conn.NATS.MaxPayload(), least)
	}
	return nil
}

func (p planner) checkInputs(g group) error {
	home := func(m member) string {
		if m.holder == nil || p.owns(m.holder, g) {
			return "hinge's own stream " + g.stream
		}
		return "stream " + m.holder.Config.Name
	}
	var first *member
	for _, m := range g.members {
		if !m.used {
			continue
		}
		if first == nil {
			first = &m
		}
		if home(m) != home(*first) {
			return setting.Errorf(m.key, "%q belongs to %s, but %q to %s; the inputs must share one stream, so that a replay sees them in one order: have one stream hold both",
				m.subject, home(m), first.subject, home(*first))
		}
		if m.holder != nil {
			if err := p.checkInput(m); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p planner) checkInput(m member) error {
	switch c := m.holder.Config; {
	case c.Retention != jetstream.LimitsPolicy:
		return m.refuse("has %s retention, which removes what a new trainer must replay; use a stream with limits retention", c.Retention)
	case c.MaxMsgsPerSubject > 0 && !c.DiscardNewPerSubject:
		return m.refuse("limits messages per subject, which drops input with no trace; limit its bytes, messages or age instead")
	}
	return p.checkStream(m)
}

func (p planner) checkOutput(m member) error {
	readBack := m.subject == p.config.ResolvedSubjects().Predictions && p.config.Route.Subject != ""
	switch c := m.holder.Config; {
	case readBack && c.Retention != jetstream.LimitsPolicy:
		return m.refuse("has %s retention, which removes predictions before route.subject can read them back; use a stream with limits retention", c.Retention)
	case readBack && c.MaxMsgsPerSubject > 0 && !c.DiscardNewPerSubject:
		return m.refuse("limits messages per subject, which can drop predictions with no trace before they are routed; limit its bytes, messages or age instead")
	case c.NoAck:
		return m.refuse("does not confirm what it stores; switch off its no_ack")
	case c.Sealed:
		return m.refuse("is sealed; choose another subject")
	case c.Duplicates < minDuplicates:
		return m.refuse("catches duplicates for only %v; raise its duplicate_window to %v or more", c.Duplicates, minDuplicates)
	case MaxPayload(p.conn, m.holder) < minRoom:
		return m.refuse("takes no message of %d bytes; raise its max_msg_size or max_bytes", minRoom+conn.HeaderRoom)
	case c.Retention != jetstream.LimitsPolicy:
		p.conn.Log.Warn("an output stream removes what has been read, so repeats are caught only within its duplicate window", "stream", c.Name)
	}
	return p.checkStream(m)
}

func (p planner) checkStream(m member) error {
	c := m.holder.Config
	if t := c.SubjectTransform; t != nil && (t.Source == "" || server.SubjectsCollide(t.Source, m.subject)) {
		return m.refuse("renames it, so hinge could not find its messages again; remove the stream's subject_transform")
	}
	if c.Storage == jetstream.MemoryStorage && c.Replicas == 1 {
		p.conn.Log.Warn("a stream is kept in one server's memory, and will not survive its restart", "stream", c.Name, "subject", m.subject)
	}
	return nil
}

func (m member) refuse(format string, args ...any) error {
	return setting.Errorf(m.key, "stream %s, which holds %q, %s", m.holder.Config.Name, m.subject, fmt.Sprintf(format, args...))
}

// Explain turns the broker's lasting refusals into what to change.
func Explain(err error, nc *conn.Conn, config configs.NATS) error {
	const enable = "this broker, or this account on it, has no JetStream; start nats-server with -js, enable it for the account, or set nats.domain if it is in another domain"
	if errors.Is(err, nats.ErrNoResponders) && config.Domain != "" {
		return fmt.Errorf("no JetStream answers in the domain %q; check nats.domain, and the leaf node's link to it: %w", config.Domain, err)
	}
	if errors.Is(err, nats.ErrNoResponders) && nc.NATS.IsConnected() && nc.NATS.ConnectedClusterName() == "" {
		return setting.Errorf("nats.url", enable)
	}
	switch code, words := conn.Refusal(err); code {
	case server.JSNotEnabledForAccountErr:
		return setting.Errorf("nats.url", enable)
	case server.JSStreamReplicasNotSupportedErr:
		return setting.Errorf("nats.replicas", "this broker is not a cluster; leave replicas at 1")
	case server.JSNoLimitsErr:
		return setting.Errorf("nats.replicas", "this account has no tier for streams of %d replicas; choose a number that it has", config.Replicas)
	case server.JSStorageResourcesExceededErr, server.JSAccountResourcesExceededErr, server.JSStreamMaxStreamBytesExceeded:
		return setting.Errorf("streams", "%s; lower streams.inputs, outputs, reports and routed, and models.max_bytes, or give JetStream more storage", words)
	case server.JSMaximumStreamsLimitErr:
		return setting.Errorf("nats.url", "%s, and a stage has up to seven, or eight with routing; raise the account's max_streams", words)
	case server.JSStreamMaxBytesRequired, server.JSStreamInvalidConfigF:
		return setting.Errorf("nats.url", "the broker will not create hinge's streams: %s; change the account's limits", words)
	}
	return err
}
