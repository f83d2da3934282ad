package conn

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

var errAway = errors.New("not connected to the broker; check that it runs, and nats.url")

// ErrNoAnswer means that a request for messages brought neither them nor its end.
var ErrNoAnswer = errors.New("the broker does not answer requests for messages")

// Refusal returns the code and the words with which JetStream refused a call, or 0.
func Refusal(err error) (server.ErrorIdentifier, string) {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return server.ErrorIdentifier(api.ErrorCode), api.Description
	}
	return 0, ""
}

// WithRemedy returns the real cause of a failure, and what to do if it lasts.
func (c *Conn) WithRemedy(err error) error {
	if c.NATS.IsReconnecting() {
		return errAway // nats.go blames a full buffer
	}
	remedy := "if this lasts, see the broker's log"
	switch code, words := Refusal(err); {
	case strings.Contains(words, "no space left"):
		remedy = "the broker's disk is full: free some space, and restart the broker unless it is the embedded one"
	case code == server.JSMaximumConsumersLimitErr:
		remedy = "raise max_consumers of the account or the stream, or remove a consumer"
	case code == server.JSAccountResourcesExceededErr, code == server.JSStorageResourcesExceededErr, code == server.JSInsufficientResourcesErr:
		remedy = "give JetStream more storage, or lower streams.inputs, outputs and reports, and models.max_bytes"
	case code == server.JSStreamStoreFailedF:
		remedy = "raise that stream's limits, or let it discard old messages"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, errUnanswered), errors.Is(err, ErrNoAnswer), errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrNoStreamResponse):
		if denied := c.Denied(); denied != nil {
			return denied
		}
		remedy = "if this lasts, see the broker's log: JetStream may have lost its leader, or stopped on a full disk"
	}
	return fmt.Errorf("%w; %s", err, remedy)
}

type denial struct {
	err error
	at  time.Time
}

// Denied returns the broker's complaint if it has just refused us a subject.
// The call that used the subject only sees a timeout.
func (c *Conn) Denied() error {
	if d := c.denial.Load(); d != nil && time.Since(d.at) < 2*confirmTimeout {
		return fmt.Errorf("%w; allow that subject to this NATS user", d.err)
	}
	return nil
}
