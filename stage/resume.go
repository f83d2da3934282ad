package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/internal/stored"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// restore returns the learner of a head's checkpoint. With none, or if its
// object is gone, it returns a new learner and nil.
func restore(ctx context.Context, l *ledger.Ledger, spec model.Spec, head ledger.Head) (*model.Learner, *ledger.Checkpoint, error) {
	var state []byte
	err := ledger.ErrGone
	if head.Checkpoint != nil {
		state, err = l.Fetch(ctx, head.Checkpoint.Object)
	}
	if errors.Is(err, ledger.ErrGone) {
		learner, err := model.NewLearner(spec)
		return learner, nil, err
	}
	if err != nil {
		return nil, nil, err
	}
	var learner *model.Learner
	if left := awaitRounds(ctx, func() { learner, err = model.RestoreLearner(spec, state) }); left != nil {
		return nil, nil, left
	}
	switch {
	case errors.Is(err, model.ErrNeedsReset):
		err = setting.Errorf("columns", "%v", err)
	case stored.IsNewer(err):
		err = fmt.Errorf("cannot resume training: %w", err)
	case err != nil:
		err = fmt.Errorf("cannot resume training: %w; `hinge reset` starts afresh", err)
	}
	return learner, head.Checkpoint, err
}

// resume makes the trainer of a new term, and finishes what its predecessor may have left half done.
func resume(ctx context.Context, config configs.Config, b backend, term *ledger.Term, box *outbox.Outbox, metrics *metrics, shown *atomic.Pointer[roster.Trainer]) (*trainer, error) {
	learner, checkpoint, err := restore(ctx, b.ledger, config.Spec, term.Head)
	if err != nil {
		return nil, err
	}
	subjects := config.ResolvedSubjects()
	inputs := func() *jetstream.StreamInfo { return b.streams.StreamFor(subjects.Train) }
	feeder := newFeeder(config, learner)
	t := &trainer{
		conn: b.conn, learner: learner, updatedAt: time.Now(),
		feeder:    feeder,
		members:   newMemberWatch(b.conn.Log, b.conn.Guard),
		eraser:    newEraser(config, b, term),
		rejecter:  newRejecter(config, b.conn, box, metrics),
		publisher: newPublisher(config, b, term, box, metrics),
		saver:     newSaver(term, learner, checkpoint, config.Failover.Checkpoint, inputs),
		activity:  &activity{shown: shown, inputs: inputs, budget: cmp.Or(config.Retrain.Budget, defaultBudget), rounds: feeder.rounds, metrics: metrics, log: b.conn.Log, guard: b.conn.Guard},
	}
	if checkpoint == nil {
		if term.Head.Checkpoint != nil {
			reportLoss(b.conn.Log, b.conn.Guard, "the checkpoint is missing or damaged; learning again from the input that is left")
		}
		checkpoint = &ledger.Checkpoint{Position: term.Head.Start}
	}
	if t.forgets, err = newForgetQueue(ctx, b, term.Head, checkpoint.LastForget); err != nil {
		return nil, err
	}
	t.publisher.obsolete = t.forgets.lastModel
	if err := t.rejecter.storeNotices(ctx, checkpoint.Owed); err != nil {
		return nil, err
	}
	from, gap, err := locate(ctx, b.conn, inputs, checkpoint.Position, term.Head.Trained)
	if err != nil {
		return nil, err
	}
	t.input = streams.NewReader(b.conn, streams.Query{
		Stream: func() string { return inputs().Config.Name }, Subjects: t.feeder.reads(), After: from, Gaps: true,
	})
	b.conn.Log.Info("training", "window_rows", learner.State().WindowRows, "after_sequence", from.Seq)
	t.activity.show(t.input, learner)
	if err := t.publisher.resume(ctx, learner.Model(), *checkpoint); err != nil {
		return nil, err
	}
	return t, t.reportGap(ctx, gap)
}

// locate returns where to replay from. The last model may have learned more than
// the checkpoint has, and if the stream has lost that input, it is a gap too.
func locate(ctx context.Context, nc *conn.Conn, inputs func() *jetstream.StreamInfo, saved streams.Position, last *ledger.Manifest) (from streams.Position, gap *streams.Gap, err error) {
	if saved == (streams.Position{}) || last == nil || last.Position.Time <= saved.Time {
		return saved, nil, nil // the reader checks its own position
	}
	err = nc.Retry(ctx, "checking the input stream", func() error {
		info, err := nc.Info(ctx, inputs().Config.Name)
		if err == nil {
			from, gap, err = streams.Locate(ctx, nc, info, last.Position, streams.PeekByGet(nc))
		}
		return err
	})
	if gap == nil {
		return saved, nil, err
	}
	from.Seq = min(from.Seq, saved.Seq)
	return from, gap, nil
}

// reportLoss tells of state that the broker no longer has.
func reportLoss(log *slog.Logger, g *guard.Guard, text string) {
	log.Error(text)
	g.Warn(text, text)
}
