package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/internal/drift"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/model"
)

// step is a part of the trainer's loop.
type step int32

const (
	reading step = iota
	learning
	updating
	publishing
	saving
)

const (
	// defaultBudget is what a retrain.budget of 0 allows an update.
	defaultBudget = 10 * time.Second
	// writeGrace is how long a model or a checkpoint of gigabytes may take to store.
	writeGrace = time.Minute
)

// activity shows what a trainer is doing to those who may not touch it: status, the metrics, the log and the guard.
type activity struct {
	shown     *atomic.Pointer[roster.Trainer]
	partition int
	tap       *streams.Tap // nil with one partition
	inputs    func() *jetstream.StreamInfo
	budget    time.Duration // of an update, or of a round of relevance
	rounds    int           // that one message may cause
	metrics   *metrics
	log       *slog.Logger
	guard     *guard.Guard

	step  atomic.Int32
	begun atomic.Uint64 // steps of work
}

func (a *activity) begin(s step) {
	a.step.Store(int32(s))
	if s != reading {
		a.begun.Add(1)
	}
}

// progress may be called from any goroutine.
func (a *activity) progress() guard.Progress {
	state, inputs := a.shown.Load(), a.inputs()
	if state == nil {
		return guard.Progress{}
	}
	p := guard.Progress{Waiting: inputs.State.LastSeq > state.Sequence, Done: state.Sequence + a.begun.Load()}
	switch step(a.step.Load()) {
	case reading:
		if a.tap != nil { // it may be waiting for a partition that is further back
			p.Done += a.tap.Pulled()
		}
		p.Cause = fmt.Sprintf("stream %s delivers nothing after sequence %d; see the broker's log, or restart this worker", inputs.Config.Name, state.Sequence)
	case learning:
		p.Grace = time.Duration(a.rounds) * a.budget
		p.Cause = "a message has not been learned, or its rejects not stored; if nothing else is named, send smaller messages, or restart this worker"
	case updating:
		p.Grace, p.Cause = a.budget, "an update has overrun retrain.budget; shrink the window, or check a plugin's solver"
	case publishing, saving:
		p.Grace, p.Cause = writeGrace, "a model or a checkpoint has not been stored; if nothing else is named, check the broker's disk and the link to it"
	}
	return p
}

// learner returns the learner's state as it was last shown.
func (a *activity) learner() *model.State { return &a.shown.Load().Learner }

// show copies the trainer's state to where others read it.
func (a *activity) show(input *streams.Reader, learner course) {
	now := &roster.Trainer{Partition: a.partition, Sequence: input.Position().Seq, Lag: input.Pending(), Learner: learner.State()}
	now.Sample = learner.Sample(drift.ProfileRows)
	before := a.shown.Swap(now)
	if before != nil {
		a.metrics.learned.Add(float64(now.Learner.RowsSeen - before.Learner.RowsSeen))
	}
	if a.partition == 0 { // the others have the same
		a.logColumns(cmp.Or(before, new(roster.Trainer)).Learner.Columns, now.Learner.Columns)
	}
}

// logColumns tells of each column that is new, or has another use than before.
func (a *activity) logColumns(before, now []model.ColumnUse) {
	if slices.EqualFunc(before, now, func(b, n model.ColumnUse) bool { return b.Name == n.Name && b.Use == n.Use }) {
		return
	}
	uses := map[string]string{}
	for _, c := range before {
		uses[c.Name] = c.Use
	}
	for _, c := range now {
		if uses[c.Name] != c.Use {
			a.log.Info("column", "name", c.Name, "use", c.Use, "features", c.Features, "note", c.Note)
		}
	}
}

func (a *activity) warn(warnings []string) {
	for _, warning := range warnings {
		topic := withoutCounts(keyNames.ReplaceAllString(warning, ""))
		if a.tap == nil || time.Since(a.guard.Latest(topic).At) > time.Minute { // each partition would say the same
			a.log.Warn(warning)
		}
		a.guard.Warn(topic, warning)
	}
}

// updated takes note of an update's outcome, before the state that follows from it is shown.
func (a *activity) updated(took time.Duration, err error) {
	switch {
	case err == nil:
		a.metrics.updates.Observe(took.Seconds())
	case !errors.Is(err, context.Canceled) && withoutCounts(err.Error()) != withoutCounts(a.learner().Problem):
		a.log.Warn("no new model", "reason", err)
	}
}

var digits, keyNames = regexp.MustCompile(`\d+`), regexp.MustCompile(`^for the key ".*?", `)

// withoutCounts returns what stays the same of a message whose counts change with every batch.
func withoutCounts(text string) string { return digits.ReplaceAllString(text, "") }
