package stage

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/buildinfo"
	"github.com/hinge/hinge/internal/compute/simd"
	"github.com/hinge/hinge/internal/nats/broker"
	"github.com/hinge/hinge/internal/nats/conn"
)

// Option changes how Run reports.
type Option func(*options)

type options struct {
	log   *slog.Logger
	ready func(Addresses)
}

// WithLogger sends the worker's logs to log. The default is slog.Default().
func WithLogger(log *slog.Logger) Option { return func(o *options) { o.log = log } }

// OnReady has f called once, when the worker's streams exist and it answers
// requests. The worker keeps running while f does.
func OnReady(f func(Addresses)) Option { return func(o *options) { o.ready = f } }

// Addresses say where a running worker can be reached, with any port 0 resolved.
type Addresses struct {
	NATS string // the broker's URL, without credentials
	HTTP string // the page's URL; empty if http.listen is
}

// Run runs a worker until ctx ends, and then stops it cleanly: within ten
// seconds it confirms its outputs, saves a checkpoint, hands over to another
// worker, and returns nil. It waits out a broker that is down, at the start too.
// An error means a fault that only a person can mend, and says what to change.
func Run(ctx context.Context, config configs.Config, opts ...Option) error {
	o := options{log: slog.Default(), ready: func(Addresses) {}}
	for _, opt := range opts {
		opt(&o)
	}
	if err := errors.Join(simd.Err(), config.Validate()); err != nil {
		return err
	}
	w := newWorker(config, o.log)
	w.log.Info("starting", "stage", config.Name, "worker", w.id, "roles", config.Roles, "version", buildinfo.Version(), "simd", simd.Path())

	if config.NATS.URL == "" {
		embedded, err := broker.Start(config.NATS, w.log)
		if err != nil {
			return err
		}
		defer embedded.Close()
		w.embedded = embedded
	}
	stopHTTP, err := w.serveHTTP()
	if err != nil {
		return err
	}
	defer stopHTTP()

	if err = w.connect(ctx); err == nil {
		defer w.conn.Close()
		err = w.run(ctx, o.ready)
	}
	if ctx.Err() == nil {
		return err
	}
	w.log.Info("stopped")
	return nil
}

// connect waits for a broker that is down, but not for one that refuses us.
func (w *worker) connect(ctx context.Context) (err error) {
	o := conn.Options{Log: w.log}
	if w.embedded != nil {
		o.Embedded = w.embedded
	}
	for tries := 0; ; tries++ {
		if w.conn, err = conn.Connect(w.config, o); !errors.Is(err, conn.ErrUnreachable) {
			return err
		}
		if tries%40 == 0 {
			w.log.Warn("waiting for the broker; check nats.url", "error", err)
		}
		if !conn.Sleep(ctx, 250*time.Millisecond) {
			return ctx.Err()
		}
	}
}
