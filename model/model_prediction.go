package model

import (
	"fmt"

	"github.com/hinge/hinge/solver"
)

// Predictions holds a Model's answer for each of a batch's rows, in order.
//
// A detector's classes are "false" and "true", which is an alert, and its Score rises with strangeness.
// A regression has the one class "number", and its answers in Value.
type Predictions struct {
	Task      solver.Task
	Version   uint64   // of the model
	LabelKind Kind     // Int, Bool or Text: what Classes stand for; Float for a regression
	Classes   []string // as text: "-1", "true", "late"; shared with the Model, so only to be read
	Positive  string   // the class that Score and Probability speak of; if empty, each row's own

	Class       []int     // an index into Classes; −1 for a BadRow
	Score       []float64 // NaN for a BadRow
	Probability []float64 // NaN until the model is calibrated
	Status      []RowStatus
	Reasons     map[int]string // by row, for each that is not OK; at most MaxReasonBytes long

	// These are nil but for a regression. Low and High bound a 90% interval, and are NaN until the model knows its errors.
	Value, Low, High []float64

	// Unseen counts, by column, the rows whose text is not among the model's categories. It is nil if there are none.
	Unseen map[string]int

	// Effects has, by row, up to MaxEffects features, the largest first, or nil where there is no score. Only PredictWithEffects sets these.
	Effects    [][]Effect
	MaxEffects int

	// Answers says, by row, which Model answered. It is nil unless the rows went by key, and Version is then 0 if several versions did.
	Answers []Answer
}

// Text returns a row's prediction as text, or "" for a BadRow.
func (p *Predictions) Text(row int) string {
	switch {
	case p.Class[row] < 0:
		return ""
	case p.Value != nil:
		return formatFloat(p.Value[row])
	}
	return p.Classes[p.Class[row]]
}

// refuseAll makes each row a BadRow, as far as a judge looks.
func (p *Predictions) refuseAll(reason string) {
	p.Value, p.Reasons = nil, map[int]string{}
	for i := range p.Class {
		p.Class[i], p.Status[i], p.Reasons[i] = -1, BadRow, reason
	}
}

func otherTask(has, wanted solver.Task) string {
	return fmt.Sprintf("its model is one for task %v, and the others are for %v", has, wanted)
}

// Answer says which Model predicted a row.
type Answer struct {
	Key       string // the row's; empty if it has none
	Version   uint64
	Partition int
	Own       bool // it is the key's own, and not a shared one
}

// Bounds on text in Predictions, which let a writer size its output in advance.
const (
	MaxLabelBytes  = 256
	MaxKeyBytes    = 256
	MaxReasonBytes = 200
)

// RowStatus says how far a prediction rests on the row as it was sent.
type RowStatus uint8

// The statuses of a predicted row.
const (
	OK      RowStatus = iota
	Imputed           // a missing cell was filled in
	BadRow            // no prediction
)

// String returns the value of the status column.
func (s RowStatus) String() string { return [...]string{"ok", "imputed", "bad_row"}[s] }
