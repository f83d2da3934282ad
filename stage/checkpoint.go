package stage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// saver is a trainer's memory of its last checkpoint.
type saver struct {
	unsaved bool // the learner has changed since
	saved   streams.Position
	savedAt time.Time
}

func (t *trainer) untilCheckpoint() time.Duration {
	if t.input.Position() == t.saved && (!t.unsaved || t.saved == streams.Position{}) {
		return never
	}
	return t.config.Failover.Checkpoint - time.Since(t.savedAt)
}

// checkpoint saves the learner with its place in the input. It stores the
// notices only once the checkpoint names them: a replay would not come upon the
// same ones, so this is what makes each appear once.
func (t *trainer) checkpoint(ctx context.Context, notices []ledger.Notice) (err error) {
	var state []byte
	if t.unsaved {
		if state, err = t.learner.Checkpoint(); err != nil {
			return fmt.Errorf("making a checkpoint: %w", err)
		}
	}
	position := t.input.Position()
	if err := t.term.Save(ctx, state, ledger.Checkpoint{Position: position, Unpublished: t.unpublished, Owed: notices}); err != nil {
		return err
	}
	t.saver = saver{saved: position, savedAt: time.Now()}
	return t.storeNotices(ctx, notices)
}

func (t *trainer) storeNotices(ctx context.Context, notices []ledger.Notice) error {
	outputs := make([]outbox.Output, len(notices))
	for i, notice := range notices {
		outputs[i] = t.rejectNotice(t.outbox, notice)
	}
	return t.outbox.Store(ctx, outputs...)
}

// restore returns the learner of a head's checkpoint. With none, or if its
// object is gone, it returns a new learner and nil.
func (w *worker) restore(ctx context.Context, head ledger.Head) (*model.Learner, *ledger.Checkpoint, error) {
	var state []byte
	err := ledger.ErrGone
	if head.Checkpoint != nil {
		state, err = w.ledger.Fetch(ctx, head.Checkpoint.Object)
	}
	if errors.Is(err, ledger.ErrGone) {
		learner, err := model.NewLearner(w.config.Spec)
		return learner, nil, err
	}
	if err != nil {
		return nil, nil, err
	}
	learner, err := model.RestoreLearner(w.config.Spec, state)
	switch {
	case errors.Is(err, model.ErrNeedsReset):
		err = setting.Errorf("columns", "%v", err)
	case err != nil:
		err = fmt.Errorf("cannot resume training: %w; `hinge reset` starts afresh", err)
	}
	return learner, head.Checkpoint, err
}

// resume makes the trainer of a new term, and finishes what its predecessor may have left half done.
func (w *worker) resume(ctx context.Context, term *ledger.Term) (*trainer, error) {
	learner, checkpoint, err := w.restore(ctx, term.Head)
	if err != nil {
		return nil, err
	}
	t := &trainer{worker: w, term: term, learner: learner, outbox: outbox.New(w.conn, w.streams, w.config.Name, "train"), updatedAt: time.Now()}
	if checkpoint == nil {
		if term.Head.Checkpoint != nil {
			w.log.Error("the checkpoint is missing or damaged; learning again from the input that is left")
		}
		checkpoint, t.unsaved = &ledger.Checkpoint{Position: term.Head.Start}, true
	} else {
		t.saver = saver{saved: checkpoint.Position, savedAt: time.Now()}
	}
	t.input = w.readInput(checkpoint.Position)
	t.fitted, t.unpublished = checkpoint.Position, checkpoint.Unpublished && learner.Model() != nil
	w.log.Info("training", "window_rows", learner.State().WindowRows, "after_sequence", checkpoint.Position.Seq)
	t.showState()
	if err := t.storeNotices(ctx, checkpoint.Owed); err != nil {
		return nil, err
	}
	return t, t.resumePublishing(ctx)
}

func (t *trainer) resumePublishing(ctx context.Context) (err error) {
	if last := t.term.Head.Trained; last != nil {
		if t.lastModel, err = t.ledger.Load(ctx, *last); err == nil {
			t.last = last
			return t.report(ctx)
		}
	}
	t.unpublished = t.learner.Model() != nil // the scorers have nothing of ours that they can load
	return context.Cause(ctx)
}

func (w *worker) readInput(after streams.Position) *streams.Reader {
	subjects := []string{w.subjects.Train, w.subjects.Labels} // with no labels.wait, a label is read to be rejected
	if w.config.Labels.Wait > 0 {
		subjects = append(subjects, w.subjects.Score)
	}
	return streams.NewReader(w.conn, streams.Query{
		Stream:   func() string { return w.streams.Holder(w.subjects.Train).Config.Name },
		Subjects: subjects, After: after, Gaps: true,
	})
}
