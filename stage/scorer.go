package stage

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/stage/internal/inbox"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// scorer turns messages on score into messages on predictions.
type scorer struct {
	subjects  configs.Subjects
	inbox     *inbox.Inbox
	decoder   decoder
	predictor *predictor
	encode    encoder
	routed    bool // route.subject is set
	outbox    *outbox.Outbox
	rejecter  *rejecter // its own outbox is for gaps, which another goroutine stores
	guard     *guard.Guard
}

func newScorer(ctx context.Context, config configs.Config, b backend, metrics *metrics) (*scorer, error) {
	s := &scorer{
		subjects: config.ResolvedSubjects(), inbox: inbox.New(b.conn, b.streams, config), predictor: newPredictor(config.Spec, b, metrics),
		outbox: outbox.New(b.conn, b.streams, config.Name, "score"), guard: b.conn.Guard,
		encode: outputEncoder(config.Publish), routed: config.Route.Subject != "",
	}
	s.decoder = newDecoder(config.Spec, s.subjects.Score)
	s.rejecter = newRejecter(config, b.conn, outbox.New(b.conn, b.streams, config.Name, "score"), metrics)
	return s, s.inbox.Check(ctx, s.reportGap)
}

// run overlaps three steps, which keep the order of the messages: while one
// batch is scored, the next is pulled and the last is stored. When the output
// stream is slow or full, each step waits for the next, and no more is pulled.
func (s *scorer) run(life lifetime) error {
	extending, stopExtending := context.WithCancel(life.finish)
	defer stopExtending()
	go s.inbox.Extend(extending)

	group, work := errgroup.WithContext(life.work)
	group.Go(func() error { return s.inbox.Watch(work, s.reportGap) })
	if s.predictor.models.awaitFirst(work) {
		go s.guard.Watch(work, "scoring", s.inbox.OwnProgress)
		go s.guard.Watch(work, "scoring", s.inbox.SharedProgress)
		pulled, done := make(chan *inbox.Batch), make(chan scored)
		group.Go(func() error { s.inbox.Pull(work, pulled); close(pulled); return nil })
		group.Go(func() error { s.scoreAll(work, pulled, done); close(done); return nil })
		group.Go(func() error { return s.storeAll(life.finish, done) })
	}
	err := group.Wait()
	s.inbox.Leave(life.finish, s.reportGap)
	return err
}

// maxUnstored is the output, in bytes, past which a batch is passed on in pieces.
// A compressed message of a kilobyte can have megabytes of predictions.
const maxUnstored = 2 << 20

// scored is outputs to store, and the batch that they complete, if any.
type scored struct {
	outputs   []outbox.Output
	completes *inbox.Batch
}

func (s *scorer) scoreAll(ctx context.Context, pulled <-chan *inbox.Batch, done chan<- scored) {
	for batch := range pulled {
		batch.Begin()
		maxPayload := s.outbox.MaxPayload(s.subjects.Predictions) // once a batch, as it waits for a lock that publishing holds
		next, size := scored{outputs: make([]outbox.Output, 0, len(batch.Messages))}, 0
		for left := batch.Messages; len(left) > 0 && ctx.Err() == nil; {
			outputs := s.scoreSmall(ctx, left, maxPayload)
			if len(outputs) == 0 {
				outputs = s.scoreLarge(ctx, left, maxPayload)
			}
			if ctx.Err() != nil {
				break // a key's model may not have come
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

// atOnce messages are scored side by side, so that no core idles while one is
// decoded. More would multiply the memory that large messages can take.
const atOnce = 2

// scoreLarge scores the first messages, until their outputs are large or ctx ends.
// They share one model, or a message could get an older one than its predecessor.
func (s *scorer) scoreLarge(ctx context.Context, messages []inbox.Message, maxPayload int) []outbox.Output {
	m, outputs := s.predictor.models.current(), make([]outbox.Output, len(messages))
	var taken, size atomic.Int64
	cores.Each(min(atOnce, len(messages)), cores.Count(), func(int) {
		for ctx.Err() == nil && size.Load() < maxUnstored {
			i := int(taken.Add(1)) - 1
			if i >= len(messages) {
				return
			}
			table, err := s.decoder.decode(messages[i].Subject, messages[i].Data)
			a := answer{err: err}
			if err == nil {
				a = s.predictor.predict(ctx, m, table)
			}
			if ctx.Err() != nil {
				return
			}
			outputs[i] = s.output(messages[i].Message, maxPayload, a)
			size.Add(int64(outputs[i].Size()))
		}
	})
	return outputs[:min(int(taken.Load()), len(messages))]
}

// output returns a message's table of predictions in parts that fit maxPayload, or else its reject.
func (s *scorer) output(msg streams.Message, maxPayload int, a answer) outbox.Output {
	var parts [][]byte
	if a.err == nil {
		parts, a.err = s.encode(a.table, maxPayload)
	}
	if a.err != nil {
		return s.rejecter.message(msg, 0, refusalOf(a.err))
	}
	return outbox.Output{Subject: s.subjects.Predictions, Kind: "predictions", Parts: parts, Model: a.version, Source: msg, ToRoute: s.routed}
}

func (s *scorer) reportGap(ctx context.Context, gap streams.Gap) error {
	return s.rejecter.storeNotices(ctx, []ledger.Notice{gapNotice(gap, s.subjects.Score, "a scorer")})
}

func (s *scorer) status() *roster.Scorer {
	status := &roster.Scorer{Rows: s.predictor.rows.Load(), Lag: s.inbox.Lag()}
	if m := s.predictor.models.current(); m != nil {
		status.Model = m.Version()
	}
	return status
}
