package inbox

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/streams"
)

const (
	pullExpiry = 500 * time.Millisecond // the longest that a stop waits for an open pull
	pullGrace  = time.Second            // for the broker's word that a pull has expired
	pullPause  = 100 * time.Millisecond // after a failure, which it is Watch's job to mend and report
	gatherFor  = time.Millisecond       // of a backlog, which would otherwise wake each step for every few messages
)

// puller asks for messages, one request at a time, and takes all the answers on
// one subscription. Fetch in nats.go will not do: a replicated consumer sends
// the status that ends a request at once, but its messages only when a quorum
// has noted them, and by then Fetch has stopped listening.
type puller struct {
	nc       *nats.Conn
	inbox    string
	arrivals chan *nats.Msg
	requests uint64

	// Of the last request.
	source *source
	reply  string
	owed   int         // messages that it may still bring
	behind bool        // the consumer had more after the last that came
	expiry *time.Timer // ends it if the broker does not
}

func (p *puller) open() bool { return p.owed > 0 }

func (p *puller) request(s *source, messages int) {
	p.requests++
	p.source, p.reply, p.owed = s, p.inbox+"."+strconv.FormatUint(p.requests, 10), messages
	body, err := json.Marshal(server.JSApiConsumerGetNextRequest{Batch: messages, MaxBytes: streams.PullBytes(p.nc), Expires: pullExpiry})
	if err == nil {
		err = p.nc.PublishRequest(jetstream.DefaultAPIPrefix+"CONSUMER.MSG.NEXT."+s.info.Stream+"."+s.info.Name, p.reply, body)
	}
	if p.expiry.Reset(pullExpiry + pullGrace); err != nil {
		p.expiry.Reset(pullPause)
	}
}

// note counts an arrival against the open request, and reports whether it is a message rather than a status.
func (p *puller) note(msg *nats.Msg) bool {
	if msg.Reply != "" {
		p.owed--
		return true
	}
	if msg.Subject == p.reply {
		unsent, err := strconv.Atoi(msg.Header.Get(server.JSPullRequestPendingMsgs))
		if p.owed -= unsent; err != nil {
			p.expiry.Reset(pullPause)
		}
	}
	return false
}

// Pull sends batches to out until ctx ends. Check must have succeeded first.
func (in *Inbox) Pull(ctx context.Context, out chan<- *Batch) error {
	p := &puller{nc: in.conn.NATS, inbox: in.conn.NATS.NewInbox(), arrivals: make(chan *nats.Msg, 4*maxBatch), expiry: time.NewTimer(0)}
	subscription, err := p.nc.ChanSubscribe(p.inbox+".*", p.arrivals)
	if err != nil {
		return err
	}
	defer func() { _ = subscription.Unsubscribe() }() // fails only with the connection

	// After a stop the open request is waited out, so that what it brings can be returned rather than left to time out.
	stop, batch := ctx.Done(), new(Batch)
	for stop != nil || p.open() && p.nc.IsConnected() {
		if size := int(in.size.Load()); stop != nil && !p.open() && len(batch.Messages) < size && batch.bytes < batchBytes {
			p.request(in.source.Load(), size)
		}
		offer := out
		if len(batch.Messages) == 0 || stop == nil {
			offer = nil
		}
		select {
		case msg := <-p.arrivals:
			if in.hold(batch, p, msg); p.behind && len(p.arrivals) < p.owed {
				time.Sleep(gatherFor)
			}
			for len(p.arrivals) > 0 {
				in.hold(batch, p, <-p.arrivals)
			}
		case <-p.expiry.C:
			p.owed = 0
		case offer <- batch:
			batch = &Batch{Messages: make([]Message, 0, len(batch.Messages))}
		case <-stop:
			stop = nil
		}
	}
	return nil
}
