package stage

import (
	"context"
	"log/slog"
	"sync"

	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/ledger"
)

// heads has the newest known head of one ledger, for those who wait on it.
type heads struct {
	log   *slog.Logger
	guard *guard.Guard

	mu      sync.Mutex
	head    ledger.Head
	changed chan struct{} // closed, and replaced, whenever a head is seen
}

func newHeads(first ledger.Head, log *slog.Logger, g *guard.Guard) *heads {
	return &heads{log: log, guard: g, head: first, changed: make(chan struct{})}
}

// watch returns the newest known head, and a channel that closes at the next change.
func (h *heads) watch() (ledger.Head, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.head, h.changed
}

// see notes a head, unless it has been overtaken. Either way it wakes those who wait.
func (h *heads) see(head ledger.Head) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if head.After(h.head) {
		if head.Forgets(h.head) {
			reportLoss(h.log, h.guard, "the broker has lost control records, perhaps with the checkpoint, the model history and the pin; training goes on from what is left, but check the pin")
		}
		h.head = head
	}
	close(h.changed)
	h.changed = make(chan struct{})
}

// await reports whether a condition, tried at each change, held before ctx ended.
func (h *heads) await(ctx context.Context, holds func(ledger.Head) bool) bool {
	for {
		head, changed := h.watch()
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
