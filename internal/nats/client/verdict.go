package client

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hinge/hinge/internal/nats/verdict"
)

// PinLastGood pins the version that the verdict names, in each partition that has one, and returns those. It needs no worker.
func (c *Client) PinLastGood(ctx context.Context) (pinned []uint64, err error) {
	status, err := c.Status(ctx)
	if err != nil {
		return nil, err
	}
	s, err := c.read(ctx)
	if err != nil {
		return nil, err
	}
	for _, version := range status.Verdict.LastGood {
		if l, _ := s.of(version); slices.Contains(s.own, l) {
			if err := c.pin(ctx, l, version); err != nil {
				return nil, err
			}
			pinned = append(pinned, version)
		}
	}
	if pinned == nil {
		return nil, errors.New("no incident has a last good version; choose one from `hinge model list`")
	}
	return pinned, nil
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
	s, err := c.read(ctx)
	for _, l := range s.ledgers {
		if err == nil {
			err = l.Acknowledge(ctx, noticed)
		}
	}
	return status.Verdict, err
}
