package stage

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/lease"
	"github.com/hinge/hinge/stage/internal/outbox"
)

const (
	pruneEvery = 2 * time.Second
	// Each partition lists its history to prune it, so with more of them that is up to so many times rarer.
	slowestPruning = 8
	// orphanAge is how long an object may wait for the record that names it.
	orphanAge = 2 * time.Minute
	// resignFor bounds a resignation, without which the lease runs out instead.
	resignFor = 2 * time.Second
)

// standby is a worker's train role: a seat for each partition, and what their trainers share.
type standby struct {
	config  configs.Config
	worker  string
	metrics *metrics
	seats   []*seat
	share   *share

	// With several partitions, these let the worker read and decode each message once. Otherwise they are nil.
	tap       *streams.Tap
	decodings *decodings
}

// seat runs a partition's trainer for each term in which this worker holds its lease.
type seat struct {
	*standby
	backend partition
	lease   *lease.Lease
	log     *slog.Logger

	// These are nil between terms.
	training atomic.Pointer[roster.Trainer]
	fleet    atomic.Pointer[model.Fleet] // and with no key
}

func newStandby(ctx context.Context, config configs.Config, b backend, worker string, peers *peers, metrics *metrics) (*standby, error) {
	s := &standby{config: config, worker: worker, metrics: metrics, share: newShare(len(b.ledgers), worker, peers)}
	if len(b.ledgers) > 1 {
		s.tap, s.decodings = new(streams.Tap), newDecodings(s.share.count)
	}
	for p := range b.ledgers {
		own, job := &seat{standby: s, backend: b.partition(p), log: b.conn.Log}, "trainer"
		if b.fleet != nil {
			job, own.log = fmt.Sprint("trainer.", p), own.log.With("partition", p)
		}
		// A standby must learn now, not at a failover, that it could not take over.
		if err := checkResume(ctx, config.Spec, own.backend); err != nil {
			return nil, err
		}
		own.lease, s.seats = newLease(config, b.conn, job, worker), append(s.seats, own)
	}
	return s, nil
}

func newLease(config configs.Config, nc *conn.Conn, job, worker string) *lease.Lease {
	if config.NATS.URL == "" {
		// The store's lock proves that the embedded broker's last host is dead, so its lease can be ours at once.
		worker = "host"
	}
	return lease.New(nc, streams.Names(config.Name).Lease(), job, worker, config.Failover.Lease)
}

// run trains whenever this worker can get the lease, until the worker stops.
func (s *seat) run(life lifetime) error {
	for {
		if err := s.awaitLease(life.work); err != nil {
			return err
		}
		err := s.serveTerm(life)
		givenUp := s.share.release(s.backend.ledger.Partition())
		switch {
		case givenUp && life.work.Err() == nil:
			s.log.Info("handed a partition over to another worker")
			conn.Sleep(life.work, s.config.Failover.Lease/4) // so that this one does not take it back
		case isOusted(err):
			s.log.Info("this term as trainer is over", "reason", err)
		case err != nil && life.work.Err() != nil:
			s.log.Warn("stopped before a last checkpoint; the next trainer will replay instead", "error", err)
			return nil
		default:
			return err
		}
	}
}

func isOusted(err error) bool {
	return errors.Is(err, ledger.ErrFenced) || errors.Is(err, lease.ErrLost) || errors.Is(err, ledger.ErrLostUpload)
}

func (s *seat) awaitLease(ctx context.Context) error {
	p, claim := s.backend.ledger.Partition(), vacancy{lease: s.lease, every: s.config.Failover.Lease}
	for told := false; ctx.Err() == nil; told = true {
		if s.share.reserve(p, false) || claim.hasLasted(ctx) && s.share.reserve(p, true) {
			err := s.lease.Take(ctx)
			if !errors.Is(err, lease.ErrLost) {
				return err
			}
			s.share.release(p)
		}
		if !told && s.backend.fleet == nil {
			s.log.Info("standing by while another worker trains")
		}
		s.awaitVacancy(ctx, s.config.Failover.Lease/8)
	}
	return ctx.Err()
}

// awaitVacancy returns when the trainer resigns, or after limit, since a dead one says nothing.
func (s *seat) awaitVacancy(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	seen, _ := s.backend.head.watch()
	defer context.AfterFunc(s.share.roomier(), cancel)()
	if s.backend.head.await(ctx, func(head ledger.Head) bool { return head.Claim == "" && head.After(seen) }) {
		s.share.reconsider()
	}
}

// serveTerm claims the ledger, and trains until the worker stops or the term is ended from outside.
func (s *seat) serveTerm(life lifetime) (err error) {
	finish, end := context.WithCancelCause(life.finish)
	work, stop := context.WithCancel(finish)
	defer stop()
	defer context.AfterFunc(life.work, stop)()
	s.share.hold(s.backend.ledger.Partition(), stop)

	var chores sync.WaitGroup
	chores.Go(func() { end(s.lease.Hold(finish)) })
	term, err := s.backend.ledger.Claim(work, s.worker)
	if err == nil {
		s.backend.head.see(term.Head)
		chores.Go(func() {
			if s.backend.head.await(finish, term.EndedBy) {
				end(ledger.ErrFenced)
			}
		})
		chores.Go(func() { s.tidy(work, term) })
		err = s.train(lifetime{work, finish}, term)
	}
	if finish.Err() != nil {
		err = context.Cause(finish)
	}
	end(nil)
	chores.Wait()
	if !isOusted(err) {
		s.resign(life.finish, term)
	}
	term.Close()
	return err
}

func (s *seat) train(life lifetime, term *ledger.Term) error {
	box := outbox.New(s.backend.conn, s.backend.streams, s.config.Name, s.backend.role())
	defer box.Close()
	defer s.training.Store(nil)
	defer s.fleet.Store(nil)
	t, err := s.resume(life, term, box)
	if err != nil {
		return err
	}
	defer t.input.Close()
	var erasing sync.WaitGroup
	defer erasing.Wait()
	training, stop := context.WithCancel(life.work)
	defer stop()
	go s.backend.conn.Guard.Watch(training, "training", t.activity.progress)
	erasing.Go(func() { t.eraser.run(training) })
	return t.run(life)
}

// resign lets a standby take over at once.
func (s *seat) resign(ctx context.Context, term *ledger.Term) {
	ctx, cancel := context.WithTimeout(ctx, resignFor)
	defer cancel()
	if s.lease.Release(ctx) == nil {
		_ = term.Resign(ctx)
	}
}

// tidy keeps the model history and the object store bounded. What fails is left for the next round.
func (s *seat) tidy(ctx context.Context, term *ledger.Term) {
	task := s.backend.conn.Guard.Task("tidying the model history")
	defer task.End()
	partitions := len(s.seats)
	var pruned [3]uint64 // the newest version and the pins at the last prune
	var swept time.Time
	for conn.Sleep(ctx, pruneEvery*time.Duration(min(partitions, slowestPruning))) {
		head, _ := s.backend.head.watch()
		newest, pinned := head.Versions()
		var err error
		if now := [3]uint64{newest, pinned, uint64(len(head.KeyPins))}; now != pruned {
			if err = term.Prune(ctx, int64(s.config.Models.MaxBytes)/int64(partitions)); err == nil {
				pruned = now
			}
		}
		if err == nil && time.Since(swept) > orphanAge {
			if err = term.Sweep(ctx, orphanAge); err == nil {
				swept = time.Now()
			}
		}
		if ctx.Err() == nil && !errors.Is(err, ledger.ErrFenced) {
			s.backend.conn.Report(task, err)
		}
	}
}
