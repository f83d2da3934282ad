package stage

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/broker"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/streams"
)

// stopGrace is how long a stopping worker waits for the broker to confirm its last writes.
const stopGrace = 7 * time.Second

// worker is what the two roles, the service and the HTTP handlers share.
type worker struct {
	config   configs.Config
	subjects configs.Subjects
	names    streams.Names
	log      *slog.Logger
	id       string
	started  time.Time
	metrics  *metrics
	embedded *broker.Broker // nil with an external broker
	httpURL  string

	rejectLog rate.Sometimes // a flood of bad input must not flood the log

	// HTTP handlers may use these once running is set.
	conn    *conn.Conn
	streams *streams.Set
	ledger  *ledger.Ledger
	models  *models
	scorer  *scorer // nil without the score role

	running  atomic.Bool
	stopping atomic.Bool
	training atomic.Pointer[roster.Trainer] // nil unless this is the active trainer
}

func newWorker(config configs.Config, log *slog.Logger) *worker {
	host, _ := os.Hostname() // only to help a person tell workers apart
	w := &worker{
		config: config, subjects: config.ResolvedSubjects(), names: streams.Names(config.Name),
		log: log, id: host + "-" + strings.ToLower(rand.Text()[:8]), started: time.Now(),
		rejectLog: rate.Sometimes{First: 10, Interval: 10 * time.Second},
	}
	w.metrics = newMetrics(w)
	return w
}

// lifetime holds the two stages of stopping.
type lifetime struct {
	work   context.Context // ends when no new work may begin
	finish context.Context // ends when work in hand must be given up too
}

// run sets up the stage, and runs the roles until ctx ends or one of them cannot go on.
func (w *worker) run(ctx context.Context, ready func(Addresses)) error {
	if err := w.setUp(ctx); err != nil {
		return err
	}
	service, err := w.startService()
	if err != nil {
		return err
	}
	group, work := errgroup.WithContext(ctx)
	finish, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	life := lifetime{work, finish}
	group.Go(func() error {
		<-work.Done()
		w.stopping.Store(true)
		time.AfterFunc(stopGrace, giveUp)
		return nil
	})
	group.Go(func() error { return w.keepService(work, service) })
	group.Go(func() error { return w.streams.Keep(work) })
	group.Go(func() error { return w.ledger.Follow(work, w.models.see) })
	group.Go(func() error { return w.models.load(work) })
	if w.config.HasRole("train") {
		group.Go(func() error { return w.standBy(life) })
	}
	if w.scorer != nil {
		group.Go(func() error { return w.scorer.run(life) })
	}
	w.running.Store(true)
	addresses := Addresses{NATS: w.brokerURL(), HTTP: w.httpURL}
	w.log.Info("ready", "nats", addresses.NATS, "http", addresses.HTTP, "train", w.subjects.Train, "score", w.subjects.Score)
	go ready(addresses)
	return group.Wait()
}

// setUp does all that may refuse a start, and leaves the serving model loaded.
func (w *worker) setUp(ctx context.Context) (err error) {
	if w.streams, err = streams.Open(ctx, w.conn, w.config, w.config.HasRole("train")); err != nil {
		return err
	}
	window := w.streams.Holder(w.subjects.Rejected).Config.Duplicates
	w.ledger = ledger.New(w.conn, w.config.Name)
	w.models = newModels(w.ledger, w.log)
	head, err := w.ledger.Head(ctx)
	if err != nil {
		return err
	}
	w.models.see(head)
	w.models.loadServing(ctx)
	if w.config.HasRole("train") {
		// A standby too must learn now, not at a failover, that it could not take over.
		if _, _, err := w.restore(ctx, head); err != nil {
			return err
		}
	}
	if w.config.HasRole("score") {
		window = min(window, w.streams.Holder(w.subjects.Predictions).Config.Duplicates)
		w.scorer = newScorer(w)
		err = w.scorer.inbox.Check(ctx, w.scorer.reportGap)
	}
	w.conn.DropAfterPause(window / 2)
	return err
}

func (w *worker) brokerURL() string {
	if w.embedded != nil {
		return string(conn.Address(configs.NATS{Listen: w.embedded.Addr().String()}))
	}
	address, err := url.Parse(w.conn.NATS.ConnectedUrl())
	if err != nil {
		return ""
	}
	address.User = nil
	return address.String()
}
