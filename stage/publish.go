package stage

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// publisher is a trainer's memory of what has been published.
type publisher struct {
	unpublished bool             // the learner's model is new
	fitted      streams.Position // the input behind it

	last        *ledger.Manifest // perhaps a predecessor's
	lastModel   *model.Model
	publishedAt time.Time
}

func (t *trainer) untilPublish() time.Duration {
	if !t.unpublished {
		return never
	}
	return t.config.Publish.Interval - time.Since(t.publishedAt)
}

// publish announces the learner's model to the scorers, and then reports on it.
func (t *trainer) publish(ctx context.Context) error {
	if t.unpublished = false; !t.advances() {
		return nil
	}
	now := time.Now()
	m := t.learner.Model().Stamp(t.term.NextVersion(), now, t.lastModel)
	file, err := m.MarshalBinary()
	if err != nil {
		return err
	}
	manifest := ledger.Describe(m, now)
	manifest.Position, manifest.Spec = t.fitted, digest(t.config.Spec)
	head, err := t.term.Publish(ctx, file, manifest)
	if err != nil {
		return err
	}
	if version := head.Trained.Version; version != m.Version() { // a user has just put a model
		m = m.Stamp(version, now, t.lastModel)
	}
	if head.Serving() == head.Trained {
		t.models.install(head, m) // this worker need not fetch it
	}
	t.logModel(ctx, m)
	t.last, t.lastModel, t.publishedAt = head.Trained, m, now
	t.metrics.published.Inc()
	return t.report(ctx)
}

// advances reports whether the learner's model is ahead of the last one
// published. It is not while a replay retraces a predecessor's steps.
func (t *trainer) advances() bool {
	switch last := t.last; {
	case last == nil || !last.Position.SameStream(t.fitted) || t.fitted.Seq > last.Position.Seq:
		return true
	case last.Spec != digest(t.config.Spec):
		return t.fitted.Seq == last.Position.Seq || t.input.Pending() == 0
	default:
		return t.fitted.Seq == last.Position.Seq && !last.Converged
	}
}

// digest tells whether two trainers would fit the same rows alike.
func digest(s model.Spec) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%v %q %q %q %q", s.Columns, s.Scaler, s.Window, s.Kernel, s.Solver))
	return fmt.Sprintf("%x", sum[:8])
}

// report stores the summary and the vectors of the last model, unless they are there.
func (t *trainer) report(ctx context.Context) error {
	err := t.append(ctx, "summaries", t.subjects.Summaries, arrowio.Summaries(t.lastModel.Summary()))
	if limit := t.config.Publish.Vectors; err == nil && limit > 0 {
		err = t.append(ctx, "vectors", t.subjects.Vectors, arrowio.Vectors(t.lastModel.Vectors(limit)))
	}
	return err
}

func (t *trainer) append(ctx context.Context, kind, subject string, table *arrowio.Table) error {
	parts, err := table.Encode(t.outbox.Room(subject))
	if err != nil {
		t.log.Warn("a model's report does not fit in a message, and is left out", "subject", subject, "error", err)
	}
	return t.outbox.Append(ctx, t.term.Head.Epoch, outbox.Output{
		Subject: subject, Kind: kind, Parts: parts, Model: t.last.Version, Source: streams.Message{Position: t.last.Position},
	})
}

// logModel is quiet about routine models, of which there are several a second.
func (t *trainer) logModel(ctx context.Context, m *model.Model) {
	s, level := m.Summary(), slog.LevelDebug
	if t.publishedAt.IsZero() {
		level = slog.LevelInfo
	}
	t.log.Log(ctx, level, "published a model", "version", s.Version, "rows", s.Rows, "support_vectors", s.SupportVectors, "fit_seconds", s.FitSeconds)
	if !s.Converged && s.Advice != "" && (t.last == nil || t.last.Converged) {
		t.log.Warn("the model has not converged", "version", s.Version, "advice", s.Advice)
	}
}
