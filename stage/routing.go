package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/lease"
	"github.com/hinge/hinge/stage/internal/outbox"
	"github.com/hinge/hinge/stage/internal/router"
)

// routing is the part of the score role that runs a router whenever this worker holds that lease.
type routing struct {
	config  configs.Config
	backend backend
	lease   *lease.Lease
	router  *router.Router
	active  atomic.Bool
}

func newRouting(ctx context.Context, config configs.Config, b backend, worker string, metrics *metrics) (r *routing, err error) {
	r = &routing{config: config, backend: b, lease: newLease(config, b.conn, "router", worker)}
	box := outbox.New(b.conn, b.streams, config.Name, "route")
	rejects := unrouted{newRejecter(config, b.conn, box, metrics), config.ResolvedSubjects().Predictions}
	r.router, err = router.Open(ctx, config, b.conn, b.streams, box, rejects)
	return r, err
}

func (r *routing) run(life lifetime) error {
	go r.watchClasses(life.work)
	for {
		err := r.lease.Take(life.work)
		if err == nil {
			err = r.serveTerm(life)
		}
		switch {
		case life.work.Err() != nil:
			return nil // a successor goes on from the last note
		case !errors.Is(err, lease.ErrLost):
			return err
		}
		conn.Sleep(life.work, r.config.Failover.Lease/8)
	}
}

// serveTerm routes until the worker stops or loses the lease.
func (r *routing) serveTerm(life lifetime) error {
	finish, end := context.WithCancelCause(life.finish)
	work, stop := context.WithCancel(finish)
	defer stop()
	defer context.AfterFunc(life.work, stop)()
	var holder sync.WaitGroup
	holder.Go(func() { end(r.lease.Hold(finish)) })

	r.backend.conn.Log.Info("routing", "subject", r.config.Route.Subject)
	r.active.Store(true)
	end(r.router.Run(work, finish))
	r.active.Store(false)
	holder.Wait()

	resigning, cancel := context.WithTimeout(life.finish, resignFor)
	defer cancel()
	_ = r.lease.Release(resigning) // or else it runs out
	return context.Cause(finish)
}

func (r *routing) status() *roster.Router {
	if !r.active.Load() {
		return nil
	}
	return &roster.Router{Rows: r.router.Rows(), Lag: r.router.Lag()}
}

// watchClasses warns while the serving model lacks a class of route.only, as it would after a slip in the spelling.
func (r *routing) watchClasses(ctx context.Context) {
	const topic, every = "route.only", time.Second
	nc, logged := r.backend.conn, ""
	for len(r.config.Route.Only) > 0 && conn.Sleep(ctx, every) {
		m := r.backend.serving.current()
		if m == nil {
			continue
		}
		classes := m.Predict(model.Rows{}).Classes
		at := slices.IndexFunc(r.config.Route.Only, func(class string) bool { return !slices.Contains(classes, class) })
		if at < 0 {
			nc.Guard.Withdraw(topic)
			continue
		}
		class := r.config.Route.Only[at]
		text := fmt.Sprintf("route.only has %q, but the model has no such class, so nothing is routed for it; %s", class, setting.Suggest(class, classes))
		nc.Guard.Warn(topic, text)
		if class != logged {
			nc.Log.Warn(text)
		}
		logged = class
	}
}

// unrouted makes the rejects of a router.
type unrouted struct {
	*rejecter
	predictions string // the subject
}

func (u unrouted) Refuse(prediction streams.Message, refusal model.Refusal) outbox.Output {
	return u.message(prediction, 0, refusal)
}

func (u unrouted) ReportGap(ctx context.Context, gap streams.Gap) error {
	reason := fmt.Sprintf("stream %s was deleted, replaced or cut short, and any predictions that it held from sequence %d on are not routed", gap.From.Stream, gap.From.Seq)
	if gap.Through > 0 {
		reason = fmt.Sprintf("sequences %d to %d left stream %s before they were routed, and may have held predictions; raise the stream's limits (streams.outputs, streams.max_age), or route fewer rows with route.only",
			gap.From.Seq, gap.Through, gap.From.Stream)
	}
	return u.storeNotices(ctx, []ledger.Notice{{At: gap.Found, Subject: u.predictions, Position: gap.From, Code: "gap", Reason: reason}})
}
