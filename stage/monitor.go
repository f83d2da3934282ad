package stage

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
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
	id       string
	started  time.Time
	httpURL  string
	guard    *guard.Guard
	unseen   *unseenCategories
	peers    peers
	profiles profiles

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
	return &monitor{id: host + "-" + strings.ToLower(rand.Text()[:8]), started: time.Now(), guard: g, peers: peers{nudges: make(chan struct{}, 1)}, unseen: newUnseenCategories()}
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
	held := m.trainers()
	switch {
	case r.standby == nil:
	case len(held) == 0:
		doing = append(doing, "standing by")
	case r.fleet == nil:
		doing, status.Trainer = append(doing, "training"), &held[0]
	default:
		doing = append(doing, fmt.Sprintf("training %d of %d partitions", len(held), len(r.ledgers)))
		status.Trainer, status.Partitions = roster.Sum(held), roster.WithoutColumns(held)
	}
	status.Trains = r.standby != nil && r.fleet != nil
	if r.scorer != nil {
		status.Scorer = r.scorer.status()
		status.Scorer.Unseen = m.unseen.counts()
		doing = append(doing, "scoring")
		if r.fleet != nil {
			status.Scorer.CachedKeys, status.Scorer.Fetches = r.fleet.cache.counts()
			status.Scorer.Model = slices.Max(r.fleet.versions())
		}
	}
	if r.routing != nil {
		status.Router = r.routing.status()
	}
	if status.Router != nil {
		doing = []string{strings.Join(doing, ", "), "routing"}
	}
	status.Activity, status.Evidence = strings.Join(doing, " and "), m.evidence(r, held)
	return status
}

// seats returns none unless the worker runs, and has the train role.
func (m *monitor) seats() []*seat {
	if r := m.running.Load(); r != nil && r.standby != nil {
		return r.standby.seats
	}
	return nil
}

// trainers returns the state of each partition that this worker trains.
func (m *monitor) trainers() (held []roster.Trainer) {
	for _, seat := range m.seats() {
		if t := seat.training.Load(); t != nil {
			held = append(held, *t)
		}
	}
	return held
}

// keys answers a query from the partitions that this worker trains.
func (m *monitor) keys(query roster.KeyQuery) *roster.KeyList {
	list := new(roster.KeyList)
	for _, seat := range m.seats() {
		if fleet := seat.fleet.Load(); fleet != nil {
			keys, found := fleet.Keys(query.Search, query.Most)
			list.Add(roster.KeyList{Keys: keys, Found: found}, query)
		}
	}
	return list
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
