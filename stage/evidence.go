package stage

import (
	"cmp"
	"sync"

	"github.com/hinge/hinge/internal/drift"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/model"
)

// evidence gathers what the verdict needs beyond a worker's status. It takes the partitions that the worker trains.
func (m *monitor) evidence(r *running, held []roster.Trainer) *roster.Evidence {
	e := &roster.Evidence{Task: r.task, LastReject: m.guard.Latest(rejectTopic), SawScorer: m.peers.sawScorer.Load()}
	if firstSeen := m.peers.firstSeen.Load(); firstSeen != nil {
		e.FirstSeen = *firstSeen
	}
	if r.scorer != nil {
		r.scorer.predictor.scored.Report(e)
	}
	served := r.serving.current()
	if served != nil {
		s, wanted := served.Summary(), r.decision
		e.Model, e.Undecided = s.Version, s.Decides == "vote" && (len(wanted.Costs) > 0 || wanted.Threshold > 0)
		if imported := s.Rows < 0; !s.Converged && !imported {
			e.Unconverged = cmp.Or(s.Advice, "the model in use is not the optimum")
		}
	}
	if r.fleet != nil {
		e.Model, e.Loaded = 0, r.fleet.versions()
	}
	if len(held) > 0 {
		e.Window = m.profiles.of(held)
		for _, member := range held[0].Learner.Members {
			if trouble := troubleOf(member, served.Member(member.Name)); trouble != "" {
				e.MemberTroubles = append(e.MemberTroubles, trouble)
			}
		}
	}
	return e
}

// profiles keeps the last profile of a worker's windows, since several may ask before they change.
type profiles struct {
	mu      sync.Mutex
	made    [2]int64 // sums that change whenever a window does
	profile []drift.Usual
}

func (p *profiles) of(held []roster.Trainer) []drift.Usual {
	var now [2]int64
	for _, t := range held {
		now[0], now[1] = now[0]+1+int64(t.Learner.WindowRows)+t.Learner.Rescales, now[1]+t.Learner.RowsSeen
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if now != p.made {
		samples := make([]model.Rows, len(held))
		for i, t := range held {
			samples[i] = t.Sample()
		}
		p.made, p.profile = now, drift.Profile(drift.Interleave(samples))
	}
	return p.profile
}
