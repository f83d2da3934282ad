package stage

import (
	"cmp"
	"crypto/rand"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hinge/hinge/internal/buildinfo"
	"github.com/hinge/hinge/internal/compute/simd"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/roster"
)

// monitor gives a worker's account of itself to status, the probes, the metrics
// and the page. It only reads, and never waits for the broker or for a fit.
type monitor struct {
	id      string
	started time.Time
	httpURL string
	guard   *guard.Guard
	unseen  *unseenCategories
	peers   peers

	running  atomic.Pointer[running] // nil while the worker starts
	stopping atomic.Bool
}

// running is what there is to report on once a worker has started.
type running struct {
	backend
	roles
}

func newMonitor(g *guard.Guard) *monitor {
	host, _ := os.Hostname() // only to help a person tell workers apart
	return &monitor{id: host + "-" + strings.ToLower(rand.Text()[:8]), started: time.Now(), guard: g, unseen: newUnseenCategories()}
}

func (m *monitor) status() roster.Worker {
	status := roster.Worker{
		ID: m.id, Version: buildinfo.Version(), SIMD: simd.Path(), Started: m.started.UTC(), HTTP: m.httpURL,
		Activity: "starting", NotReady: m.notReady(), Warnings: m.guard.Warnings(),
	}
	r := m.running.Load()
	if r == nil {
		return status
	}
	var doing []string
	if status.Trainer = m.trainer(); r.standby != nil {
		doing = append(doing, "standing by")
	}
	if status.Trainer != nil {
		doing[0] = "training"
	}
	if r.scorer != nil {
		status.Scorer = r.scorer.status()
		status.Scorer.Unseen = m.unseen.counts()
		doing = append(doing, "scoring")
	}
	if r.routing != nil {
		status.Router = r.routing.status()
	}
	if status.Router != nil {
		doing = []string{strings.Join(doing, ", "), "routing"}
	}
	status.Activity, status.Evidence = strings.Join(doing, " and "), m.evidence(r, status.Trainer)
	return status
}

// trainer returns nil unless this worker is the active one.
func (m *monitor) trainer() *roster.Trainer {
	if r := m.running.Load(); r != nil && r.standby != nil {
		return r.standby.training.Load()
	}
	return nil
}

// notReady says why the worker cannot work, or nothing. One that only lacks a
// first model is ready: it needs input to get one.
func (m *monitor) notReady() string {
	switch r := m.running.Load(); {
	case r == nil:
		return "starting: " + cmp.Or(m.guard.Trouble(), "waiting for the broker")
	case m.stopping.Load():
		return roster.Stopping
	default:
		return r.conn.Trouble()
	}
}
