package client

import (
	"context"
	"errors"
	"maps"
	"slices"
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

// Forgotten is the outcome of a forget, summed over its partitions.
type Forgotten struct {
	ledger.Forget
	Heads []ledger.Head // once it was done
}

// Ticket names a forget in each of its partitions.
type Ticket map[*ledger.Ledger]uint64

// RequestForget asks the trainers to forget the rows with those ids, in all input so far. For a key, no ids means all its rows.
// From then on it will be done, whatever becomes of the caller or the workers.
func (c *Client) RequestForget(ctx context.Context, ids []string) (Ticket, error) {
	return c.request(ctx, ledger.Request{IDs: ids})
}

func (c *Client) request(ctx context.Context, r ledger.Request) (Ticket, error) {
	s, err := c.read(ctx)
	if err != nil {
		return nil, err
	}
	inputs, err := c.holder(ctx, c.config.ResolvedSubjects().Train)
	if err != nil {
		return nil, err
	}
	if c.key != "" {
		r.Keys = []string{c.key}
	}
	ticket := Ticket{}
	for _, l := range s.own {
		if ticket[l], err = l.RequestForget(ctx, r, streams.End(inputs)); err != nil {
			return nil, err
		}
	}
	return ticket, nil
}

// AwaitForget waits until a forget is done, for as long as there is a trainer.
func (c *Client) AwaitForget(ctx context.Context, ticket Ticket) (all Forgotten, err error) {
	if c.broker != nil {
		return all, ErrNoTrainer
	}
	for _, l := range slices.SortedFunc(maps.Keys(ticket), func(a, b *ledger.Ledger) int { return a.Partition() - b.Partition() }) {
		f, err := c.awaitOne(ctx, l, ticket[l])
		if err != nil {
			return all, err
		}
		head, err := l.Head(ctx)
		if err != nil {
			return all, err
		}
		if all.Heads = append(all.Heads, head); len(all.Heads) == 1 {
			all.Forget = f
		} else {
			all.Add(f)
		}
	}
	return all, nil
}

func (c *Client) awaitOne(ctx context.Context, l *ledger.Ledger, number uint64) (f ledger.Forget, err error) {
	for answered := time.Now(); ctx.Err() == nil; conn.Sleep(ctx, forgetPoll) {
		f, err = l.FindForget(ctx, number)
		switch silence := time.Since(answered); {
		case err != nil || f.Erased != nil:
			return f, err
		case f.Number == 0:
			return f, errors.New("the broker has lost the request; run this again")
		case silence > askTrainerEvery:
			if trainer, _ := c.Trainer(ctx); trainer != nil {
				answered = time.Now()
			} else if silence > askTrainerEvery+c.config.Failover.Lease+takeOver {
				return f, ErrNoTrainer
			}
		}
	}
	return f, ctx.Err()
}
