// Package router stores predictions once more, a row a message, on the subjects
// that route.subject makes of their values.
//
// It reads the predictions back from their stream, so a row goes where its one
// stored prediction sends it, whichever models have answered it. The outbox
// stores each copy once, so any number of routers may run, though one is enough.
package router

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/internal/nats/token"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/outbox"
)

const (
	// noteEvery is about how much a successor does again after a crash.
	noteEvery = time.Second
	// maxUnstored bounds the copies in memory, each of which has a schema of its own in Arrow.
	maxUnstored = 1024
)

// Rejecter tells of predictions that could not be routed.
type Rejecter interface {
	Refuse(prediction streams.Message, refusal model.Refusal) outbox.Output
	ReportGap(context.Context, streams.Gap) error
}

// Router routes the predictions of one stage. Only Rows and Lag are safe for concurrent use.
type Router struct {
	conn     *conn.Conn
	streams  *streams.Set
	outbox   *outbox.Outbox
	rejecter Rejecter
	copier   copier

	predictions string // the subject
	ownIDs      string // what the ids of this stage's predictions start with
	bucket      string
	opened      streams.Position // the end of the predictions when this worker started

	rows, lag, done, sequence atomic.Uint64
}

// Open notes where routing starts, if no router has run before.
func Open(ctx context.Context, config configs.Config, nc *conn.Conn, set *streams.Set, box *outbox.Outbox, rejecter Rejecter) (*Router, error) {
	template, err := token.ParseTemplate(config.Route.Subject)
	if err != nil {
		return nil, err
	}
	r := &Router{
		conn: nc, streams: set, outbox: box, rejecter: rejecter, copier: newCopier(template, config.Route.Only),
		predictions: config.ResolvedSubjects().Predictions, ownIDs: outbox.Prefix(config.Name, "score"), bucket: streams.Names(config.Name).Progress(),
	}
	r.opened = streams.End(r.stream())
	_, err = r.resume(ctx)
	return r, err
}

func (r *Router) stream() *jetstream.StreamInfo { return r.streams.StreamFor(r.predictions) }

// Rows returns how many rows this worker has routed.
func (r *Router) Rows() uint64 { return r.rows.Load() }

// Lag returns how many messages of predictions wait to be routed.
func (r *Router) Lag() uint64 { return r.lag.Load() }

// Run routes from the noted position until work ends. What it has begun by then, it may finish until finish does.
func (r *Router) Run(work, finish context.Context) error {
	defer r.outbox.Close()
	noted, err := r.resume(work)
	if err == nil {
		err = r.reportGap(work, noted)
	}
	if err != nil {
		return err
	}
	reader := streams.NewReader(r.conn, streams.Query{
		Stream: func() string { return r.stream().Config.Name }, Subjects: []string{r.predictions}, After: noted.Position, Gaps: true,
	})
	defer reader.Close()
	watching, stop := context.WithCancel(work)
	defer stop()
	go r.conn.Guard.Watch(watching, "routing", r.progress)

	for due := time.Now().Add(noteEvery); work.Err() == nil; {
		batch := r.read(work, reader)
		if err := r.route(finish, batch.Messages); err != nil {
			return err
		}
		r.sequence.Store(reader.Position().Seq)
		r.lag.Store(reader.Pending())
		moved := reader.Position() != noted.Position
		if batch.Gap == nil && (!moved || time.Now().Before(due) && work.Err() == nil) {
			continue
		}
		noted, due = progress{Position: reader.Position(), Gap: batch.Gap}, time.Now().Add(noteEvery)
		if err := r.note(finish, noted); err != nil {
			return err
		}
		if err := r.reportGap(finish, noted); err != nil {
			return err
		}
	}
	return nil
}

// read returns nothing if ctx ends.
func (r *Router) read(ctx context.Context, reader *streams.Reader) (batch streams.Batch) {
	_ = r.conn.Retry(ctx, "reading the predictions to route", func() (err error) {
		batch, err = reader.Next(ctx, noteEvery)
		return err
	})
	return batch
}

func (r *Router) route(ctx context.Context, messages []streams.Message) error {
	var outputs []outbox.Output
	copies, maxPayload := 0, r.outbox.MaxPayload(r.copier.filter)
	for i, prediction := range messages {
		if r.isDue(prediction) {
			made, refusal := r.copier.copies(prediction, maxPayload)
			outputs, copies = append(outputs, made...), copies+len(made)
			if refusal != nil {
				outputs = append(outputs, r.rejecter.Refuse(prediction, *refusal))
			}
		}
		if len(outputs) < maxUnstored && i < len(messages)-1 {
			continue
		}
		if err := r.outbox.Store(ctx, outputs...); err != nil {
			return err
		}
		r.rows.Add(uint64(copies))
		r.done.Add(1)
		outputs, copies = outputs[:0], 0
	}
	return nil
}

// isDue leaves out what another stage has stored on the subject, and what this
// one stored while routing was off. A scorer that still lacks the setting is no such time.
func (r *Router) isDue(prediction streams.Message) bool {
	return strings.HasPrefix(prediction.Header.Get(jetstream.MsgIDHeader), r.ownIDs) &&
		(prediction.Header.Get(conn.RouteHeader) != "" || prediction.Position.Time > r.opened.Time)
}

// reportGap stores the reject for the gap of a note, if it has one, and then
// clears it. A successor would not come upon the same gap, so this is what makes it appear once.
func (r *Router) reportGap(ctx context.Context, noted progress) error {
	if noted.Gap == nil {
		return nil
	}
	if err := r.rejecter.ReportGap(ctx, *noted.Gap); err != nil {
		return err
	}
	return r.note(ctx, progress{Position: noted.Position})
}

func (r *Router) progress() guard.Progress {
	stream, sequence := r.stream(), r.sequence.Load()
	return guard.Progress{
		Waiting: stream.State.LastSeq > sequence, Done: sequence + r.done.Load(),
		Cause: fmt.Sprintf("nothing of stream %s has been routed after sequence %d; if nothing else is named, see the broker's log, or restart this worker", stream.Config.Name, sequence),
	}
}
