package stage

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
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
	conn     *conn.Conn
	streams  *streams.Set
	ledgers  ledger.Stage
	heads    []*heads // by partition
	task     solver.Task
	decision model.Decision // the config's, which overrides a model's own

	serving serving // one of these two
	models  *models
	fleet   *fleetModels
}

// partition is the backend as the trainer of one partition sees it.
type partition struct {
	backend
	ledger *ledger.Ledger
	head   *heads
}

func (b backend) partition(p int) partition { return partition{b, b.ledgers[p], b.heads[p]} }

// role sets the ids of a partition's reports and rejects apart from the others'.
func (p partition) role() string {
	if p.fleet == nil {
		return "train"
	}
	return fmt.Sprint("train", p.ledger.Partition())
}

func (p partition) trainerName() string {
	if p.fleet == nil {
		return "the trainer"
	}
	return fmt.Sprint("the trainer of partition ", p.ledger.Partition())
}

// currentHeads returns the newest that is known of each partition.
func (b backend) currentHeads() []ledger.Head {
	all := make([]ledger.Head, len(b.heads))
	for p, h := range b.heads {
		all[p], _ = h.watch()
	}
	return all
}

// openBackend leaves the serving model loaded.
func openBackend(ctx context.Context, config configs.Config, nc *conn.Conn) (b backend, err error) {
	b = backend{conn: nc, task: config.Task, decision: config.Decision, ledgers: ledger.Open(nc, config.Name, ledger.LayoutOf(config))}
	if b.streams, err = streams.Open(ctx, nc, config, config.HasRole("train")); err != nil {
		return b, err
	}
	subjects := config.ResolvedSubjects()
	window := b.streams.StreamFor(subjects.Rejected).Config.Duplicates
	if config.HasRole("score") {
		window = min(window, b.streams.StreamFor(subjects.Predictions).Config.Duplicates)
	}
	nc.DropAfterPause(window / 2)

	stored, err := b.ledgers.Heads(ctx)
	if err != nil {
		return b, err
	}
	for _, head := range stored {
		b.heads = append(b.heads, newHeads(head, nc.Log, nc.Guard))
	}
	if config.Columns.Key == "" {
		b.models = newModels(b.ledgers[0], b.heads[0], config.Decision, nc.Log, nc.Guard)
		b.serving = b.models
	} else {
		b.fleet = newFleetModels(config, b)
		b.serving = b.fleet
	}
	b.serving.loadNow(ctx)
	return b, nil
}

// roles are the parts that a worker plays. One that it lacks is nil.
type roles struct {
	standby *standby
	scorer  *scorer
	routing *routing
}

// newRoles does all that may refuse a start.
func newRoles(ctx context.Context, config configs.Config, b backend, monitor *monitor, metrics *metrics) (r roles, err error) {
	id := monitor.id
	if config.HasRole("train") {
		if r.standby, err = newStandby(ctx, config, b, id, &monitor.peers, metrics); err != nil {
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
	roles, err := newRoles(ctx, config, b, monitor, metrics)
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
	group.Go(func() error { return b.ledgers.Follow(working, func(p int, head ledger.Head) { b.heads[p].see(head) }) })
	group.Go(func() error { return b.serving.load(working) })
	if roles.standby != nil {
		for _, seat := range roles.standby.seats {
			group.Go(func() error { return seat.run(life) })
		}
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
