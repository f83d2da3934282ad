package stage

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
)

// stopGrace is how long a stopping worker waits for the broker to confirm its last writes.
const stopGrace = 7 * time.Second

// lifetime holds the two stages of stopping.
type lifetime struct {
	work   context.Context // ends when no new work may begin
	finish context.Context // ends when work in hand must be given up too
}

// backend is a stage's state on the broker, through which alone its roles meet.
type backend struct {
	conn    *conn.Conn
	streams *streams.Set
	ledger  *ledger.Ledger
	models  *models
}

// openBackend leaves the serving model loaded.
func openBackend(ctx context.Context, config configs.Config, nc *conn.Conn) (b backend, err error) {
	b = backend{conn: nc, ledger: ledger.New(nc, config.Name)}
	if b.streams, err = streams.Open(ctx, nc, config, config.HasRole("train")); err != nil {
		return b, err
	}
	subjects := config.ResolvedSubjects()
	window := b.streams.StreamFor(subjects.Rejected).Config.Duplicates
	if config.HasRole("score") {
		window = min(window, b.streams.StreamFor(subjects.Predictions).Config.Duplicates)
	}
	nc.DropAfterPause(window / 2)

	head, err := b.ledger.Head(ctx)
	if err != nil {
		return b, err
	}
	b.models = newModels(b.ledger, config.Decision, nc.Log, nc.Guard)
	b.models.see(head)
	b.models.loadServing(ctx)
	return b, nil
}

// roles are the parts that a worker plays. One that it lacks is nil.
type roles struct {
	standby *standby
	scorer  *scorer
	routing *routing
}

// newRoles does all that may refuse a start.
func newRoles(ctx context.Context, config configs.Config, b backend, id string, metrics *metrics) (r roles, err error) {
	if config.HasRole("train") {
		if r.standby, err = newStandby(ctx, config, b, id, metrics); err != nil {
			return r, err
		}
	}
	if config.HasRole("score") && config.Route.Subject != "" { // before the scorer, whose first predictions are to be routed
		if r.routing, err = newRouting(ctx, config, b, id, metrics); err != nil {
			return r, err
		}
	}
	if config.HasRole("score") {
		r.scorer, err = newScorer(ctx, config, b, metrics)
	}
	return r, err
}

// work sets up the stage, and runs the roles until ctx ends or one of them cannot go on.
func work(ctx context.Context, config configs.Config, nc *conn.Conn, monitor *monitor, metrics *metrics, ready func()) error {
	service := &service{conn: nc, config: config, monitor: monitor}
	starting, started := context.WithCancel(ctx)
	defer started()
	go service.explainSlowStart(starting)

	b, err := openBackend(ctx, config, nc)
	if err != nil {
		return err
	}
	roles, err := newRoles(ctx, config, b, monitor.id, metrics)
	if err != nil {
		return err
	}
	started()
	if roles.scorer != nil {
		service.requests = newRequests(config, nc, roles.scorer.predictor, metrics)
	}
	if err := service.start(); err != nil {
		return err
	}

	group, working := errgroup.WithContext(ctx)
	finish, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	life := lifetime{working, finish}
	context.AfterFunc(working, func() {
		monitor.stopping.Store(true)
		time.AfterFunc(stopGrace, giveUp)
	})
	group.Go(func() error { return service.run(working) })
	group.Go(func() error { return b.streams.Keep(working) })
	group.Go(func() error { return b.ledger.Follow(working, b.models.see) })
	group.Go(func() error { return b.models.load(working) })
	if roles.standby != nil {
		group.Go(func() error { return roles.standby.run(life) })
	}
	if roles.scorer != nil {
		group.Go(func() error { return roles.scorer.run(life) })
	}
	if roles.routing != nil {
		group.Go(func() error { return roles.routing.run(life) })
	}
	monitor.running.Store(&running{b, roles})
	group.Go(func() error { return (&judging{stage: config.Name, monitor: monitor, backend: b}).run(working) })
	ready()
	return group.Wait()
}
