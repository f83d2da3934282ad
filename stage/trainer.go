package stage

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// mergeFor is how long a backlog may put off an update.
const mergeFor = 500 * time.Millisecond

// trainer is the active trainer, for one term. The input stream is its log: it
// acks nothing, and a successor replays from its last checkpoint.
type trainer struct {
	*worker
	term    *ledger.Term
	learner *model.Learner
	input   *streams.Reader
	outbox  *outbox.Outbox

	updatedAt time.Time
	merged    int // rows taken since then
	publisher
	saver
}

// run learns until the term or the worker ends.
func (t *trainer) run(life lifetime) error {
	for life.work.Err() == nil {
		batch, err := t.read(life.work)
		if err != nil {
			break
		}
		if err := t.learn(life, batch); err != nil {
			return err
		}
		if t.untilUpdate() <= 0 {
			t.update(life.work, t.input.Position())
		}
		if t.untilPublish() <= 0 {
			err = t.publish(life.finish)
		}
		if err == nil && t.untilCheckpoint() <= 0 {
			err = t.checkpoint(life.finish, nil)
		}
		if err != nil {
			return err
		}
	}
	return t.handOver(life.finish)
}

// read waits for input, but no longer than until something else is due.
func (t *trainer) read(ctx context.Context) (batch streams.Batch, err error) {
	err = t.conn.Retry(ctx, "reading the input", func() (err error) {
		batch, err = t.input.Next(ctx, min(t.untilUpdate(), t.untilPublish(), t.untilCheckpoint()))
		return err
	})
	return batch, err
}

// learn gives a batch to the learner, and stores what it refuses before any
// checkpoint can pass it.
func (t *trainer) learn(life lifetime, batch streams.Batch) error {
	var rejects []outbox.Output
	for i, msg := range batch.Messages {
		if life.work.Err() != nil && batch.Gap == nil {
			t.input.Unread(msg) // the rest could take longer than a stop may
			break
		}
		report := t.feed(msg)
		for n, refusal := range report.Refused {
			rejects = append(rejects, t.rejectMessage(t.outbox, msg, n, refusal))
		}
		for _, warning := range report.Warnings {
			t.log.Warn(warning)
		}
		t.unsaved, t.merged = true, t.merged+report.Accepted
		if t.outdated(len(batch.Messages)-1-i+int(t.input.Pending()), report.Accepted) {
			t.update(life.work, msg.Position)
		}
	}
	notices := t.noticesOf(batch)
	t.showState()
	if err := t.outbox.Store(life.finish, rejects...); err != nil || len(notices) == 0 {
		return err
	}
	return t.checkpoint(life.finish, notices)
}

// feed passes a message to the learner on the broker's clock, which a replay sees unchanged.
func (t *trainer) feed(msg streams.Message) model.Report {
	table, err := arrowio.Decode(msg.Data, t.config.Limits)
	switch toScore := server.SubjectMatchesFilter(msg.Subject, t.subjects.Score); {
	case err != nil && toScore:
		return model.Report{} // a scorer rejects it
	case err != nil:
		return model.Report{Refused: []model.Refusal{refusalOf(err)}}
	case toScore:
		return t.learner.Await(table.Rows(), msg.At)
	case server.SubjectMatchesFilter(msg.Subject, t.subjects.Labels):
		return t.learner.Label(table.Rows(), msg.At)
	}
	return t.learner.Learn(table.Rows(), msg.At)
}

// noticesOf returns the rejects that come of a gap, or of time passing with no input.
func (t *trainer) noticesOf(batch streams.Batch) (notices []ledger.Notice) {
	if gap := batch.Gap; gap != nil {
		notices = append(notices, gapNotice(*gap, t.subjects.Train, "the trainer"))
		if gap.Through == 0 {
			t.last = nil // its position no longer compares with ours
		}
	}
	if !batch.Quiet.IsZero() && t.config.Labels.Wait > 0 {
		for _, refusal := range t.learner.Expire(batch.Quiet).Refused {
			notices = append(notices, ledger.Notice{
				At: batch.Quiet, Subject: t.subjects.Labels, Position: t.input.Position(), Code: refusal.Code, Reason: refusal.Reason,
			})
			t.unsaved = true
		}
	}
	return notices
}

// never is a wait that something else will cut short.
const never = time.Hour

// untilUpdate merges the batches of a backlog into one update.
func (t *trainer) untilUpdate() time.Duration {
	switch {
	case !t.learner.Due():
		return never
	case t.input.Pending() > 0:
		return mergeFor - time.Since(t.updatedAt)
	}
	return 0
}

// outdated reports whether a backlog has replaced the model's whole window, and
// has only a few more messages of about so many rows. Recent accuracy is judged
// on those, and would otherwise be that of a model long gone.
func (t *trainer) outdated(messages, rows int) bool {
	window := t.training.Load().Learner.WindowRows
	nearEnd := messages > 0 && rows > 0 && (messages <= 2 || messages*rows <= 2*window)
	return nearEnd && t.merged >= window && t.learner.Due()
}

// update moves the model to the optimum of the window, which holds the input up
// to a position. If it cannot, the last model stays.
func (t *trainer) update(ctx context.Context, through streams.Position) {
	began, problem := time.Now(), t.training.Load().Learner.Problem
	_, err := t.learner.Update(ctx)
	t.updatedAt, t.merged, t.unsaved = time.Now(), 0, true
	t.showState()
	switch {
	case err == nil:
		t.metrics.updates.Observe(time.Since(began).Seconds())
		t.fitted, t.unpublished = through, true
	case !errors.Is(err, context.Canceled) && err.Error() != problem:
		t.log.Warn("no new model", "reason", err)
	}
}

// showState copies the learner's state to where status, metrics and the page read it.
func (t *trainer) showState() {
	now := &roster.Trainer{Sequence: t.input.Position().Seq, Lag: t.input.Pending(), Learner: t.learner.State()}
	before := t.training.Swap(now)
	if before != nil {
		t.metrics.learned.Add(float64(now.Learner.RowsSeen - before.Learner.RowsSeen))
	}
	if before == nil || len(before.Learner.Columns) == 0 {
		for _, c := range now.Learner.Columns {
			t.log.Info("column", "name", c.Name, "use", c.Use, "features", c.Features, "note", c.Note)
		}
	}
}

// handOver leaves a successor nothing to replay.
func (t *trainer) handOver(ctx context.Context) error {
	if t.unpublished {
		if err := t.publish(ctx); err != nil {
			return err
		}
	}
	batch, _ := t.input.Settle(ctx) // moves past other subjects, which retention may then take unreported
	return t.checkpoint(ctx, t.noticesOf(batch))
}
