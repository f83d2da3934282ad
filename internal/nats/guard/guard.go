// Package guard is the one place where a worker admits that something is wrong.
//
// Work that keeps failing, and a role that has input but makes no progress, are
// trouble: the worker is not ready. What has gone wrong without stopping it is
// a warning. Both reach the log and `hinge status`, with their remedy.
package guard

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// troubleAfter lets a short failure, such as a lost race for a sequence, pass as routine.
	troubleAfter = 500 * time.Millisecond
	// logEvery keeps a lasting fault from flooding the log.
	logEvery = 30 * time.Second
	// keepWarnings is long enough for someone who was paged to come and look.
	keepWarnings = time.Hour
)

// Guard collects a worker's troubles and warnings. It is safe for concurrent use.
type Guard struct {
	log *slog.Logger

	mu       sync.Mutex
	troubles map[*Task]string
	warnings map[string]Warning // by topic
}

// Warning is something that went wrong lately.
type Warning struct {
	At   time.Time `json:"at"` // when it last happened
	Text string    `json:"text"`
}

// New returns a Guard that has nothing to report.
func New(log *slog.Logger) *Guard {
	return &Guard{log: log, troubles: map[*Task]string{}, warnings: map[string]Warning{}}
}

// Trouble says why the worker cannot work, or nothing.
func (g *Guard) Trouble() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return strings.Join(slices.Compact(slices.Sorted(maps.Values(g.troubles))), "; ")
}

// Warn keeps a warning for status, in place of the last one on its topic. The caller logs it.
func (g *Guard) Warn(topic, text string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.warnings[topic] = Warning{At: time.Now().UTC(), Text: text}
}

// Withdraw removes the warning on a topic, if there is one.
func (g *Guard) Withdraw(topic string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.warnings, topic)
}

// Latest returns the newest warning whose topic starts with prefix, or the zero Warning.
func (g *Guard) Latest(prefix string) (latest Warning) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for topic, w := range g.warnings {
		if strings.HasPrefix(topic, prefix) && w.At.After(latest.At) {
			latest = w
		}
	}
	return latest
}

// Warnings returns the recent ones, newest first.
func (g *Guard) Warnings() []Warning {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.warnings, func(_ string, w Warning) bool { return time.Since(w.At) > keepWarnings })
	recent := slices.AppendSeq([]Warning{}, maps.Values(g.warnings))
	slices.SortFunc(recent, func(a, b Warning) int { return b.At.Compare(a.At) })
	return recent
}

// Task is work that is tried until it succeeds. It is for one goroutine.
type Task struct {
	guard  *Guard
	name   string
	failed time.Time // when the present run of failures began
	logged time.Time
}

// Task returns a task with a name such as "storing outputs".
func (g *Guard) Task(name string) *Task { return &Task{guard: g, name: name} }

// Report takes the outcome of a try. Failures are trouble once they have gone on for a moment.
func (t *Task) Report(err error) {
	switch {
	case err == nil:
		if !t.logged.IsZero() {
			t.guard.log.Info("recovered", "task", t.name)
		}
		t.End()
	case t.failed.IsZero():
		t.failed = time.Now()
	case time.Since(t.failed) > troubleAfter:
		t.Fail(err)
	}
}

// Fail makes an error trouble at once.
func (t *Task) Fail(err error) {
	if time.Since(t.logged) > logEvery {
		t.guard.log.Warn("not ready; will keep trying", "task", t.name, "error", err)
		t.logged = time.Now()
	}
	t.guard.mu.Lock()
	defer t.guard.mu.Unlock()
	t.guard.troubles[t] = t.name + ": " + err.Error()
}

// End withdraws the task's trouble, as when the work is given up.
func (t *Task) End() {
	if !t.logged.IsZero() {
		t.guard.mu.Lock()
		defer t.guard.mu.Unlock()
		delete(t.guard.troubles, t)
	}
	t.failed, t.logged = time.Time{}, time.Time{}
}
