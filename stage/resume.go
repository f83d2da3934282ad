package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/ledger"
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
	return learner, head.Checkpoint, withRemedy(err)
}

// withRemedy explains an error in restoring a checkpoint. It may be nil.
func withRemedy(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, model.ErrNeedsReset):
		return setting.Errorf("columns", "%v", err)
	case stored.IsNewer(err):
		return fmt.Errorf("cannot resume training: %w", err)
	}
	return fmt.Errorf("cannot resume training: %w; `hinge reset` starts afresh", err)
}

// checkResume fails if this worker could not train a partition. Of a fleet it reads only what the keys share.
func checkResume(ctx context.Context, spec model.Spec, b partition) error {
	head, _ := b.head.watch()
	if b.fleet != nil {
		_, _, err := restoreFleet(ctx, b, spec, head, func(f ledger.File) bool { return f.Key == "" })
		return err
	}
	if _, _, err := restore(ctx, b.ledger, spec, head); err != nil {
		return err
	}
	if head.Trained != nil {
		if _, err := b.ledger.Load(ctx, *head.Trained); stored.IsNewer(err) {
			return fmt.Errorf("cannot resume training: %w", err)
		}
	}
	return nil
}

// restoreCourse returns the course of a new term, and the checkpoint that it came from, if any.
func (s *seat) restoreCourse(ctx context.Context, published *publication) (course, *ledger.Checkpoint, error) {
	head := published.term.Head
	if s.backend.fleet == nil {
		learner, checkpoint, err := restore(ctx, s.backend.ledger, s.config.Spec, head)
		return &singleCourse{learner, publisher{publication: published}, newMemberWatch(s.log, s.backend.conn.Guard)}, checkpoint, err
	}
	fleet, saved, err := restoreFleet(ctx, s.backend, s.config.Spec, head, func(ledger.File) bool { return true })
	if err != nil {
		return nil, nil, err
	}
	s.fleet.Store(fleet)
	c := &fleetCourse{Fleet: fleet, publication: published, saved: saved}
	if saved == nil {
		return c, nil, nil
	}
	return c, head.Checkpoint, nil
}

// resume makes the trainer of a new term, and finishes what its predecessor may have left half done.
func (s *seat) resume(life lifetime, term *ledger.Term, box *outbox.Outbox) (*trainer, error) {
	ctx, config, b := life.work, s.config, s.backend
	published := newPublication(config, b, term, box, s.metrics)
	learner, checkpoint, err := s.restoreCourse(ctx, published)
	if err != nil {
		return nil, err
	}
	subjects := config.ResolvedSubjects()
	inputs := func() *jetstream.StreamInfo { return b.streams.StreamFor(subjects.Train) }
	feeder := newFeeder(config, learner, s.decodings, b.ledger.Partition())
	t := &trainer{
		conn: b.conn, name: b.trainerName(), learner: learner, updatedAt: time.Now(),
		feeder:    feeder,
		eraser:    newEraser(config, b, term),
		rejecter:  newRejecter(config, b.conn, box, s.metrics),
		published: published,
		saver:     newSaver(learner, len(s.seats), checkpoint, config.Failover.Checkpoint, inputs),
		activity: &activity{
			shown: &s.training, partition: b.ledger.Partition(), tap: s.tap, inputs: inputs, budget: cmp.Or(config.Retrain.Budget, defaultBudget),
			rounds: feeder.rounds, metrics: s.metrics, log: s.log, guard: b.conn.Guard,
		},
	}
	if checkpoint == nil {
		if term.Head.Checkpoint != nil {
			reportLoss(s.log, b.conn.Guard, "the checkpoint is missing or damaged; learning again from the input that is left")
		}
		checkpoint = &ledger.Checkpoint{Position: term.Head.Start}
	}
	if t.forgets, err = newForgetQueue(ctx, b, term.Head, checkpoint.LastForget); err != nil {
		return nil, err
	}
	published.obsolete = t.forgets.lastModel
	if err := t.rejecter.storeNotices(ctx, checkpoint.Owed); err != nil {
		return nil, err
	}
	from, gap, err := locate(ctx, b.conn, inputs, checkpoint.Position, term.Head.Trained)
	if err != nil {
		return nil, err
	}
	t.input = streams.NewReader(b.conn, streams.Query{
		Stream: func() string { return inputs().Config.Name }, Subjects: t.feeder.reads(), After: from, Gaps: true, Tap: s.tap,
	})
	s.log.Info("training", "window_rows", learner.State().WindowRows, "after_sequence", from.Seq)
	t.activity.show(t.input, learner)
	if err := learner.resume(ctx, *checkpoint); err != nil {
		return nil, err
	}
	return t, t.reportGap(lifetime{ctx, ctx}, gap)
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
