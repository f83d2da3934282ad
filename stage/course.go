package stage

import (
	"context"
	"fmt"
	"time"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
)

// course is what a trainer works on: a learner, with the means to publish and to save it.
// It has one window, or one for each key of a partition.
type course interface {
	take(to input, rows *decoded, at time.Time) model.Report
	Expire(at time.Time) model.Report
	// serve tells the learner of any models that answer in place of its own.
	serve(ctx context.Context, at time.Time)
	SetReplaying(replaying bool)
	forget(f ledger.Forget) ledger.Applied

	Due() bool
	// update brings the models to the input up to a position. If it cannot, the last ones stay.
	update(ctx context.Context, through streams.Position) (warnings []string, err error)
	State() model.State
	Sample(most int) func() model.Rows

	// resume takes over from a predecessor, which left a checkpoint.
	resume(ctx context.Context, from ledger.Checkpoint) error
	untilPublish() time.Duration
	// isPublishable says whether something waits that only the pace holds back.
	isPublishable() bool
	publish(ctx context.Context, read streams.Position, caughtUp bool) error

	// unsaved says whether the learner knows that it has changed since the last save.
	unsaved() bool
	// save stores a record, and the learner too if it may have changed. It returns the bytes of that.
	save(life lifetime, record ledger.Checkpoint, changed bool) (int, error)
}

// singleCourse is that of a stage with no key.
type singleCourse struct {
	*model.Learner
	publisher publisher
	members   *memberWatch
}

func (c *singleCourse) take(to input, d *decoded, at time.Time) model.Report {
	switch to {
	case toScore:
		return c.Await(d.rows, at)
	case toLabels:
		return c.Label(d.rows, at)
	default:
		return c.Learn(d.rows, at)
	}
}

func (c *singleCourse) serve(_ context.Context, at time.Time) {
	c.Serve(c.publisher.backend.models.userChoice(), at)
}

func (c *singleCourse) forget(f ledger.Forget) (applied ledger.Applied) {
	applied.Learned, applied.Waiting = c.Forget(f.IDs().Has)
	c.publisher.waiting = nil
	return applied
}

func (c *singleCourse) update(ctx context.Context, through streams.Position) ([]string, error) {
	m, err := c.Update(ctx)
	if err == nil {
		if m.Member("") != m {
			c.members.check(c.State().Members, m)
		}
		c.publisher.offer(m, through, c.Due())
	}
	return nil, err
}

func (c *singleCourse) resume(ctx context.Context, from ledger.Checkpoint) error {
	return c.publisher.resume(ctx, c.Model(), from)
}

func (c *singleCourse) untilPublish() time.Duration { return c.publisher.until() }
func (c *singleCourse) unsaved() bool               { return false }

func (c *singleCourse) isPublishable() bool {
	return c.publisher.waiting != nil && c.publisher.held() <= 0
}

func (c *singleCourse) publish(ctx context.Context, _ streams.Position, caughtUp bool) error {
	return c.publisher.publish(ctx, caughtUp)
}

func (c *singleCourse) save(life lifetime, record ledger.Checkpoint, changed bool) (size int, err error) {
	var state []byte
	if changed {
		if state, err = c.Checkpoint(); err != nil {
			return 0, fmt.Errorf("making a checkpoint: %w", err)
		}
	}
	record.Unpublished = c.publisher.waiting != nil
	return len(state), c.publisher.term.Save(life.finish, state, record)
}
