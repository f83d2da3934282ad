package stage

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/stored"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// A model that has not converged waits this long before it replaces one that
// had: while its solver is still at work, and once that has given up.
const (
	holdWhileSolving = 5 * time.Minute
	holdGivenUp      = 30 * time.Second
	holdTopic        = "not converged"
)

// publisher decides when the model of a stage with no key goes to the scorers, and reports on it.
type publisher struct {
	*publication

	waiting   *model.Model // nil if there is nothing new
	solving   bool         // the next update will take it further
	lastModel *model.Model
	heldSince time.Time // zero unless the last model is serving in place of one that has not converged
}

// resume takes over from a predecessor, whose checkpoint had the given model, which may be nil.
func (p *publisher) resume(ctx context.Context, saved *model.Model, checkpoint ledger.Checkpoint) (err error) {
	if err := p.checkVersions(ctx); err != nil {
		return err
	}
	p.waiting, p.fitted = saved, checkpoint.Position
	last := p.term.Head.Trained
	if last == nil {
		return nil
	}
	p.lastModel, err = p.backend.ledger.Load(ctx, *last)
	if stored.IsNewer(err) {
		return fmt.Errorf("cannot resume training: %w", err)
	} else if err != nil {
		return context.Cause(ctx) // the scorers have nothing of ours that they can load, so the saved model goes out
	}
	p.last = last
	if !checkpoint.Unpublished {
		p.waiting = nil
	}
	return p.report(ctx)
}

// checkVersions keeps versions rising if the control stream has lost its last records.
func (p *publisher) checkVersions(ctx context.Context) error {
	reported, err := p.outbox.LastModel(ctx, p.subjects.Summaries)
	if newest, _ := p.term.Head.Versions(); reported > newest {
		p.backend.ledger.NoteVersion(reported)
		reportLoss(p.backend.conn.Log, p.backend.conn.Guard, fmt.Sprintf(
			"the broker has lost the control records after model %d, though %d was published; versions go on from there, but check the pin and the history", newest, reported))
	}
	return err
}

// offer gives the publisher a new model, in place of any that waits.
func (p *publisher) offer(m *model.Model, fitted streams.Position, solving bool) {
	p.waiting, p.fitted, p.solving = m, fitted, solving
}

// until returns how long until the waiting model is due.
func (p *publisher) until() time.Duration {
	if p.waiting == nil {
		return never
	}
	if wait := p.pause(); wait > 0 {
		return wait
	}
	return p.held()
}

// held returns how much longer the last model serves because the waiting one has not converged.
func (p *publisher) held() time.Duration {
	if p.last == nil || p.last.Version <= p.obsolete || !p.last.Converged || !p.last.Position.After(p.term.Head.Start) {
		return 0
	}
	s := p.waiting.Summary()
	if s.Converged {
		return 0
	}
	if p.heldSince.IsZero() {
		p.heldSince = time.Now()
		text := fmt.Sprintf("model %d goes on serving for now, since the newest has not converged; %s", p.last.Version, s.Advice)
		p.backend.conn.Log.Warn(text)
		p.backend.conn.Guard.Warn(holdTopic, text)
	}
	if p.solving {
		return holdWhileSolving - time.Since(p.heldSince)
	}
	return holdGivenUp - time.Since(p.heldSince)
}

// publish announces the waiting model to the scorers, and then reports on it.
func (p *publisher) publish(ctx context.Context, caughtUp bool) error {
	m := p.waiting
	p.waiting, p.heldSince = nil, time.Time{}
	if !p.advances(caughtUp) {
		return nil
	}
	now := time.Now()
	m = m.Stamp(p.term.NextVersion(), now, p.lastModel)
	file, err := m.MarshalBinary()
	if err != nil {
		return err
	}
	p.budget.spend(len(file))
	manifest := ledger.Describe(m, now)
	manifest.Position, manifest.Spec = p.fitted, p.spec
	manifest.NoteMembers(m.Summary())
	head, err := p.term.Publish(ctx, file, manifest)
	if err != nil {
		return err
	}
	if version := head.Trained.Version; version != m.Version() { // a user has just put a model
		m = m.Stamp(version, now, p.lastModel)
	}
	if head.Serving() == head.Trained {
		p.backend.models.install(head, m) // this worker need not fetch it
	}
	p.logModel(ctx, m)
	p.last, p.lastModel, p.publishedAt = head.Trained, m, now
	p.metrics.published.Inc()
	return p.report(ctx)
}

// advances reports whether the waiting model is ahead of the last one
// published. It is not while a replay retraces a predecessor's steps.
func (p *publisher) advances(caughtUp bool) bool {
	switch last := p.last; {
	case last == nil || last.Version <= p.obsolete || p.fitted.After(last.Position):
		return true
	case last.Spec != p.spec:
		return p.fitted.Seq == last.Position.Seq || caughtUp
	default:
		return p.fitted.Seq == last.Position.Seq && !last.Converged
	}
}

// report stores the summary and the vectors of the last model, unless they are there.
func (p *publisher) report(ctx context.Context) error {
	err := p.append(ctx, "summaries", p.subjects.Summaries, arrowio.Summaries(p.lastModel.Summary()))
	if limit := p.config.Vectors; err == nil && limit > 0 && p.last.Version > p.obsolete {
		err = p.append(ctx, "vectors", p.subjects.Vectors, arrowio.Vectors(p.lastModel.Vectors(limit)))
	}
	return err
}

func (p *publisher) append(ctx context.Context, kind, subject string, table *arrowio.Table) error {
	parts, err := outputEncoder(p.config)(table, p.outbox.MaxPayload(subject))
	if err != nil {
		p.backend.conn.Log.Warn("a model's report does not fit in a message, and is left out", "subject", subject, "error", err)
	}
	report := outbox.Output{Subject: subject, Kind: kind, Parts: parts, Model: p.last.Version, Source: streams.Message{Position: p.last.Position}}
	p.budget.add(report.Size())
	return p.outbox.Append(ctx, p.term.Head.Epoch, report)
}

// logModel is quiet about routine models, of which there are several a second.
func (p *publisher) logModel(ctx context.Context, m *model.Model) {
	log, guard := p.backend.conn.Log, p.backend.conn.Guard
	s, level := m.Summary(), slog.LevelDebug
	if p.publishedAt.IsZero() {
		level = slog.LevelInfo
	}
	log.Log(ctx, level, "published a model", "version", s.Version, "rows", s.Rows, "support_vectors", s.SupportVectors, "fit_seconds", s.FitSeconds)
	if s.Converged || s.Advice == "" {
		guard.Withdraw(holdTopic)
		return
	}
	guard.Warn(holdTopic, fmt.Sprintf("model %d has not converged; %s", s.Version, s.Advice))
	if p.last == nil || p.last.Converged {
		log.Warn("the model has not converged", "version", s.Version, "advice", s.Advice)
	}
}
