// Package roster asks a stage's running workers how they are.
package roster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
)

// Nobody knows how many workers there are, so a silence ends the roll call.
const (
	firstWait = 2 * time.Second
	nextWait  = 250 * time.Millisecond
)

// Worker is one worker's account of itself.
type Worker struct {
	ID       string    `json:"id"`
	Version  string    `json:"version"` // of hinge
	SIMD     string    `json:"simd"`
	Started  time.Time `json:"started"`
	HTTP     string    `json:"http"`      // the URL of its page, if it has one
	Activity string    `json:"activity"`  // such as "training and scoring" or "standing by"
	NotReady string    `json:"not_ready"` // why it cannot work; empty when it can

	Warnings []guard.Warning `json:"warnings"` // what has gone wrong lately without stopping it, newest first

	Scorer  *Scorer  `json:"scorer"`           // nil without the score role
	Trainer *Trainer `json:"trainer"`          // nil unless it is the active trainer
	Router  *Router  `json:"router,omitempty"` // nil unless it is the one that routes

	// With keys, Trainer sums up the partitions that the worker holds.
	Trains     bool      `json:"trains,omitempty"` // it has the train role
	Partitions []Trainer `json:"partitions,omitempty"`
	Keys       *KeyList  `json:"keys,omitempty"` // if the request had a KeyQuery

	Evidence *Evidence `json:"evidence,omitempty"`
}

// Stopping is why a worker that has been told to stop is not ready.
const Stopping = "stopping"

// Router is the state of the worker that routes predictions.
type Router struct {
	Rows uint64 `json:"rows"` // routed since the worker started
	Lag  uint64 `json:"lag"`  // messages of predictions yet to route
}

// Scorer is the state of a worker's score role.
type Scorer struct {
	Model uint64 `json:"model_version"` // 0 while it waits for the first
	Rows  uint64 `json:"rows"`          // scored since the worker started
	Lag   uint64 `json:"lag"`           // messages that no scorer has finished

	CachedKeys int    `json:"cached_keys,omitempty"` // whose own models it holds
	Fetches    uint64 `json:"key_fetches,omitempty"` // of keys' models, since the worker started

	Unseen map[string]uint64 `json:"unseen_categories"` // of those rows, by column: the ones with a category that the model had not seen
}

// Trainer is the state of the active trainer.
type Trainer struct {
	Partition int         `json:"partition,omitempty"`
	Sequence  uint64      `json:"sequence"` // in the input stream, read up to here
	Lag       uint64      `json:"lag"`      // messages yet to read
	Learner   model.State `json:"learner"`

	Sample func() model.Rows `json:"-"` // of the window; only the trainer's own worker has it
}

// Ask returns the workers that answer, the active trainer first. If there is an
// enough, it stops at the first worker that satisfies it.
func Ask(ctx context.Context, nc *conn.Conn, stage string, enough func(Worker) bool) ([]Worker, error) {
	return ask(ctx, nc, stage, nil, enough)
}

func ask(ctx context.Context, nc *conn.Conn, stage string, request []byte, enough func(Worker) bool) ([]Worker, error) {
	inbox, err := nc.NATS.SubscribeSync(nc.NATS.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = inbox.Unsubscribe() }() // fails only with the connection
	if err := nc.NATS.PublishRequest(streams.Names(stage).Status(), inbox.Subject, request); err != nil {
		return nil, err
	}
	workers := []Worker{}
	for wait := firstWait; ; wait = nextWait {
		reply, err := inbox.NextMsg(wait)
		if errors.Is(err, nats.ErrTimeout) || errors.Is(err, nats.ErrNoResponders) {
			break
		}
		var w Worker
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = json.Unmarshal(reply.Data, &w)
		}
		if err != nil {
			return nil, err
		}
		if workers = append(workers, w); enough != nil && enough(w) {
			break
		}
	}
	slices.SortFunc(workers, func(a, b Worker) int { return cmp.Or(a.rank()-b.rank(), a.Started.Compare(b.Started)) })
	return workers, nil
}

func (w Worker) rank() int {
	if w.Trainer != nil {
		return 0
	}
	return 1
}
