package model

import (
	"time"

	"github.com/hinge/hinge/solver"
)

// Report says what a Learner did with a batch.
type Report struct {
	Accepted int // rows that were learned, or that now wait
	Refused  []Refusal
	Warnings []string // each is given once, or every ten minutes of input while its cause lasts

	Unmatched []UnmatchedLabel // those that Refused counts as having expired, oldest first
}

// UnmatchedLabel is a label whose row did not come within labels.wait.
type UnmatchedLabel struct {
	ID    string
	Key   string    // with columns.key
	Since time.Time // when it began to wait; the same for all of a batch
}

// Refusal is a group of rows that were not used, for one kind of cause.
type Refusal struct {
	Rows  []int // positions in the batch; none for labels that came in an earlier one
	Count int
	// Code is bad_columns (the whole batch), bad_row, bad_label, bad_weight,
	// bad_time, bad_id, duplicate_id, unmatched_label or limit.
	Code   string
	Reason string // of the first of the rows
}

// State is what a Learner holds, and what has happened to its input so far.
type State struct {
	Task solver.Task `json:"task"`

	RowsSeen      int64 `json:"rows_seen"` // labelled rows ever learned
	WindowRows    int   `json:"window_rows"`
	WaitingRows   int   `json:"waiting_rows"`   // scored, and waiting for a label
	WaitingLabels int   `json:"waiting_labels"` // came before their rows
	Expired       int64 `json:"expired"`        // rows whose label never came
	Unmatched     int64 `json:"unmatched"`      // labels whose row never came
	Imputed       int64 `json:"imputed"`        // rows learned with a cell filled in
	Refused       int64 `json:"refused"`
	Rescales      int64 `json:"rescales"` // times that the scaler, gamma and vocabulary were set

	Revised int64 `json:"revised,omitempty"` // labels that changed a row in the window

	DelayedRows int   `json:"delayed_rows,omitempty"` // scored, and waiting out detect.delay
	KeptOut     int64 `json:"kept_out,omitempty"`     // scored rows that a detector did not learn, as they were in a burst or wild

	Classes []ClassRows `json:"classes"`
	Columns []ColumnUse `json:"columns"` // none before the first labelled row
	Metrics Metrics     `json:"metrics"` // of the Learner's own Models
	Serving Serving     `json:"serving"`
	Problem string      `json:"problem"` // why there is no new model; empty when all is well

	Relevance []ColumnShare `json:"relevance,omitempty"` // the largest first; none unless Spec.Relevance is on
	Members   []MemberState `json:"members,omitempty"`   // of a pool, whose widest window the fields above describe
	Keys      *KeysState    `json:"keys,omitempty"`      // of a Fleet
}

// MemberState is a member of a Learner's pool.
type MemberState struct {
	Name       string  `json:"name"`
	Shadow     bool    `json:"shadow"`
	Weight     float64 `json:"weight"` // in the last Model
	WindowRows int     `json:"window_rows"`

	Scaler    Choice    `json:"scaler"`
	Relevance Relevance `json:"relevance"`
	Window    Choice    `json:"window"`
	Kernel    Choice    `json:"kernel"`
	Solver    Choice    `json:"solver"`
	Features  []string  `json:"features"` // none if it has all that the pool reads

	Comparison Comparison `json:"comparison"`
	Problem    string     `json:"problem"` // why its last update gave no new model; its last one stays in the pool
}

// ClassRows counts a class's rows in the window.
type ClassRows struct {
	Class string `json:"class"`
	Rows  int    `json:"rows"`
}

// ColumnUse says what becomes of an input column.
type ColumnUse struct {
	Name string `json:"name"`
	// Use is number, boolean, list, text or words for a feature; else label, id,
	// weight, time, key or unused.
	Use      string `json:"use"`
	Features int    `json:"features"` // how many it is spread over; the columns with words share theirs
	Note     string `json:"note"`     // why it is unused, or a warning
}
