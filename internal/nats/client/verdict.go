package client

import (
	"context"
	"errors"
	"time"

	"github.com/hinge/hinge/internal/nats/verdict"
)

// LastGood returns the version that the verdict names. It needs no worker.
func (c *Client) LastGood(ctx context.Context) (uint64, error) {
	status, err := c.Status(ctx)
	if err == nil && status.Verdict.LastGoodVersion == 0 {
		err = errors.New("no incident has a last good version; choose one from `hinge model list`")
	}
	return status.Verdict.LastGoodVersion, err
}

// Acknowledge lets the incidents that are known now leave the verdict: at once if they are over, and else when they are.
// It returns the verdict as it was, and needs no worker.
func (c *Client) Acknowledge(ctx context.Context) (verdict.Verdict, error) {
	status, err := c.Status(ctx)
	if err != nil {
		return verdict.Verdict{}, err
	}
	var noticed time.Time
	for _, incident := range status.Verdict.Incidents {
		if incident.Noticed.After(noticed) {
			noticed = incident.Noticed
		}
	}
	return status.Verdict, c.ledger.Acknowledge(ctx, noticed)
}
