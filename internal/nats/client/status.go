package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/nats/verdict"
)

const listedKeys = 10

// ErrNoWorker means that the broker has no worker of the stage.
var ErrNoWorker = errors.New("no worker answers")

// Status is the state of a stage.
type Status struct {
	Name    string   `json:"name"`
	Newest  uint64   `json:"newest_version"` // 0 before the first model
	Pinned  uint64   `json:"pinned_version"` // 0 if none is
	Verdict Verdict  `json:"verdict"`
	Workers []Worker `json:"workers"` // those that answered, the active trainer first

	Fleet *Fleet `json:"fleet,omitempty"` // with keys
}

// Fleet is the state of a stage's keys.
type Fleet struct {
	Column     string          `json:"column"`
	Partitions int             `json:"partitions"`
	Pins       []ledger.KeyPin `json:"pinned_keys"`
	Trainer    *roster.Trainer `json:"trainer"` // the sum over all workers; nil if none trains
	Worst      roster.KeyList  `json:"worst"`   // of the keys that contain the one that was asked for, which comes first
}

// Worker is one worker's account of itself.
type Worker = roster.Worker

// Verdict says how the stage is doing.
type Verdict = verdict.Verdict

// Status asks the running workers. That none answers is not an error.
func (c *Client) Status(ctx context.Context) (Status, error) {
	status := Status{Name: c.config.Name}
	s, err := c.read(ctx)
	if err != nil {
		// A worker that cannot make the stage's streams knows better why there are none.
		if workers, _ := roster.Ask(ctx, c.conn, c.config.Name, nil); len(workers) > 0 && workers[0].NotReady != "" {
			err = fmt.Errorf("worker %s is not ready: %s", workers[0].ID, workers[0].NotReady)
		}
		return status, err
	}
	whole := verdict.Newest(s.heads)
	status.Newest, status.Pinned = whole.Versions()
	if status.Workers, err = roster.Ask(ctx, c.conn, c.config.Name, nil); err != nil {
		return status, err
	}
	facts := verdict.Stage{Heads: s.heads, Workers: status.Workers, Now: time.Now()}
	for p, head := range s.heads {
		s.heads[p].Incidents = facts.Of(p).Incidents()
		err = cmp.Or(err, s.ledgers[p].FindLastGood(ctx, head, s.heads[p].Incidents)) // the trainer may be about to store one
	}
	status.Verdict = facts.Judge()
	if s.isKeyed() {
		status.Fleet = &Fleet{Column: whole.Layout.Key, Partitions: len(s.heads), Pins: append([]ledger.KeyPin{}, whole.KeyPins...), Trainer: roster.Trainers(status.Workers)}
	}
	if s.isKeyed() && err == nil && status.Fleet.Trainer != nil {
		status.Fleet.Worst, err = roster.AskKeys(ctx, c.conn, c.config.Name, roster.KeyQuery{Search: c.key, Most: listedKeys})
	}
	for i := range status.Workers {
		status.Workers[i].Evidence = nil // the verdict says what it means
	}
	return status, err
}

// Trainer returns the active trainer's state, or nil if only other workers answer.
// For a NATS user who may not ask, it fails within half a second.
func (c *Client) Trainer(ctx context.Context) (*roster.Trainer, error) {
	_, err := c.conn.NATS.Request(streams.Names(c.config.Name).Status(), nil, 500*time.Millisecond)
	if errors.Is(err, nats.ErrNoResponders) {
		return nil, ErrNoWorker
	} else if err != nil {
		return nil, err
	}
	workers, err := roster.Ask(ctx, c.conn, c.config.Name, func(w Worker) bool { return w.Trainer != nil })
	if len(workers) == 0 {
		return nil, err
	}
	return workers[0].Trainer, nil
}
