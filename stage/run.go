package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"time"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/buildinfo"
	"github.com/hinge/hinge/internal/compute/simd"
	"github.com/hinge/hinge/internal/nats/broker"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/guard"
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
// worker, and returns nil. A round of relevance that would take longer is left
// to end in the background, with no checkpoint. Run waits out a broker that is down, at the start too.
// An error means a fault that only a person can mend, and says what to change.
func Run(ctx context.Context, config configs.Config, opts ...Option) error {
	o := options{log: slog.Default(), ready: func(Addresses) {}}
	for _, opt := range opts {
		opt(&o)
	}
	if err := errors.Join(simd.Err(), config.Validate()); err != nil {
		return err
	}
	monitor := newMonitor(guard.New(o.log))
	metrics := newMetrics(monitor)
	o.log.Info("starting", "stage", config.Name, "worker", monitor.id, "roles", config.Roles, "version", buildinfo.Version(), "simd", simd.Path())

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var at Addresses
	dial := conn.Options{Log: o.log, Guard: monitor.guard}
	if config.NATS.URL == "" {
		embedded, stop, err := startBroker(config.NATS, o.log, monitor.guard, fail)
		if err != nil {
			return err
		}
		defer stop()
		dial.Embedded, at.NATS = embedded, string(conn.Address(configs.NATS{Listen: embedded.Addr()}))
	}
	stopHTTP, err := serveHTTP(config, monitor, metrics, o.log)
	if err != nil {
		return err
	}
	defer stopHTTP()

	nc, err := connect(ctx, config, dial)
	if err == nil {
		defer nc.Close()
		at.NATS, at.HTTP = cmp.Or(at.NATS, publicURL(nc)), monitor.httpURL
		err = work(ctx, config, nc, monitor, metrics, func() {
			subjects := config.ResolvedSubjects()
			o.log.Info("ready", "nats", at.NATS, "http", at.HTTP, "train", subjects.Train, "score", subjects.Score)
			go o.ready(at)
		})
	}
	if ctx.Err() == nil {
		return err
	}
	if cause := context.Cause(ctx); errors.Is(cause, broker.ErrStuck) {
		return cause
	}
	o.log.Info("stopped")
	return nil
}

// startBroker calls fail if the broker is lost for good.
func startBroker(config configs.NATS, log *slog.Logger, g *guard.Guard, fail func(error)) (b *broker.Broker, stop func(), err error) {
	if b, err = broker.Start(config, log); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var keeper sync.WaitGroup
	keeper.Go(func() {
		if err := b.Keep(ctx, g); err != nil {
			fail(err)
		}
	})
	return b, func() { cancel(); keeper.Wait(); b.Close() }, nil
}

// connect waits for a broker that is down, but not for one that refuses us.
func connect(ctx context.Context, config configs.Config, o conn.Options) (*conn.Conn, error) {
	task := o.Guard.Task("waiting for the broker")
	defer task.End()
	for {
		nc, err := conn.Connect(config, o)
		if !errors.Is(err, conn.ErrUnreachable) {
			return nc, err
		}
		task.Fail(fmt.Errorf("%w; check nats.url", err))
		if !conn.Sleep(ctx, 250*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

// publicURL returns the broker's URL without credentials.
func publicURL(nc *conn.Conn) string {
	address, err := url.Parse(nc.NATS.ConnectedUrl())
	if err != nil {
		return ""
	}
	address.User = nil
	return address.String()
}
