package stage

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/stage/internal/outbox"
)

// eraser deletes from the broker what still holds the rows that the learner has forgotten.
// It works beside the trainer, since it reads whole streams, and any of its steps may be repeated.
type eraser struct {
	config  configs.Config
	backend partition
	term    *ledger.Term
	wanted  chan uint64 // the number up to which forgets are ready for it
}

func newEraser(config configs.Config, b partition, term *ledger.Term) *eraser {
	return &eraser{config: config, backend: b, term: term, wanted: make(chan uint64, 1)}
}

// eraseUpTo never waits. It is for one goroutine.
func (e *eraser) eraseUpTo(number uint64) {
	select {
	case <-e.wanted:
	default:
	}
	e.wanted <- number
}

// run erases until ctx ends.
func (e *eraser) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case number := <-e.wanted:
			// This ends only with the term, or on a record that is not hinge's.
			err := e.backend.conn.Retry(ctx, "deleting forgotten rows", func() error { return e.eraseAll(ctx, number) })
			if err != nil && ctx.Err() == nil && !errors.Is(err, ledger.ErrFenced) {
				e.warn("a forget could not be finished: " + err.Error())
			}
		}
	}
}

func (e *eraser) eraseAll(ctx context.Context, upTo uint64) error {
	all, err := e.backend.ledger.ListForgets(ctx)
	if err != nil {
		return err
	}
	for _, f := range all {
		if f.Number <= upTo && f.Applied != nil && f.Erased == nil {
			if err := e.erase(ctx, f); err != nil {
				return err
			}
		}
	}
	return e.backend.ledger.ExpireForgets(ctx, streams.Start(e.backend.streams.StreamFor(e.config.ResolvedSubjects().Train)))
}

func (e *eraser) erase(ctx context.Context, f ledger.Forget) error {
	f.Erased = new(ledger.Erased)
	if f.Reset {
		return e.term.NoteForget(ctx, f)
	}
	search := rowSearch{config: e.config, backend: e.backend, forget: f, ids: f.IDs(), keys: f.KeyIDs()}
	versions, err := search.findModels(ctx)
	if err != nil {
		return err
	}
	if err := e.deleteVectors(ctx, &search); err != nil {
		return err
	}
	inUse, err := e.backend.ledger.Delete(ctx, versions...)
	if err != nil {
		return err
	}
	f.Erased.Models = len(versions) - len(inUse)
	for _, version := range inUse {
		f.Erased.InUse.Add(version)
	}
	if err := e.term.SweepBefore(ctx, f.At); err != nil {
		return err
	}
	e.tell(f)
	return e.term.NoteForget(ctx, f)
}

// deleteVectors asks for one message at a time, which works on any stream and needs no consumer.
func (e *eraser) deleteVectors(ctx context.Context, search *rowSearch) error {
	nc, subject, erased := e.backend.conn, e.config.ResolvedSubjects().Vectors, search.forget.Erased
	erased.ReportStream = e.backend.streams.StreamFor(subject).Config.Name
	for seq := uint64(0); ; {
		msg, err := nc.After(ctx, erased.ReportStream, subject, seq)
		if msg == nil {
			return err
		}
		seq = msg.Seq
		if !e.holdsRows(msg, search) {
			continue
		}
		if erased.Cause == "" { // a refusal would be the same for the rest, and may take seconds
			err := nc.Retry(ctx, "deleting a message on "+subject, func() error { return nc.Delete(ctx, erased.ReportStream, seq) })
			if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err == nil {
				erased.Vectors++
				continue
			}
			erased.Cause = err.Error()
		}
		erased.Undeleted.Add(seq)
	}
}

// holdsRows reports whether a message on vectors lists a forgotten row, or one without its id that may be.
func (e *eraser) holdsRows(msg *conn.Stored, search *rowSearch) bool {
	ours := strings.HasPrefix(msg.Header(jetstream.MsgIDHeader), outbox.Prefix(e.config.Name, e.backend.role()))
	version, _ := strconv.ParseUint(msg.Header(conn.ModelHeader), 10, 64)
	if !ours || version > search.forget.Applied.LastModel || len(msg.Data) == 0 {
		return false
	}
	limits := model.DefaultSpec().Limits // those of the config are for input
	limits.Features = math.MaxInt32 / 2
	ids, keys := []string{""}, []string{""}
	if table, err := arrowio.Decode(msg.Data, limits); err == nil {
		ids, keys = table.Rows().IDs(e.config.Columns.ID), table.Rows().IDs("key")
	}
	late := search.since != nil && msg.At.Add(e.backend.conn.ClockSkew()).After(time.Unix(0, search.since.Time))
	for i, id := range ids {
		switch isKey := search.keys.Has(keys[i]); {
		case len(search.keys) > 0 && !isKey && keys[i] != "": // a shared model's rows may be of any key
		case len(search.ids) == 0 && (isKey || late), search.ids.Has(id), id == "" && late:
			return true
		}
	}
	return false
}

// tell logs the outcome, since the command that asked may be long gone.
func (e *eraser) tell(f ledger.Forget) {
	erased := f.Erased
	e.backend.conn.Log.Info("forgot rows", "forget", f.Number, "window_rows", f.Applied.Learned, "waiting", f.Applied.Waiting,
		"models_deleted", erased.Models, "vectors_deleted", erased.Vectors, "input_sequences", erased.Inputs.First)
	for _, version := range erased.InUse.First {
		e.warn(fmt.Sprintf("model %d holds forgotten rows, and stays for as long as it is pinned or the newest", version))
	}
	if left := erased.Undeleted; left.Count > 0 {
		e.warn(fmt.Sprintf("forgotten rows are still in stream %s, in %d of its messages, from the sequences %v on: %s", erased.ReportStream, left.Count, left.First, erased.Cause))
	}
}

func (e *eraser) warn(text string) {
	e.backend.conn.Log.Warn(text)
	e.backend.conn.Guard.Warn(withoutCounts(text), text)
}
