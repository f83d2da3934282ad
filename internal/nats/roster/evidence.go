package roster

import (
	"time"

	"github.com/hinge/hinge/internal/drift"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Evidence is what a worker tells only for the sake of the verdict.
type Evidence struct {
	// Of the active trainer.
	Window         []drift.Usual `json:"window,omitempty"`
	MemberTroubles []string      `json:"member_troubles,omitempty"`

	// Of a scorer.
	Scored  []drift.Summary `json:"scored,omitempty"`
	BadRows []model.Finding `json:"bad_rows,omitempty"`

	Task solver.Task `json:"task,omitempty"` // of the worker's config

	// Of the model that the worker has loaded.
	Model       uint64   `json:"model,omitempty"`
	Loaded      []uint64 `json:"loaded,omitempty"`      // with keys, in place of Model: the version of each partition
	Unconverged string   `json:"unconverged,omitempty"` // what to do about it
	Undecided   bool     `json:"undecided,omitempty"`   // it lacks the probabilities for the config's costs or threshold

	LastReject guard.Warning        `json:"last_reject,omitzero"`
	SawScorer  bool                 `json:"saw_scorer,omitempty"` // the stage has had one since this worker started
	FirstSeen  map[string]time.Time `json:"first_seen,omitempty"` // by code, the findings that this worker has now
}
