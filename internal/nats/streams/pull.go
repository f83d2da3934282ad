package streams

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/nats/conn"
)

const (
	// MaxPull is the most messages that one request asks for.
	MaxPull = 512
	// pullGrace is how long the broker may take to say that a request has expired.
	pullGrace = time.Second
)

// Puller asks a consumer for messages, one request at a time, and takes all the
// answers on one subscription. It is for one goroutine, and must be closed.
//
// Fetch in nats.go will not do. A replicated consumer sends the status that ends
// a request at once, but its messages only when a quorum has noted them, and by
// then Fetch has stopped listening. It also takes a user's empty message with a
// Status header for the server's.
type Puller struct {
	// Arrivals has messages and statuses, each of which goes to Take.
	Arrivals chan *nats.Msg

	conn         *conn.Conn
	inbox        string
	subscription *nats.Subscription
	requests     uint64

	// Of the last request.
	consumer    string
	reply       string
	asked, owed int
	overdue     *time.Timer
	tooLarge    bool // its first message was over its limit of bytes
}

// NewPuller returns a Puller that has not yet spoken to the broker.
func NewPuller(nc *conn.Conn) *Puller {
	p := &Puller{Arrivals: make(chan *nats.Msg, 4*MaxPull), conn: nc, inbox: nc.NATS.NewInbox(), overdue: time.NewTimer(time.Hour)}
	p.overdue.Stop()
	return p
}

// Close stops listening.
func (p *Puller) Close() {
	if p.subscription != nil {
		_ = p.subscription.Unsubscribe() // fails only with the connection
	}
}

// Owed is how many messages the open request may still bring. It is 0 if none is open.
func (p *Puller) Owed() int { return max(p.owed, 0) }

// Overdue fires when the open request should have ended. Then call Abandon.
func (p *Puller) Overdue() <-chan time.Time { return p.overdue.C }

// Abandon forgets the open request.
func (p *Puller) Abandon() {
	p.owed = 0
	p.overdue.Stop()
}

// Request asks for so many messages, or as many as the consumer's limits allow.
func (p *Puller) Request(consumer *jetstream.ConsumerInfo, messages int, expiry time.Duration) (err error) {
	if p.subscription == nil {
		if p.subscription, err = p.conn.NATS.ChanSubscribe(p.inbox+".*", p.Arrivals); err != nil {
			return err
		}
	}
	limits := &consumer.Config
	request := server.JSApiConsumerGetNextRequest{
		Batch:    within(messages, limits.MaxRequestBatch),
		MaxBytes: within(int(max(p.conn.NATS.MaxPayload(), 1<<20))+64<<10, limits.MaxRequestMaxBytes), // a little over the largest message
		Expires:  within(expiry, limits.MaxRequestExpires),
	}
	if p.tooLarge { // it was stored under a higher max_payload, and the same request would be refused for ever
		request.Batch, request.MaxBytes, p.tooLarge = 1, 0, false
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	p.requests++
	p.consumer, p.reply = consumer.Name, p.inbox+"."+strconv.FormatUint(p.requests, 10)
	if err := p.conn.NATS.PublishRequest(p.conn.API("CONSUMER.MSG.NEXT."+consumer.Stream+"."+consumer.Name), p.reply, body); err != nil {
		return err
	}
	p.asked, p.owed = request.Batch, request.Batch
	p.overdue.Reset(expiry + pullGrace)
	return nil
}

// within lowers a value to a limit, of which 0 is none.
func within[T int | time.Duration](value, limit T) T {
	if limit > 0 {
		return min(value, limit)
	}
	return value
}

// Take counts an arrival against the open request. It returns the metadata of a
// message from the consumer last asked, an error if the broker refused the
// request, and otherwise neither.
func (p *Puller) Take(arrival *nats.Msg) (meta *nats.MsgMetadata, err error) {
	if arrival.Reply == "" { // only the server's own statuses have none
		err = p.takeStatus(arrival)
	} else if m, err := arrival.Metadata(); err == nil && m.Consumer == p.consumer {
		meta = m
		p.owed--
	}
	if p.owed <= 0 || err != nil {
		p.Abandon()
	}
	return meta, err
}

func (p *Puller) takeStatus(status *nats.Msg) error {
	if status.Subject != p.reply {
		return nil
	}
	words := status.Header.Get("Description")
	unsent, err := strconv.Atoi(status.Header.Get(server.JSPullRequestPendingMsgs))
	switch {
	case err == nil:
		p.owed -= unsent
		p.tooLarge = unsent == p.asked && strings.Contains(words, "MaxBytes")
		return nil
	case words == "":
		return nats.ErrNoResponders
	}
	return fmt.Errorf("the broker refuses a request for messages: %s", words)
}
