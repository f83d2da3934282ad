// Package client talks to a stage through its broker, as the commands do.
// A call outwaits a short outage, then fails.
package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/broker"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
)

const (
	patience = 30 * time.Second
	startUp  = time.Second // for a worker that has only just been started to make its streams
)

// Client is a connection to one stage. It is safe for concurrent use.
type Client struct {
	config configs.Config
	conn   *conn.Conn
	ledger *ledger.Ledger
	broker *broker.Broker // if Open started one
}

// Dial connects to the broker at nats.url, or else to a worker's embedded one.
func Dial(config configs.Config) (*Client, error) {
	c, err := connect(config, nil)
	if errors.Is(err, conn.ErrUnreachable) && config.NATS.URL == "" {
		err = fmt.Errorf("%w; start a worker with `hinge run`, or set nats.url", err)
	}
	return c, err
}

// Open is Dial, but if the embedded broker is not running it opens that one's
// store itself. So a stage that refuses to start can still be reset.
func Open(config configs.Config) (*Client, error) {
	c, err := Dial(config)
	if !errors.Is(err, conn.ErrUnreachable) || config.NATS.URL != "" {
		return c, err
	}
	if _, absent := os.Stat(filepath.Join(config.NATS.Store, "jetstream")); absent != nil {
		return nil, err
	}
	b, err := broker.Open(config.NATS)
	if err != nil {
		return nil, err
	}
	if c, err = connect(config, b); err != nil {
		b.Close()
	}
	return c, err
}

func connect(config configs.Config, b *broker.Broker) (*Client, error) {
	options := conn.Options{Patience: patience}
	if b != nil {
		options.Embedded = b
	}
	nc, err := conn.Connect(config, options)
	if err != nil {
		return nil, err
	}
	return &Client{config, nc, ledger.New(nc, config.Name), b}, nil
}

// Close disconnects.
func (c *Client) Close() {
	c.conn.Close()
	if c.broker != nil {
		c.broker.Close()
	}
}

// holder returns the stream that holds a subject. If none does, no worker has
// run yet, and it sets up the streams as one would.
func (c *Client) holder(ctx context.Context, subject string) (stream *jetstream.StreamInfo, err error) {
	find := func() error {
		found, err := streams.Overlapping(ctx, c.conn, subject)
		if len(found) > 0 {
			stream = found[0]
		}
		return streams.Explain(err, c.conn, c.config.NATS)
	}
	if err := c.conn.Retry(ctx, "finding the stream of "+subject, find); stream != nil || err != nil {
		return stream, err
	}
	if err := c.setUp(ctx); err != nil {
		return nil, err
	}
	if err := c.conn.Retry(ctx, "finding the stream of "+subject, find); stream != nil || err != nil {
		return stream, err
	}
	return nil, fmt.Errorf("no stream holds %s; add it to the stream of the other inputs", subject)
}

func (c *Client) setUp(ctx context.Context) error {
	_, err := streams.Open(ctx, c.conn, c.config, false)
	return err
}

// head returns the ledger's head, or says that there is no such stage.
func (c *Client) head(ctx context.Context) (ledger.Head, error) {
	if err := c.findStage(ctx); err != nil {
		return ledger.Head{}, err
	}
	return c.ledger.Head(ctx)
}

// findStage needs no right to read the control stream.
func (c *Client) findStage(ctx context.Context) error {
	for began := time.Now(); !c.exists(ctx) && conn.Sleep(ctx, 50*time.Millisecond); {
		if time.Since(began) > startUp {
			return fmt.Errorf("no stage named %q has run on this broker; check the config's name and nats.url", c.config.Name)
		}
	}
	return nil
}

// exists reports whether the stage's streams may be there.
func (c *Client) exists(ctx context.Context) bool {
	_, err := c.conn.Info(ctx, streams.Names(c.config.Name).Control())
	return !errors.Is(err, jetstream.ErrStreamNotFound)
}

// Reset makes the trainer forget its window, its columns and all input so far.
// The last model goes on scoring until there is a new one.
func (c *Client) Reset(ctx context.Context) error {
	if _, err := c.head(ctx); err != nil {
		return err
	}
	inputs, err := c.holder(ctx, c.config.ResolvedSubjects().Train)
	if err != nil {
		return err
	}
	return c.ledger.Reset(ctx, inputs)
}
