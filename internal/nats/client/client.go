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
	"github.com/hinge/hinge/model"
)

const (
	patience = 30 * time.Second
	startUp  = time.Second // for a worker that has only just been started to make its streams
)

// Client is a connection to one stage. It is safe for concurrent use.
type Client struct {
	config configs.Config
	conn   *conn.Conn
	broker *broker.Broker // if Open started one
	key    string         // that its calls are about; "" for the whole stage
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
	return &Client{config: config, conn: nc, broker: b}, nil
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

// ForKey returns the same connection, with its status, resets, forgets, models and pins narrowed to one key. "" is the whole stage.
func (c *Client) ForKey(key string) *Client {
	narrowed := *c
	narrowed.key = key
	return &narrowed
}

// state is a stage's ledgers, as they were at one time.
type state struct {
	ledgers ledger.Stage
	heads   []ledger.Head
	own     ledger.Stage // the key's partition, or all
}

// read goes by the layout that the stage has, whatever the config's is. It says so if there is no such stage.
func (c *Client) read(ctx context.Context) (s state, err error) {
	if err := c.findStage(ctx); err != nil {
		return s, err
	}
	layout, err := ledger.StoredLayout(ctx, c.conn, c.config.Name, ledger.LayoutOf(c.config))
	if err != nil {
		return s, err
	}
	s.ledgers = ledger.Open(c.conn, c.config.Name, layout)
	if s.own = s.ledgers; c.key != "" {
		if !layout.Keyed() {
			return s, fmt.Errorf("the stage %s has one model, and no keys; leave out --key, or set columns.key", c.config.Name)
		}
		s.own = s.ledgers[model.PartitionOf(c.key, len(s.ledgers)):][:1]
	}
	s.heads, err = s.ledgers.Heads(ctx)
	return s, err
}

func (s state) isKeyed() bool { return s.ledgers.Layout().Keyed() }

// of returns the ledger that has given a version, and its head.
func (s state) of(version uint64) (*ledger.Ledger, ledger.Head) {
	p := s.ledgers.Layout().PartitionOf(version)
	return s.ledgers[p], s.heads[p]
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
