package stage

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/stage/internal/lease"
)

// share keeps a worker to its even part of the partitions. Each worker counts the others that answer, and
// takes or gives up leases by itself. That only settles who should ask: the leases settle who gets them.
type share struct {
	partitions int
	worker     string
	peers      *peers

	mu    sync.Mutex
	quota int
	held  map[int]*holding
	rises context.Context // ends when the quota does
	rise  context.CancelFunc
}

type holding struct {
	handOver func() // nil until its term has begun
	givenUp  bool
}

// newShare starts with room for one partition, until it has heard of the others.
func newShare(partitions int, worker string, p *peers) *share {
	s := &share{partitions: partitions, worker: worker, peers: p, quota: 1, held: map[int]*holding{}}
	s.rises, s.rise = context.WithCancel(context.Background())
	return s
}

// quotaAmong deals the partitions out in the order of the workers' ids. It is at least 1, so that with
// more workers than partitions any may take one, and none gives its last up.
func quotaAmong(partitions int, worker string, all []roster.Worker) int {
	trainers, before := 1, 0
	for _, w := range all {
		if w.Trains && w.NotReady == "" && w.ID != worker {
			if trainers++; w.ID < worker {
				before++
			}
		}
	}
	if before < partitions%trainers {
		return partitions/trainers + 1
	}
	return max(partitions/trainers, 1)
}

// rebalance follows what has just been heard of the other workers.
func (s *share) rebalance() {
	s.mu.Lock()
	defer s.mu.Unlock()
	was := s.quota
	if s.quota = quotaAmong(s.partitions, s.worker, *s.peers.workers.Load()); s.quota > was {
		s.rise()
		s.rises, s.rise = context.WithCancel(context.Background())
	}
	kept := 0
	for _, p := range slices.Sorted(maps.Keys(s.held)) {
		if h := s.held[p]; h.handOver != nil && !h.givenUp {
			if kept++; kept > s.quota {
				h.givenUp = true
				h.handOver()
			}
		}
	}
}

// reconsider has the workers counted again, since one has left a partition, and may have stopped.
func (s *share) reconsider() {
	if s.partitions > 1 {
		s.peers.nudge()
	}
}

// roomier returns a context that ends when the quota rises.
func (s *share) roomier() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rises
}

// reserve reports whether the worker may ask for a partition's lease. If so, it must release it in the end.
func (s *share) reserve(partition int, beyondQuota bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held) >= s.quota && !beyondQuota {
		return false
	}
	s.held[partition] = new(holding)
	return true
}

// hold says how to end the term of a reserved partition.
func (s *share) hold(partition int, handOver func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held[partition].handOver = handOver
}

// release reports whether the partition was given up for another worker's sake.
func (s *share) release(partition int) (givenUp bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	givenUp = s.held[partition].givenUp
	delete(s.held, partition)
	return givenUp
}

func (s *share) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.held)
}

// vacancy notices a partition that no worker takes, as when they disagree on how many they are.
type vacancy struct {
	lease *lease.Lease
	every time.Duration

	looked time.Time
	free   bool
}

// hasLasted looks at the lease now and then, and reports whether it was free this time and the last.
func (v *vacancy) hasLasted(ctx context.Context) bool {
	if time.Since(v.looked) < v.every {
		return false
	}
	was := v.free
	v.looked, v.free = time.Now(), v.lease.IsFree(ctx)
	return was && v.free
}
