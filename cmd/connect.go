package cmd

import (
	"context"
	"errors"
	"time"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/nats/conn"
)

// startUp is how long a command waits for a worker that may have only just been
// started, as in `hinge run & hinge send`.
var startUp = 3 * time.Second

// withClient runs work on a connection to the stage, made by client.Dial or client.Open.
func (a *app) withClient(ctx context.Context, connect func(configs.Config) (*client.Client, error), work func(*client.Client) error) error {
	var stage *client.Client
	if err := outwait(ctx, conn.ErrUnreachable, func() (err error) {
		stage, err = connect(a.config)
		return err
	}); err != nil {
		return err
	}
	defer stage.Close()
	return work(stage)
}

// outwait tries again, for as long as a start-up takes, while try fails with absent.
func outwait(ctx context.Context, absent error, try func() error) error {
	waiting := startProgress("waiting for a worker")
	defer waiting.end()
	for began := time.Now(); ; {
		if err := try(); !errors.Is(err, absent) || time.Since(began) > startUp {
			return err
		}
		if !conn.Sleep(ctx, 50*time.Millisecond) {
			return ctx.Err()
		}
	}
}
