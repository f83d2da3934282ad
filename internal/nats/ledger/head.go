// Package ledger keeps what a stage's workers must agree on: who trains, which
// models exist, which is pinned, and where the last checkpoint is.
//
// Each record in the control stream holds the whole of that state, a [Head],
// and is stored only if it directly follows the record it was made from. So the
// last record is the truth, a write that arrives late or twice is refused, and
// a trainer is fenced out as soon as a record names another's claim.
// Models and checkpoints are immutable objects that count once a record names them.
package ledger

import (
	"time"

	"github.com/hinge/hinge/internal/nats/streams"
	"github.com/hinge/hinge/solver"
)

// Head is the state of a stage, or of one of its partitions. What it points to is never changed in place.
type Head struct {
	Format int    `json:"format"`
	Epoch  string `json:"epoch"` // rises, as text, whenever the ledger starts again from empty
	Seq    uint64 `json:"-"`     // of the record
	Layout Layout `json:"layout,omitzero"`

	Claim string `json:"claim,omitempty"` // the term of the one trainer that may write

	Trained     *Manifest `json:"trained,omitempty"`  // the trainer's last model
	Uploaded    *Manifest `json:"uploaded,omitempty"` // the last that a user put
	Pinned      *Manifest `json:"pinned,omitempty"`
	KeyPins     []KeyPin  `json:"key_pins,omitempty"`
	LastVersion uint64    `json:"last_version,omitempty"` // before the stage was repartitioned
	Dropping    []uint64  `json:"dropping,omitempty"`     // versions being removed, which cannot be pinned

	LastForget uint64 `json:"last_forget,omitempty"` // the number of the last that was asked for

	Checkpoint *Checkpoint      `json:"checkpoint,omitempty"`
	Reset      string           `json:"reset,omitempty"` // the id of the last reset
	Start      streams.Position `json:"start,omitzero"`  // the input up to here is forgotten

	Incidents    []Incident `json:"incidents,omitempty"`
	Acknowledged time.Time  `json:"acknowledged,omitzero"` // the incidents that were noticed up to here

	at    time.Time     // when the broker stored the record, or the one before it, or found none
	skew  time.Duration // of the broker's clocks
	first bool          // the stream has no record at all, and Seq is its last sequence

	forget *Forget // to be stored beside this head, in its record alone
}

// After reports whether h is a later state than other. A control stream that
// was cut short reuses its sequences, so a later time counts too.
func (h Head) After(other Head) bool {
	return h.Epoch > other.Epoch || h.Epoch == other.Epoch && h.Seq > other.Seq || h.at.After(other.at.Add(h.skew))
}

// Forgets reports whether h, a later state, comes from a ledger that has lost the record of an earlier one.
func (h Head) Forgets(earlier Head) bool {
	return earlier.Newest() != nil && (h.Epoch != earlier.Epoch || h.Seq < earlier.Seq)
}

// Newest returns the model with the highest version, or nil.
func (h Head) Newest() *Manifest {
	if h.Uploaded.version() > h.Trained.version() {
		return h.Uploaded
	}
	return h.Trained
}

// Serving returns the model that scorers use, or nil.
func (h Head) Serving() *Manifest {
	if h.Pinned != nil {
		return h.Pinned
	}
	return h.Newest()
}

// Chosen returns the serving version if a user has pinned or put it, and 0 while the trainer's newest serves.
func (h Head) Chosen() uint64 {
	if serving := h.Serving(); serving != h.Trained || h.Pinned != nil {
		return serving.version()
	}
	return 0
}

// Versions returns the newest version and the pinned one. Either may be 0, for none.
func (h Head) Versions() (newest, pinned uint64) { return h.Newest().version(), h.Pinned.version() }

// Manifest announces a model.
type Manifest struct {
	Version  uint64    `json:"version"`
	At       time.Time `json:"at"` // when it was published
	Object   Object    `json:"object"`
	Uploaded bool      `json:"uploaded,omitempty"`
	Facts

	// Of a trained model only.
	Position streams.Position `json:"position,omitzero"` // the input that it had read
	Spec     string           `json:"spec,omitempty"`    // a digest of the settings it was fitted with

	// Of a trained pool only, so that its weights can be followed without loading each model.
	RowsSeen int64    `json:"rows_seen,omitempty"`
	Members  []Member `json:"members,omitempty"` // all but the shadows

	parts []Object // while it is pruned: the bundles that it rests on
}

// HasLearned says whether any of its models were trained by the stage. A version in which a user has put one key's has those of the others.
func (m Manifest) HasLearned() bool { return !m.Uploaded || m.Position != streams.Position{} }

// Member is one SVM of a pool.
type Member struct {
	Name   string  `json:"name"`
	Weight float32 `json:"weight"`
	Rows   int     `json:"rows"` // in its window
}

// Facts describe a model to those who list it without loading it.
type Facts struct {
	Rows           int  `json:"rows"`
	Classes        int  `json:"classes"`
	SupportVectors int  `json:"support_vectors"`
	Converged      bool `json:"converged"`

	// With keys: how many have a model of their own, and how many models are new. Rows and SupportVectors are then the sums over those.
	Keys    int `json:"keys,omitempty"`
	Changed int `json:"changed,omitempty"`

	// Recent fractions right, or nil: the model's, and its baselines'.
	Accuracy *float64 `json:"accuracy"`
	Majority *float64 `json:"majority_accuracy"`
	Repeat   *float64 `json:"repeat_accuracy"`

	// Those of the other tasks, or nil: a detector's share of alerts, and the mean errors of a regression and of its baselines.
	Task      solver.Task `json:"task,omitempty"`
	AlertRate *float64    `json:"alert_rate,omitempty"`
	MAE       *float64    `json:"mae,omitempty"`
	MeanMAE   *float64    `json:"mean_mae,omitempty"`
	RepeatMAE *float64    `json:"repeat_mae,omitempty"`
}

func (m *Manifest) version() uint64 {
	if m == nil {
		return 0
	}
	return m.Version
}

// Checkpoint is a trainer's saved learner, and its place in the input.
type Checkpoint struct {
	Object      Object           `json:"object"`
	Position    streams.Position `json:"position"`
	Unpublished bool             `json:"unpublished,omitempty"` // the learner's model had yet to be announced
	LastForget  uint64           `json:"last_forget,omitempty"` // the number of the last that the learner had met

	// Owed are rejects that a replay would not find again, so whoever resumes
	// from here must see that they are stored.
	Owed []Notice `json:"owed,omitempty"`
}

// Notice is a reject that no one message caused, such as a gap.
type Notice struct {
	At       time.Time        `json:"at"` // on the broker's clock
	Subject  string           `json:"subject"`
	Position streams.Position `json:"position"`
	Code     string           `json:"code"`
	Reason   string           `json:"reason"`
}
