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

// serving has the models that answer users: one, or one for each key. It is safe for concurrent use.
type serving interface {
	// loadNow loads what the heads name now, and load keeps that up to date until ctx ends.
	loadNow(ctx context.Context)
	load(ctx context.Context) error
	// current returns the model that serves, or with keys a shared one. It is nil before the first.
	current() *model.Model
	awaitFirst(ctx context.Context) bool
	// predict takes what current returned. It fails only when ctx ends.
	predict(ctx context.Context, m *model.Model, rows model.Rows, reasons int) (model.Predictions, error)
	// isWarm reports whether predict would fetch nothing.
	isWarm(rows model.Rows) bool
}

// models keeps the serving model of a stage with no key in memory: the pinned one, else the newest.
type models struct {
	ledger   *ledger.Ledger
	heads    *heads
	log      *slog.Logger
	decision model.Decision              // the config's, which overrides a model's own
	serving  atomic.Pointer[model.Model] // nil before the first

	mu     sync.Mutex
	chosen ledger.Head // the head that chose serving

	// These are loadNow's.
	failed  ledger.Object // the last that could not be loaded
	loading *guard.Task
}

func newModels(l *ledger.Ledger, h *heads, decision model.Decision, log *slog.Logger, g *guard.Guard) *models {
	return &models{ledger: l, heads: h, decision: decision, log: log, loading: g.Task("loading the model to serve")}
}

// install notes a head and the model that it serves. Either is ignored if it has been overtaken.
func (m *models) install(head ledger.Head, served *model.Model) {
	m.mu.Lock()
	if head.After(m.chosen) {
		if (head.Pinned == nil) != (m.chosen.Pinned == nil) || head.Pinned != nil || m.serving.Load() == nil {
			m.log.Info("serving a model", "version", served.Version(), "pinned", head.Pinned != nil)
		}
		m.chosen = head
		m.serving.Store(served.WithDecision(m.decision))
	}
	m.mu.Unlock()
	m.heads.see(head)
}

func (m *models) current() *model.Model  { return m.serving.Load() }
func (m *models) isWarm(model.Rows) bool { return true }

func (m *models) predict(_ context.Context, served *model.Model, rows model.Rows, reasons int) (model.Predictions, error) {
	return served.PredictWithEffects(rows, reasons), nil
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

func (m *models) load(ctx context.Context) error {
	m.heads.await(ctx, func(ledger.Head) bool {
		m.loadNow(ctx)
		return false
	})
	return nil
}

// loadNow leaves the last model in place if the wanted one is unusable.
func (m *models) loadNow(ctx context.Context) {
	head, _ := m.heads.watch()
	m.mu.Lock()
	have := m.chosen.Serving()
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

func (m *models) awaitFirst(ctx context.Context) bool {
	return m.heads.await(ctx, func(ledger.Head) bool { return m.serving.Load() != nil })
}
