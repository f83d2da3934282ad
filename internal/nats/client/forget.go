package client

import (
	"context"
	"errors"
	"time"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
)

const (
	forgetPoll = 50 * time.Millisecond
	// askTrainerEvery is how often a forget that takes long checks that there is still a trainer.
	askTrainerEvery = 2 * time.Second
	// takeOver is how long a standby may take to train, once the lease has run out.
	takeOver = 4 * time.Second
)

// ErrNoTrainer means that a forget is stored, but that no worker is there to carry it out.
var ErrNoTrainer = errors.New("no trainer is running, so the forget is not done yet; it is stored, and the next trainer to start carries it out and logs the outcome")

// Forgotten is the outcome of a forget.
type Forgotten struct {
	ledger.Forget
	Head ledger.Head // once it was done
}

// RequestForget asks the trainer to forget the rows with those ids, in all input so far.
// From then on it will be done, whatever becomes of the caller or the workers. It returns the number for AwaitForget.
func (c *Client) RequestForget(ctx context.Context, ids []string) (uint64, error) {
	if _, err := c.head(ctx); err != nil {
		return 0, err
	}
	inputs, err := c.holder(ctx, c.config.ResolvedSubjects().Train)
	if err != nil {
		return 0, err
	}
	return c.ledger.RequestForget(ctx, ids, streams.End(inputs))
}

// AwaitForget waits until a forget is done, for as long as there is a trainer.
func (c *Client) AwaitForget(ctx context.Context, number uint64) (Forgotten, error) {
	if c.broker != nil {
		return Forgotten{}, ErrNoTrainer
	}
	for answered := time.Now(); conn.Sleep(ctx, forgetPoll); {
		f, err := c.ledger.FindForget(ctx, number)
		switch silence := time.Since(answered); {
		case err != nil:
			return Forgotten{}, err
		case f.Number == 0:
			return Forgotten{}, errors.New("the broker has lost the request; run this again")
		case f.Erased != nil:
			head, err := c.ledger.Head(ctx)
			return Forgotten{f, head}, err
		case silence > askTrainerEvery:
			if trainer, _ := c.Trainer(ctx); trainer != nil {
				answered = time.Now()
			} else if silence > askTrainerEvery+c.config.Failover.Lease+takeOver {
				return Forgotten{}, ErrNoTrainer
			}
		}
	}
	return Forgotten{}, ctx.Err()
}
