package inbox

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/streams"
)

const (
	pullExpiry = 500 * time.Millisecond // the longest that a stop waits for an open pull
	pullPause  = 100 * time.Millisecond // after a failure, which it is Watch's job to mend
	gatherFor  = time.Millisecond       // of a backlog, which would otherwise wake each step for every few messages
)

// pulling is the state of Pull.
type pulling struct {
	*streams.Puller
	inbox *Inbox
	task  *guard.Task

	source *source          // of the last request
	behind bool             // the consumer had more after the last message that came
	pause  <-chan time.Time // nil unless a request has just failed
	batch  *Batch
}

// Pull sends batches to out until ctx ends. Check must have succeeded first.
func (in *Inbox) Pull(ctx context.Context, out chan<- *Batch) {
	p := pulling{Puller: streams.NewPuller(in.conn), inbox: in, task: in.conn.Guard.Task("pulling messages to score"), batch: new(Batch)}
	defer p.Close()
	defer p.task.End()

	// After a stop the open request is waited out, so that what it brings can be returned rather than left to time out.
	for stop := ctx.Done(); stop != nil || p.Owed() > 0 && in.conn.NATS.IsConnected(); {
		offer := out
		if len(p.batch.Messages) == 0 || stop == nil {
			offer = nil
		}
		if stop != nil {
			p.askForMore()
		}
		select {
		case arrival := <-p.Arrivals:
			p.take(arrival)
			if p.behind && len(p.Arrivals) < p.Owed() {
				time.Sleep(gatherFor)
			}
			for len(p.Arrivals) > 0 {
				p.take(<-p.Arrivals)
			}
		case <-p.Overdue():
			p.fail(conn.ErrNoAnswer)
		case <-p.pause:
			p.pause = nil
		case offer <- p.batch:
			p.batch = &Batch{Messages: make([]Message, 0, len(p.batch.Messages))}
		case <-stop:
			stop = nil
		}
	}
}

func (p *pulling) askForMore() {
	size := int(p.inbox.size.Load())
	if p.Owed() > 0 || p.pause != nil || len(p.batch.Messages) >= size || p.batch.bytes >= batchBytes {
		return
	}
	p.source = p.inbox.source.Load()
	if err := p.Request(p.source.info, size, pullExpiry); err != nil {
		p.fail(err)
	}
}

func (p *pulling) take(arrival *nats.Msg) {
	meta, err := p.Take(arrival)
	if err != nil {
		p.fail(err)
		return
	}
	p.task.Report(nil)
	if meta == nil {
		return
	}
	m := Message{Message: streams.Delivered(arrival, meta), msg: arrival, consumer: meta.Consumer}
	if p.source.isFirstDelivery(meta) {
		m.Fresh = p.source.checked
	}
	p.behind = meta.NumPending > 0
	p.inbox.hold(p.batch, m)
}

func (p *pulling) fail(err error) {
	p.Abandon()
	p.pause = time.After(pullPause)
	p.inbox.conn.Report(p.task, err)
}
