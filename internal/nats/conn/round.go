package conn

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// errUnanswered is the outcome of a message until the broker gives another.
var errUnanswered = jetstream.ErrAsyncPublishTimeout

// Round is publishes to streams that wait for their acks together. It stands
// in for PublishMsgAsync, whose timer, channels and JSON for each message take
// longer than scoring a row does. It is for one goroutine, and must end in Wait.
type Round struct {
	conn   *Conn
	prefix string        // of its reply subjects, which end in a message's place
	wake   chan struct{} // there may be nothing more to wait for

	// These are under the lock of conn.rounds.
	outcomes   []error
	unanswered int
}

// rounds hands the broker's answers to the open Rounds of a connection. No
// reply subject is used twice, so a late answer cannot confirm another message.
type rounds struct {
	mu     sync.Mutex
	inbox  string // empty until it is subscribed to
	opened uint64
	open   []*Round
}

// NewRound opens a Round.
func (c *Conn) NewRound() (*Round, error) {
	all := &c.rounds
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.inbox == "" {
		inbox := c.NATS.NewInbox() + "."
		if _, err := c.NATS.Subscribe(inbox+"*", all.note); err != nil {
			return nil, err
		}
		all.inbox = inbox
	}
	all.opened++
	r := &Round{conn: c, prefix: all.inbox + strconv.FormatUint(all.opened, 36) + "-", wake: make(chan struct{}, 1)}
	all.open = append(all.open, r)
	return r, nil
}

// Publish sends a message, which the caller may then reuse. Its outcome has the next place in what Wait returns.
func (r *Round) Publish(msg *nats.Msg) error {
	mu := &r.conn.rounds.mu
	mu.Lock()
	place := len(r.outcomes)
	r.outcomes, r.unanswered = append(r.outcomes, errUnanswered), r.unanswered+1
	mu.Unlock()

	var digits [20]byte
	msg.Reply = r.prefix + string(strconv.AppendInt(digits[:0], int64(place), 10))
	err := r.conn.NATS.PublishMsg(msg)
	if err != nil {
		mu.Lock()
		defer mu.Unlock()
		r.settle(place, err)
	}
	return err
}

// Wait returns the outcome of each message, which is nil only if a stream has confirmed it.
func (r *Round) Wait(ctx context.Context) []error {
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	all := &r.conn.rounds
	all.mu.Lock()
	defer all.mu.Unlock()
	for r.unanswered > 0 && ctx.Err() == nil {
		all.mu.Unlock()
		select {
		case <-r.wake:
		case <-ctx.Done():
		}
		all.mu.Lock()
	}
	all.open = slices.DeleteFunc(all.open, func(other *Round) bool { return other == r })
	return r.outcomes
}

// settle keeps the first outcome that a message is given.
func (r *Round) settle(place int, outcome error) {
	if place < 0 || place >= len(r.outcomes) || r.outcomes[place] != errUnanswered { //nolint:errorlint // a mark, never wrapped
		return
	}
	r.outcomes[place] = outcome
	if r.unanswered--; r.unanswered == 0 && len(r.wake) == 0 {
		r.wake <- struct{}{}
	}
}

func (all *rounds) note(answer *nats.Msg) {
	outcome := outcomeOf(answer)
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, r := range all.open {
		if digits, ours := strings.CutPrefix(answer.Subject, r.prefix); ours {
			if place, err := strconv.Atoi(digits); err == nil {
				r.settle(place, outcome)
			}
		}
	}
}

// abandon spares the open Rounds a wait for answers that were lost with the link.
func (all *rounds) abandon() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, r := range all.open {
		for place := range r.outcomes {
			r.settle(place, nats.ErrDisconnected)
		}
	}
}

func outcomeOf(answer *nats.Msg) error {
	// The server writes a confirmation from this template.
	if bytes.HasPrefix(answer.Data, []byte(`{"stream":"`)) && bytes.Contains(answer.Data, []byte(`","seq":`)) && !bytes.Contains(answer.Data, []byte(`"error"`)) {
		return nil
	}
	if len(answer.Data) == 0 && answer.Header.Get("Status") == "503" {
		return jetstream.ErrNoStreamResponse
	}
	var ack struct {
		Stream string              `json:"stream"`
		Error  *jetstream.APIError `json:"error"`
	}
	switch err := json.Unmarshal(answer.Data, &ack); {
	case err == nil && ack.Error != nil:
		return ack.Error
	case err != nil || ack.Stream == "":
		return jetstream.ErrInvalidJSAck
	}
	return nil
}
