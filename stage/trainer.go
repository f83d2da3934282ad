package stage

import (
	"context"
	"time"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/stage/internal/outbox"
)

const (
	// mergeFor is how long a backlog may put off an update.
	mergeFor = 500 * time.Millisecond
	// never is a wait that something else will cut short.
	never = time.Hour
)

// trainer is the active trainer of one partition, for one term. The input stream is its log: it
// acks nothing, and a successor replays from its last checkpoint.
type trainer struct {
	conn    *conn.Conn
	name    string // in a gap's reason
	input   *streams.Reader
	learner course

	feeder    feeder
	rejecter  *rejecter
	published *publication
	saver     *saver
	activity  *activity
	forgets   *forgetQueue
	eraser    *eraser

	updatedAt time.Time
	merged    int // rows taken since then
}

// run learns until the term or the worker ends.
func (t *trainer) run(life lifetime) error {
	for life.work.Err() == nil {
		if err := t.forgets.refresh(life.work); err != nil && life.work.Err() == nil {
			return err
		}
		batch, err := t.read(life.work)
		if err != nil {
			break
		}
		if err := t.learn(life, batch); err != nil {
			return err
		}
		if err := t.forget(life); err != nil {
			return err
		}
		if t.forgets.replaying() {
			continue
		}
		if t.untilUpdate() <= 0 {
			t.update(life.work, t.input.Position())
		}
		if t.learner.untilPublish() <= 0 {
			err = t.publish(life.finish)
		}
		if err == nil && t.saver.until(t.input.Position()) <= 0 {
			err = t.checkpoint(life)
		}
		if err != nil {
			return err
		}
	}
	return t.handOver(life)
}

// read waits for input, but no longer than until something else is due.
func (t *trainer) read(ctx context.Context) (batch streams.Batch, err error) {
	t.activity.begin(reading)
	err = t.conn.Retry(ctx, "reading the input", func() (err error) {
		batch, err = t.input.Next(ctx, t.untilDue())
		return err
	})
	return batch, err
}

func (t *trainer) untilDue() time.Duration {
	if t.forgets.replaying() {
		return never
	}
	return min(t.untilUpdate(), t.learner.untilPublish(), t.saver.until(t.input.Position()))
}

// learn gives a batch to the learner, and stores what it refuses before any checkpoint can pass it.
func (t *trainer) learn(life lifetime, batch streams.Batch) error {
	var rejects []outbox.Output
	for i, msg := range batch.Messages {
		if life.work.Err() != nil && batch.Gap == nil {
			t.input.Unread(msg) // the rest could take longer than a stop may
			break
		}
		if t.forgets.dueBefore(msg.Position) {
			t.input.Unread(msg)
			if batch.Gap != nil && batch.Gap.From.Seq > msg.Position.Seq {
				batch.Gap = nil // it will be found again
			}
			break
		}
		t.activity.begin(learning)
		began := time.Now()
		t.learner.serve(life.work, msg.At())
		t.learner.SetReplaying(t.published.last != nil && !msg.Position.After(t.published.last.Position))
		rejects = append(rejects, t.expire(msg.Position)...)
		report, err := t.feeder.feed(life.work, msg)
		if err != nil {
			return err
		}
		for n, refusal := range report.Refused {
			rejects = append(rejects, t.rejecter.message(msg, n, refusal))
		}
		t.activity.warn(report.Warnings)
		t.published.budget.earn(len(msg.Data))
		t.saver.took(len(msg.Data), time.Since(began))
		t.merged += report.Accepted
		if t.outdated(len(batch.Messages)-1-i+int(t.input.Pending()), report.Accepted) {
			t.update(life.work, msg.Position)
		}
	}
	if !batch.Quiet.IsZero() {
		now := t.input.Position()
		now.Time = batch.Quiet.UnixNano()
		rejects = append(rejects, t.expire(now)...)
	}
	t.forgets.readUpTo(t.input.Position(), !batch.Quiet.IsZero())
	t.activity.show(t.input, t.learner)
	if err := t.rejecter.outbox.Store(life.finish, rejects...); err != nil {
		return err
	}
	return t.reportGap(life, batch.Gap)
}

// expire returns the rejects for the labels that have waited too long by a position's time.
func (t *trainer) expire(now streams.Position) []outbox.Output {
	unmatched := t.learner.Expire(time.Unix(0, now.Time)).Unmatched
	if t.learner.unsaved() {
		t.saver.changed()
	}
	if len(unmatched) == 0 {
		return nil
	}
	t.saver.changed()
	return t.rejecter.unmatched(t.feeder.subjects.Labels, now, t.feeder.wait, unmatched)
}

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
	window := t.activity.learner().WindowRows
	nearEnd := messages > 0 && rows > 0 && (messages <= 2 || messages*rows <= 2*window)
	return nearEnd && t.merged >= window && t.learner.Due()
}

// update moves the model to the optimum of the window, which holds the input up
// to a position. If it cannot, the last model stays.
func (t *trainer) update(ctx context.Context, through streams.Position) {
	t.activity.begin(updating)
	began := time.Now()
	warnings, err := t.learner.update(ctx, through)
	t.updatedAt, t.merged = time.Now(), 0
	t.saver.changed()
	t.activity.updated(time.Since(began), err)
	t.activity.warn(warnings)
	t.activity.show(t.input, t.learner)
}

func (t *trainer) publish(ctx context.Context) error {
	t.activity.begin(publishing)
	return t.learner.publish(ctx, t.input.Position(), t.input.Pending() == 0)
}

func (t *trainer) checkpoint(life lifetime, owed ...ledger.Notice) error {
	t.activity.begin(saving)
	return t.saver.save(life, ledger.Checkpoint{Position: t.input.Position(), LastForget: t.forgets.applied, Owed: owed})
}

// reportGap stores the reject for a gap, if there is one, only once a checkpoint
// names it. A replay would not come upon the same gap, so this is what makes it appear once.
func (t *trainer) reportGap(life lifetime, gap *streams.Gap) error {
	if gap == nil {
		return nil
	}
	notice := gapNotice(*gap, t.feeder.subjects.Train, t.name)
	if err := t.checkpoint(life, notice); err != nil {
		return err
	}
	return t.rejecter.storeNotices(life.finish, []ledger.Notice{notice})
}

// handOver leaves a successor nothing to replay.
func (t *trainer) handOver(life lifetime) error {
	if t.forgets.replaying() {
		return nil
	}
	if t.learner.isPublishable() {
		if err := t.publish(life.finish); err != nil {
			return err
		}
	}
	batch, _ := t.input.Settle(life.finish) // moves past other subjects, which retention may then take unreported
	if batch.Gap != nil {
		return t.reportGap(life, batch.Gap)
	}
	return t.checkpoint(life)
}
