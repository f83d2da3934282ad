package stage

import (
	"context"
	"slices"
	"time"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
)

// forgetQueue holds the forgets that a trainer's learner has yet to meet, and says when the input has come to them.
type forgetQueue struct {
	backend partition

	pending []ledger.Forget
	due     int    // how many of them the input has come to
	known   uint64 // the number of the last that was queued
	applied uint64 // and of the last that the learner has met

	lastModel  uint64 // no version up to this may be published or reported again
	unfinished bool   // one has been applied, and the broker may still hold its rows
}

// newForgetQueue carries on from a checkpoint that has met the forgets up to a number.
func newForgetQueue(ctx context.Context, b partition, head ledger.Head, applied uint64) (*forgetQueue, error) {
	q := &forgetQueue{backend: b, known: head.LastForget, applied: applied}
	if q.known == 0 {
		return q, nil
	}
	all, err := b.ledger.ListForgets(ctx)
	for _, f := range all {
		if f.Number > applied && f.Number <= q.known {
			q.add(f, head)
		}
		if f.Applied != nil {
			q.lastModel, q.unfinished = f.Applied.LastModel, q.unfinished || f.Erased == nil
		}
	}
	return q, err
}

func (q *forgetQueue) add(f ledger.Forget, head ledger.Head) {
	// A predecessor may have published past it before it heard, and models must not go back.
	if last := head.Trained; f.Applied == nil && last != nil && q.reaches(last.Position, f) {
		f.Position = last.Position
	}
	q.pending = append(q.pending, f)
}

// refresh queues those that have been asked for since.
func (q *forgetQueue) refresh(ctx context.Context) error {
	head, _ := q.backend.head.watch()
	if head.LastForget < q.known {
		return ledger.ErrFenced // the broker has lost records, and will give their numbers again
	}
	for ; q.known < head.LastForget; q.known++ {
		f, err := q.backend.ledger.FindForget(ctx, q.known+1)
		if err != nil {
			return err
		}
		if f.Number > 0 {
			q.add(f, head)
		}
	}
	return nil
}

// dueBefore reports whether any must be applied before a message is learned.
func (q *forgetQueue) dueBefore(msg streams.Position) bool {
	for q.due < len(q.pending) && follows(msg, q.pending[q.due], q.backend.conn.ClockSkew()) {
		q.due++
	}
	return q.due > 0
}

// readUpTo takes note of the trainer's position. If the stream is quiet, there is no more input to wait for.
func (q *forgetQueue) readUpTo(at streams.Position, quiet bool) {
	for q.due < len(q.pending) && (quiet || q.reaches(at, q.pending[q.due])) {
		q.due++
	}
}

// follows reports whether a message came after a forget. The time tells if the stream has used its sequences again.
func follows(msg streams.Position, f ledger.Forget, skew time.Duration) bool {
	f.Position.Time += int64(skew)
	return msg.After(f.Position)
}

func (q *forgetQueue) reaches(at streams.Position, f ledger.Forget) bool {
	return at.Stream == f.Position.Stream && at.Seq >= f.Position.Seq && at.Time >= f.Position.Time
}

// takeDue returns those that are due, which the caller must apply.
func (q *forgetQueue) takeDue() (due []ledger.Forget) {
	due, q.pending, q.due = q.pending[:q.due], q.pending[q.due:], 0
	if len(due) > 0 {
		q.applied, q.unfinished = due[len(due)-1].Number, true
	}
	return due
}

// replaying reports whether the learner may hold rows that an earlier trainer has forgotten. Nothing of it may then be stored.
func (q *forgetQueue) replaying() bool {
	return slices.ContainsFunc(q.pending, func(f ledger.Forget) bool { return f.Applied != nil })
}
