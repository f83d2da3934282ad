package stage

import (
	"cmp"

	"github.com/hinge/hinge/internal/nats/roster"
)

// evidence gathers what the verdict needs beyond a worker's status. The trainer is nil unless it is this worker.
func (m *monitor) evidence(r *running, trainer *roster.Trainer) *roster.Evidence {
	e := &roster.Evidence{LastReject: m.guard.Latest(rejectTopic), SawScorer: m.peers.sawScorer.Load()}
	if firstSeen := m.peers.firstSeen.Load(); firstSeen != nil {
		e.FirstSeen = *firstSeen
	}
	if r.scorer != nil {
		r.scorer.predictor.scored.Report(e)
	}
	served := r.models.serving.Load()
	if served != nil {
		s, wanted := served.Summary(), r.models.decision
		e.Model, e.Undecided = s.Version, s.Decides == "vote" && (len(wanted.Costs) > 0 || wanted.Threshold > 0)
		if imported := s.Rows < 0; !s.Converged && !imported {
			e.Unconverged = cmp.Or(s.Advice, "the model in use is not the optimum")
		}
	}
	if trainer != nil {
		e.Window = trainer.Profile()
		for _, member := range trainer.Learner.Members {
			if trouble := troubleOf(member, served.Member(member.Name)); trouble != "" {
				e.MemberTroubles = append(e.MemberTroubles, trouble)
			}
		}
	}
	return e
}
