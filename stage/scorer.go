package stage

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/inbox"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// scorer turns messages on score into messages on predictions.
type scorer struct {
	*worker
	inbox  *inbox.Inbox
	outbox *outbox.Outbox
	gaps   *outbox.Outbox // for the goroutine that watches the intake
	rows   atomic.Uint64
}

func newScorer(w *worker) *scorer {
	return &scorer{
		worker: w, inbox: inbox.New(w.conn, w.streams, w.config),
		outbox: outbox.New(w.conn, w.streams, w.config.Name, "score"),
		gaps:   outbox.New(w.conn, w.streams, w.config.Name, "score"),
	}
}

// maxUnstored is the output, in bytes, past which a batch is passed on in pieces.
// A compressed message of a kilobyte can have megabytes of predictions.
const maxUnstored = 2 << 20

// scored is outputs to store, and the batch that they complete, if any.
type scored struct {
	outputs   []outbox.Output
	completes *inbox.Batch
}

// run overlaps three steps, which keep the order of the messages: while one
// batch is scored, the next is pulled and the last is stored. When the output
// stream is slow or full, each step waits for the next, and intake stops.
func (s *scorer) run(life lifetime) error {
	extending, stopExtending := context.WithCancel(life.finish)
	defer stopExtending()
	go s.inbox.Extend(extending)

	group, work := errgroup.WithContext(life.work)
	group.Go(func() error { return s.inbox.Watch(work, s.reportGap) })
	if s.models.awaitFirst(work) {
		pulled, done := make(chan *inbox.Batch), make(chan scored)
		group.Go(func() error { defer close(pulled); return s.inbox.Pull(work, pulled) })
		group.Go(func() error { s.scoreAll(work, pulled, done); close(done); return nil })
		group.Go(func() error { return s.storeAll(life.finish, done) })
	}
	err := group.Wait()
	s.inbox.Leave(life.finish, s.reportGap)
	return err
}

func (s *scorer) scoreAll(ctx context.Context, pulled <-chan *inbox.Batch, done chan<- scored) {
	for batch := range pulled {
		batch.Begin()
		room := s.outbox.Room(s.subjects.Predictions) // once a batch, as it waits for a lock that publishing holds
		next, size := scored{outputs: make([]outbox.Output, 0, len(batch.Messages))}, 0
		for left := batch.Messages; len(left) > 0 && ctx.Err() == nil; {
			outputs := s.scoreSmall(left, room)
			if len(outputs) == 0 {
				outputs = s.scoreSome(ctx, left, room)
			}
			for i := range outputs {
				outputs[i].Fresh = left[i].Fresh
				size += outputs[i].Size()
			}
			next.outputs, left = append(next.outputs, outputs...), left[len(outputs):]
			if len(left) == 0 {
				next.completes = batch
			} else if size < maxUnstored {
				continue
			}
			select {
			case done <- next:
				next, size = scored{}, 0
			case <-ctx.Done():
			}
		}
	}
}

// atOnce messages are scored side by side, so that no core idles while one is
// decoded. More would multiply the memory that large messages can take.
const atOnce = 2

// scoreSome scores the first messages, until their outputs are large or ctx ends.
// They share one model, or a message could get an older one than its predecessor.
func (s *scorer) scoreSome(ctx context.Context, messages []inbox.Message, room int) []outbox.Output {
	m, outputs := s.models.serving.Load(), make([]outbox.Output, len(messages))
	var taken, size atomic.Int64
	cores.Each(min(atOnce, len(messages)), cores.Count(), func(int) {
		for ctx.Err() == nil && size.Load() < maxUnstored {
			i := int(taken.Add(1)) - 1
			if i >= len(messages) {
				return
			}
			table, err := s.predict(m, messages[i].Data)
			outputs[i] = s.output(m, messages[i].Message, room, table, err)
			size.Add(int64(outputs[i].Size()))
		}
	})
	return outputs[:min(int(taken.Load()), len(messages))]
}

// storeAll acks a message only when every part of its output is confirmed.
func (s *scorer) storeAll(ctx context.Context, done <-chan scored) error {
	for next := range done {
		if err := s.outbox.Store(ctx, next.outputs...); err != nil {
			return err
		}
		if next.completes != nil {
			s.inbox.Ack(next.completes)
		}
	}
	return nil
}

// output returns a message's table of predictions in parts that fit room, or else the reject for err.
func (s *scorer) output(m *model.Model, msg streams.Message, room int, table *arrowio.Table, err error) outbox.Output {
	var parts [][]byte
	if err == nil {
		parts, err = table.Encode(room)
	}
	if err != nil {
		return s.rejectMessage(s.outbox, msg, 0, refusalOf(err))
	}
	return outbox.Output{Subject: s.subjects.Predictions, Kind: "predictions", Parts: parts, Model: m.Version(), Source: msg}
}

// predict is all that a score message and a predict request have in common.
func (s *scorer) predict(m *model.Model, payload []byte) (*arrowio.Table, error) {
	in, err := arrowio.Decode(payload, s.config.Limits)
	if err != nil {
		return nil, err
	}
	return arrowio.Predictions(in, s.classify(m, in.Rows()), s.config.Columns, 0)
}

func (s *scorer) classify(m *model.Model, rows model.Rows) model.Predictions {
	predictions := m.Predict(rows)
	s.rows.Add(uint64(rows.Len))
	s.metrics.countPredictions(predictions)
	return predictions
}

func (s *scorer) reportGap(ctx context.Context, gap streams.Gap) error {
	return s.gaps.Store(ctx, s.rejectNotice(s.gaps, gapNotice(gap, s.subjects.Score, "a scorer")))
}
