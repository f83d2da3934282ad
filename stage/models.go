package stage

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/model"
)

// models follows the ledger, and keeps the serving model in memory: the pinned
// one, else the newest.
type models struct {
	ledger   *ledger.Ledger
	log      *slog.Logger
	guard    *guard.Guard
	decision model.Decision              // the config's, which overrides a model's own
	serving  atomic.Pointer[model.Model] // nil before the first

	mu      sync.Mutex
	head    ledger.Head
	changed chan struct{} // closed, and replaced, when head or serving changes
	chosen  ledger.Head   // the head that chose serving

	// These are loadServing's.
	failed  ledger.Object // the last that could not be loaded
	loading *guard.Task
}

func newModels(l *ledger.Ledger, decision model.Decision, log *slog.Logger, g *guard.Guard) *models {
	return &models{ledger: l, decision: decision, log: log, guard: g, changed: make(chan struct{}), loading: g.Task("loading the model to serve")}
}

// watch returns the newest known head, and a channel that closes at the next change.
func (m *models) watch() (ledger.Head, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.head, m.changed
}

func (m *models) see(head ledger.Head) { m.install(head, nil) }

// install notes a head and, if one is given, the model that it serves. Either
// is ignored if it has been overtaken.
func (m *models) install(head ledger.Head, served *model.Model) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if head.After(m.head) {
		if head.Forgets(m.head) {
			reportLoss(m.log, m.guard, "the broker has lost control records, perhaps with the checkpoint, the model history and the pin; training goes on from what is left, but check the pin")
		}
		m.head = head
	}
	if served != nil && head.After(m.chosen) {
		if (head.Pinned == nil) != (m.chosen.Pinned == nil) || head.Pinned != nil || m.serving.Load() == nil {
			m.log.Info("serving a model", "version", served.Version(), "pinned", head.Pinned != nil)
		}
		m.chosen = head
		m.serving.Store(served.WithDecision(m.decision))
	}
	close(m.changed)
	m.changed = make(chan struct{})
}

// userChoice returns the serving model if a user has pinned or put it, and else nil.
func (m *models) userChoice() *model.Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.chosen.Chosen() == 0 {
		return nil
	}
	return m.serving.Load()
}

// load keeps the serving model up to date until ctx ends.
func (m *models) load(ctx context.Context) error {
	m.await(ctx, func(ledger.Head) bool {
		m.loadServing(ctx)
		return false
	})
	return nil
}

// loadServing leaves the last model in place if the wanted one is unusable.
func (m *models) loadServing(ctx context.Context) {
	m.mu.Lock()
	head, have := m.head, m.chosen.Serving()
	m.mu.Unlock()
	want := head.Serving()
	if want == nil || have != nil && have.Object == want.Object {
		m.failed = ledger.Object{}
		m.loading.Report(nil)
		return
	}
	if want.Object == m.failed {
		return
	}
	loaded, err := m.ledger.Load(ctx, *want)
	switch {
	case err == nil:
		m.loading.Report(nil)
		m.install(head, loaded)
	case ctx.Err() == nil:
		m.failed = want.Object
		m.loading.Fail(fmt.Errorf("cannot load %w; until another model is trained, put or pinned, the last one loaded serves", err))
	}
}

// await reports whether a condition, tried at each change, held before ctx ended.
func (m *models) await(ctx context.Context, holds func(ledger.Head) bool) bool {
	for {
		head, changed := m.watch()
		if holds(head) {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

func (m *models) awaitFirst(ctx context.Context) bool {
	return m.await(ctx, func(ledger.Head) bool { return m.serving.Load() != nil })
}
