// Package inbox gives a scorer its share of the score subject, through the
// durable consumer that all scorers share. It takes little more than the scorer
// is about to use, keeps what it has taken from being redelivered, and brings
// the consumer back where it was if it is deleted or its stream is cut short.
package inbox

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/streams"
)

const (
	batchBytes = 1 << 20                // past which no more is pulled for a batch
	batchWork  = 100 * time.Millisecond // what a batch should take to score and store
)

// Inbox is one scorer's end of the shared consumer.
type Inbox struct {
	conn    *conn.Conn
	streams *streams.Set
	names   streams.Names
	subject string
	ackWait time.Duration

	source atomic.Pointer[source] // as Check last saw it
	size   atomic.Int64           // messages to a batch
	acked  atomic.Uint64          // batches

	// These are Check's.
	noted   progress                // as this scorer last saw it
	checked streams.Life            // in which noted was found to hold
	resumed *jetstream.ConsumerInfo // as first seen in that life

	mu   sync.Mutex
	held map[*Batch]bool
	run  ackedRun
}

// ackedRun is the latest unbroken run of sequences that this scorer has acked.
type ackedRun struct {
	consumer    string
	first, last uint64
}

// New returns an Inbox that has not yet spoken to the broker.
func New(nc *conn.Conn, set *streams.Set, config configs.Config) *Inbox {
	in := &Inbox{
		conn: nc, streams: set, names: streams.Names(config.Name),
		subject: config.ResolvedSubjects().Score, ackWait: config.Failover.AckWait, held: map[*Batch]bool{},
	}
	in.size.Store(1)
	return in
}

// Message is a message to score.
type Message struct {
	streams.Message
	// Fresh is a time on our clock at which no scorer had been given this
	// message. It is zero for a redelivery.
	Fresh time.Time

	msg      *nats.Msg
	consumer string
}

// Batch is messages that arrived together. It must end in Ack, or be left for Leave.
type Batch struct {
	Messages []Message
	bytes    int
	taken    time.Time
}

func (in *Inbox) hold(batch *Batch, m Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	batch.Messages, batch.bytes = append(batch.Messages, m), batch.bytes+len(m.Data)
	in.held[batch] = true
}

// Begin marks the start of work on a batch, whose length sizes later ones.
func (b *Batch) Begin() { b.taken = time.Now() }

// Ack ends a batch whose outputs are all stored.
func (in *Inbox) Ack(batch *Batch) {
	each := time.Since(batch.taken)/time.Duration(len(batch.Messages)) + 1
	in.size.Store(max(1, min(int64(batchWork/each), 2*in.size.Load(), streams.MaxPull)))
	for _, m := range batch.Messages {
		_ = m.msg.Ack() // if it is lost, the redelivery stores nothing new
	}
	in.acked.Add(1)
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.held, batch)
	for _, m := range batch.Messages {
		if in.run.consumer != m.consumer || in.run.last+1 != m.Position.Seq {
			in.run = ackedRun{consumer: m.consumer, first: m.Position.Seq}
		}
		in.run.last = m.Position.Seq
	}
}

// Extend tells the broker that held messages are still in hand, until ctx ends.
func (in *Inbox) Extend(ctx context.Context) {
	for conn.Sleep(ctx, in.ackWait/4) {
		in.eachHeld((*nats.Msg).InProgress)
	}
}

// Leave hands every held message straight to another scorer, and notes the
// progress a last time. Watch must have returned.
func (in *Inbox) Leave(ctx context.Context, report Reporter) {
	in.eachHeld((*nats.Msg).Nak)
	if in.conn.NATS.IsConnected() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = in.Check(ctx, report) // the next scorer's will do as well
	}
}

func (in *Inbox) eachHeld(reply func(*nats.Msg, ...nats.AckOpt) error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for batch := range in.held {
		for _, m := range batch.Messages {
			_ = reply(m.msg) // if it is lost, the message times out and is redelivered
		}
	}
}
