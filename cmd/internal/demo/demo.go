// Package demo streams real flights through a real worker and broker, and
// reports on the predictions that come back.
package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/solver"
	"github.com/hinge/hinge/stage"
)

const (
	firstRows  = 500 // are sent with their labels, to make the first model
	batchRows  = 100
	labelDelay = 200   // rows: about four hours of New York's departures
	quickRows  = 6_000 // are scored at full speed, for the first report

	pace      = 500 * time.Millisecond // between batches after that
	logEvery  = 20                     // batches between lines, where the report cannot be redrawn
	drawEvery = 4                      // batches between redraws at full speed
)

// settings are the config's part in the demo, as --set would give it.
var settings = []string{
	"nats.listen=127.0.0.1:0", "http.listen=127.0.0.1:0", "log.level=error",
	"publish.interval=1ms",
	"models.max_bytes=64MiB", "streams.inputs=64MiB", "streams.outputs=64MiB", "streams.reports=64MiB",
}

// Load reads the user's config for the demo. It adds `pool: auto`, unless
// the config has a pool or a setting that auto refuses, such as C.
func Load(path string, sets []string) (configs.Config, error) {
	load := func(more ...string) (configs.Config, error) {
		return configs.Load(path, slices.Concat(settings, more, sets)...)
	}
	learning := "labels.wait=1h"
	if config, err := load(); err == nil && config.Task == solver.Detect {
		learning = "detect.learn_scored=true"
	}
	config, err := load(learning)
	if err != nil || len(config.Pool) > 0 {
		return config, err
	}
	if pooled, err := load(learning, "pool=auto"); err == nil {
		return pooled, nil
	}
	return config, nil
}

// Options say how the demo is shown.
type Options struct {
	Out    io.Writer
	Live   bool // Out is a terminal, on which the report can be redrawn
	Stay   bool // keep streaming until the context ends
	Logger *slog.Logger
}

// Run runs the demo. Whatever config says, it uses a broker and a folder of its own.
func Run(parent context.Context, config configs.Config, options Options) error {
	store, err := os.MkdirTemp("", "hinge-demo-")
	if err != nil {
		return fmt.Errorf("the demo needs a temporary folder: %w; set TMPDIR to a writable one, or give a read-only container --tmpfs /tmp", err)
	}
	defer os.RemoveAll(store)
	own := configs.Default()
	own.NATS.Listen, own.NATS.Store = config.NATS.Listen, store
	config.NATS, config.Roles = own.NATS, own.Roles
	config.Columns.ID, config.Columns.Label = own.Columns.ID, own.Columns.Label

	// The worker outlives the feed, which needs its broker to the last.
	workerCtx, stopWorker := context.WithCancel(context.WithoutCancel(parent))
	defer stopWorker()
	group, ctx := errgroup.WithContext(parent)
	ready := make(chan stage.Addresses, 1)
	group.Go(func() error {
		return stage.Run(workerCtx, config, stage.WithLogger(options.Logger), stage.OnReady(func(at stage.Addresses) { ready <- at }))
	})
	group.Go(func() error {
		defer stopWorker()
		select {
		case at := <-ready:
			config.NATS.URL = configs.URL(at.NATS)
			return show(ctx, config, at, options)
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err := group.Wait(); parent.Err() == nil || !options.Stay {
		return err
	}
	return nil // Ctrl-C is how a demo that stays ends
}

func show(ctx context.Context, config configs.Config, at stage.Addresses, options Options) error {
	flights, err := loadFlights()
	if err != nil {
		return err
	}
	screen := screen{Options: options, story: storyOf(config.Task, flights)}
	if err := screen.introduce(at); err != nil {
		return err
	}
	worker, err := client.Dial(config)
	if err != nil {
		return err
	}
	defer worker.Close()
	feed, err := startFeed(ctx, worker, config, screen.story)
	if err != nil {
		return err
	}
	defer feed.stop()

	const quickBatches = quickRows / batchRows
	for batch := 1; batch <= quickBatches || options.Stay; batch++ {
		if batch > quickBatches {
			select {
			case <-time.After(pace):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if err := feed.step(ctx); err != nil {
			return err
		}
		switch {
		case batch == quickBatches, options.Live && (batch > quickBatches || batch%drawEvery == 0):
			err = screen.report(ctx, feed)
		case batch > quickBatches && batch%logEvery == 0:
			err = screen.logLine(feed.judged)
		}
		if err != nil {
			return err
		}
	}
	return screen.conclude()
}
