package stage

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/model"
)

// models follows the ledger, and keeps the serving model in memory: the pinned
// one, else the newest.
type models struct {
	ledger  *ledger.Ledger
	log     *slog.Logger
	serving atomic.Pointer[model.Model] // nil before the first

	mu      sync.Mutex
	head    ledger.Head
	changed chan struct{} // closed, and replaced, when head or serving changes
	chosen  ledger.Head   // the head that chose serving
	failed  ledger.Object // the last that could not be loaded
	problem error         // and why
}

func newModels(l *ledger.Ledger, log *slog.Logger) *models {
	return &models{ledger: l, log: log, changed: make(chan struct{})}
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
		if head.Epoch != m.head.Epoch && m.head.Newest() != nil {
			m.log.Error("the broker has lost the stage's checkpoint, model history and any pin; training starts again from the input that is left")
		}
		m.head = head
	}
	if served != nil && head.After(m.chosen) {
		if (head.Pinned == nil) != (m.chosen.Pinned == nil) || head.Pinned != nil || m.serving.Load() == nil {
			m.log.Info("serving a model", "version", served.Version(), "pinned", head.Pinned != nil)
		}
		m.chosen, m.problem = head, nil
		m.serving.Store(served)
	}
	close(m.changed)
	m.changed = make(chan struct{})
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
	head, have, failed := m.head, m.chosen.Serving(), m.failed
	want := head.Serving()
	if want == nil || have != nil && have.Object == want.Object {
		m.problem, m.failed = nil, ledger.Object{}
		want = nil
	}
	m.mu.Unlock()
	if want == nil || want.Object == failed {
		return
	}
	loaded, err := m.ledger.Load(ctx, *want)
	if err == nil {
		m.install(head, loaded)
	} else if ctx.Err() == nil {
		m.log.Error("cannot load the model to serve", "error", err)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.failed, m.problem = want.Object, err
	}
}

// trouble says why the wanted model is not the one in use, or nothing.
func (m *models) trouble() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.problem == nil {
		return ""
	}
	return "cannot load " + m.problem.Error()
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
