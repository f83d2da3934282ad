package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/streams"
)

// Reset makes the trainers forget their windows, their columns and all input so far.
// The last model goes on scoring until there is a new one.
func (c *Client) Reset(ctx context.Context) error {
	s, err := c.read(ctx)
	if err != nil {
		return err
	}
	inputs, err := c.holder(ctx, c.config.ResolvedSubjects().Train)
	for _, l := range s.ledgers {
		if err == nil {
			err = l.Reset(ctx, inputs)
		}
	}
	return err
}

// RequestReset asks the trainer of the client's key to start that afresh. It is awaited as a forget is.
func (c *Client) RequestReset(ctx context.Context) (Ticket, error) {
	return c.request(ctx, ledger.Request{Reset: true})
}

// Repartition drops all models and checkpoints, and gives the stage the config's key and partitions.
// It returns the input up to which nothing is learned again, because of a reset or a forget.
func (c *Client) Repartition(ctx context.Context) (streams.Position, error) {
	if err := c.findStage(ctx); err != nil {
		return streams.Position{}, err
	}
	layout := ledger.LayoutOf(c.config)
	stored, err := ledger.StoredLayout(ctx, c.conn, c.config.Name, layout)
	if err != nil {
		return streams.Position{}, err
	}
	workers, err := roster.Ask(ctx, c.conn, c.config.Name, nil)
	switch {
	case err != nil:
		return streams.Position{}, err
	case len(workers) > 0:
		return streams.Position{}, fmt.Errorf("worker %s is running; stop all of the stage's workers first", workers[0].ID)
	case stored == layout && !layout.Keyed():
		return streams.Position{}, errors.New("neither the stage nor this config has a columns.key; give the new config with -c")
	}
	return ledger.Open(c.conn, c.config.Name, layout).Repartition(ctx)
}
