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
	"github.com/hinge/hinge/internal/stored"
	"github.com/hinge/hinge/stage/internal/lease"
	"github.com/hinge/hinge/stage/internal/outbox"
)

const (
	pruneEvery = 2 * time.Second
	// orphanAge is how long an object may wait for the record that names it.
	orphanAge = 2 * time.Minute
	// resignFor bounds a resignation, without which the lease runs out instead.
	resignFor = 2 * time.Second
)

// standby is a worker's train role. It runs a trainer for each term in which it holds the lease.
type standby struct {
	config  configs.Config
	backend backend
	worker  string
	lease   *lease.Lease
	metrics *metrics
	log     *slog.Logger

	training atomic.Pointer[roster.Trainer] // nil between terms
}

func newStandby(ctx context.Context, config configs.Config, b backend, worker string, metrics *metrics) (*standby, error) {
	// A standby must learn now, not at a failover, that it could not take over.
	head, _ := b.models.watch()
	if _, _, err := restore(ctx, b.ledger, config.Spec, head); err != nil {
		return nil, err
	}
	if head.Trained != nil {
		if _, err := b.ledger.Load(ctx, *head.Trained); stored.IsNewer(err) {
			return nil, fmt.Errorf("cannot resume training: %w", err)
		}
	}
	return &standby{config: config, backend: b, worker: worker, metrics: metrics, log: b.conn.Log, lease: newLease(config, b.conn, "trainer", worker)}, nil
}

func newLease(config configs.Config, nc *conn.Conn, job, worker string) *lease.Lease {
	if config.NATS.URL == "" {
		// The store's lock proves that the embedded broker's last host is dead, so its lease can be ours at once.
		worker = "host"
	}
	return lease.New(nc, streams.Names(config.Name).Lease(), job, worker, config.Failover.Lease)
}

// run trains whenever this worker can get the lease, until the worker stops.
func (s *standby) run(life lifetime) error {
	for {
		if err := s.awaitLease(life.work); err != nil {
			return err
		}
		err := s.serveTerm(life)
		switch {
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
	return errors.Is(err, ledger.ErrFenced) || errors.Is(err, lease.ErrLost)
}

func (s *standby) awaitLease(ctx context.Context) error {
	for told := false; ctx.Err() == nil; told = true {
		if err := s.lease.Take(ctx); !errors.Is(err, lease.ErrLost) {
			return err
		}
		if !told {
			s.log.Info("standing by while another worker trains")
		}
		s.awaitVacancy(ctx, s.config.Failover.Lease/8)
	}
	return ctx.Err()
}

// awaitVacancy returns when the trainer resigns, or after limit, since a dead one says nothing.
func (s *standby) awaitVacancy(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	seen, _ := s.backend.models.watch()
	s.backend.models.await(ctx, func(head ledger.Head) bool { return head.Claim == "" && head.After(seen) })
}

// serveTerm claims the ledger, and trains until the worker stops or the term is ended from outside.
func (s *standby) serveTerm(life lifetime) (err error) {
	finish, end := context.WithCancelCause(life.finish)
	work, stop := context.WithCancel(finish)
	defer stop()
	defer context.AfterFunc(life.work, stop)()
	var chores sync.WaitGroup
	chores.Go(func() { end(s.lease.Hold(finish)) })
	term, err := s.backend.ledger.Claim(work, s.worker)
	if err == nil {
		s.backend.models.see(term.Head)
		chores.Go(func() {
			if s.backend.models.await(finish, term.EndedBy) {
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
	return err
}

func (s *standby) train(life lifetime, term *ledger.Term) error {
	box := outbox.New(s.backend.conn, s.backend.streams, s.config.Name, "train")
	defer box.Close()
	defer s.training.Store(nil)
	t, err := resume(life.work, s.config, s.backend, term, box, s.metrics, &s.training)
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
func (s *standby) resign(ctx context.Context, term *ledger.Term) {
	ctx, cancel := context.WithTimeout(ctx, resignFor)
	defer cancel()
	if s.lease.Release(ctx) == nil {
		_ = term.Resign(ctx)
	}
}

// tidy keeps the model history and the object store bounded. What fails is left for the next round.
func (s *standby) tidy(ctx context.Context, term *ledger.Term) {
	task := s.backend.conn.Guard.Task("tidying the model history")
	defer task.End()
	var pruned [2]uint64 // the newest and pinned versions at the last prune
	var swept time.Time
	for conn.Sleep(ctx, pruneEvery) {
		head, _ := s.backend.models.watch()
		newest, pinned := head.Versions()
		var err error
		if now := [2]uint64{newest, pinned}; now != pruned {
			if err = term.Prune(ctx, int64(s.config.Models.MaxBytes)); err == nil {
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
