package stage

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/safeguard"
	"github.com/hinge/hinge/stage/internal/lease"
)

const (
	pruneEvery = 2 * time.Second
	// orphanAge is how long an object may wait for the record that names it.
	orphanAge = 2 * time.Minute
)

// standBy trains whenever this worker can get the lease, until the worker stops.
func (w *worker) standBy(life lifetime) error {
	holder := w.id
	if w.embedded != nil {
		// The store's lock proves that the last host is dead, so its lease can be ours at once.
		holder = "host"
	}
	l := lease.New(w.conn, w.names.Lease(), holder, w.config.Failover.Lease)
	for {
		if err := w.awaitLease(life.work, l); err != nil {
			return err
		}
		err := w.serveTerm(life, l)
		switch {
		case errors.Is(err, ledger.ErrFenced) || errors.Is(err, lease.ErrLost):
			w.log.Info("this term as trainer is over", "reason", err)
		case err != nil && life.work.Err() != nil:
			w.log.Warn("stopped before a last checkpoint; the next trainer will replay instead", "error", err)
			return nil
		default:
			return err
		}
	}
}

func (w *worker) awaitLease(ctx context.Context, l *lease.Lease) error {
	for told := false; ctx.Err() == nil; told = true {
		if err := l.Take(ctx); !errors.Is(err, lease.ErrLost) {
			return err
		}
		if !told {
			w.log.Info("standing by while another worker trains")
		}
		w.awaitVacancy(ctx, w.config.Failover.Lease/8)
	}
	return ctx.Err()
}

// awaitVacancy returns when the trainer resigns, or after limit, since a dead one says nothing.
func (w *worker) awaitVacancy(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	seen, _ := w.models.watch()
	w.models.await(ctx, func(head ledger.Head) bool { return head.Claim == "" && head.After(seen) })
}

// serveTerm claims the ledger, and trains until the worker stops or the term is ended from outside.
func (w *worker) serveTerm(life lifetime, l *lease.Lease) (err error) {
	finish, end := context.WithCancelCause(life.finish)
	work, stop := context.WithCancel(finish)
	defer stop()
	defer context.AfterFunc(life.work, stop)()
	var chores sync.WaitGroup
	chores.Go(func() {
		if err := l.Hold(finish); !safeguard.NoFence {
			end(err)
		}
	})
	term, err := w.ledger.Claim(work, w.id)
	if err == nil {
		w.models.see(term.Head)
		chores.Go(func() {
			if w.models.await(finish, term.EndedBy) {
				end(ledger.ErrFenced)
			}
		})
		chores.Go(func() { w.tidy(work, term) })
		err = w.train(lifetime{work, finish}, term)
	}
	if finish.Err() != nil {
		err = context.Cause(finish)
	}
	end(nil)
	chores.Wait()
	if !errors.Is(err, ledger.ErrFenced) && !errors.Is(err, lease.ErrLost) {
		w.resign(life.finish, l, term)
	}
	return err
}

func (w *worker) train(life lifetime, term *ledger.Term) error {
	defer w.training.Store(nil)
	t, err := w.resume(life.work, term)
	if err != nil {
		return err
	}
	return t.run(life)
}

// resign lets a standby take over at once. If it fails, the lease runs out instead.
func (w *worker) resign(ctx context.Context, l *lease.Lease, term *ledger.Term) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if l.Release(ctx) == nil {
		_ = term.Resign(ctx)
	}
}

// tidy keeps the model history and the object store bounded. What fails is left for the next round.
func (w *worker) tidy(ctx context.Context, term *ledger.Term) {
	var pruned [2]uint64 // the newest and pinned versions at the last prune
	var swept time.Time
	for conn.Sleep(ctx, pruneEvery) {
		head, _ := w.models.watch()
		newest, pinned := head.Versions()
		var err error
		if now := [2]uint64{newest, pinned}; now != pruned {
			if err = term.Prune(ctx, int64(w.config.Models.MaxBytes)); err == nil {
				pruned = now
			}
		}
		if err == nil && time.Since(swept) > orphanAge {
			swept, err = time.Now(), term.Sweep(ctx, orphanAge)
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, ledger.ErrFenced) {
			w.log.Warn("could not tidy the model history; will try again", "error", err)
		}
	}
}
