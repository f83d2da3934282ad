// Package dashboard serves a worker's live, read-only page.
//
// The worker supplies a [Snapshot] on demand. This package turns it
// into the JSON that the page polls, and shares that among all viewers. With no
// viewer, nothing here runs.
package dashboard

import (
	"time"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Snapshot is what a worker knows of its stage at one moment. What the worker
// cannot find out stays zero.
type Snapshot struct {
	Name     string // of the stage
	Task     solver.Task
	Role     string // what this worker does now, such as "training and scoring" or "standing by"
	NotReady string // why this worker cannot work, such as a lost broker

	Findings []Finding // the gravest first, and at least one

	Key    string       // the column, if the stage has a model for each key
	Model  *model.Model // the one that scores: the pinned one, else the newest. With keys it is a shared one.
	Newest uint64       // the newest published version
	Pinned uint64       // the pinned version, or 0

	// Trainer is the state of the active trainer, on whichever worker that
	// runs. It is nil when none answers.
	Trainer *model.State

	ScorerAnswers bool // on any worker; if none does, ScoreLag is unknown

	Scored   uint64 // rows that this worker has scored since it started
	TrainLag uint64 // messages that the trainer has yet to read
	ScoreLag uint64 // messages that no scorer has finished

	// History holds up to a few hundred published models, oldest first. It
	// comes from the broker, so it reaches back before anyone looked.
	History []Point
	Rejects []Reject // the last few, newest first
}

// Point is the record of one published model. An unknown figure is NaN.
type Point struct {
	At                    time.Time
	Version               uint64
	Own, Constant, Repeat float64 // the task's recent figure: the model's, and its baselines'

	// Of a pool only.
	RowsSeen int64
	Members  []Member // all but the shadows
}

// Member is one SVM of a published pool.
type Member struct {
	Name   string
	Weight float64
	Rows   int // in its window
}

// Reject is input that the stage could not use.
type Reject struct {
	At       time.Time `json:"at"`
	Subject  string    `json:"subject"`
	Sequence uint64    `json:"sequence"`
	Rows     int       `json:"rows"` // 0 for a whole message
	Code     string    `json:"code"`
	Reason   string    `json:"reason"`
}
