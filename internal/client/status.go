package client

import (
	"context"

	"github.com/hinge/hinge/internal/roster"
)

// Status is the state of a stage.
type Status struct {
	Name    string   `json:"name"`
	Newest  uint64   `json:"newest_version"` // 0 before the first model
	Pinned  uint64   `json:"pinned_version"` // 0 if none is
	Workers []Worker `json:"workers"`        // those that answered, the active trainer first
}

// Worker is one worker's account of itself.
type Worker = roster.Worker

// Status asks the running workers. That none answers is not an error.
func (c *Client) Status(ctx context.Context) (Status, error) {
	status := Status{Name: c.config.Name}
	head, err := c.head(ctx)
	if err != nil {
		return status, err
	}
	status.Newest, status.Pinned = head.Versions()
	status.Workers, err = roster.Ask(ctx, c.conn, c.config.Name, nil)
	return status, err
}
