package model

// Predictions holds a Model's answer for each of a batch's rows, in order.
type Predictions struct {
	Version   uint64   // of the model
	LabelKind Kind     // Int, Bool or Text: what Classes stand for
	Classes   []string // as text: "-1", "true", "late"; shared with the Model, so only to be read
	Positive  string   // the class that Score and Probability speak of; if empty, each row's own

	Class       []int     // an index into Classes; −1 for a BadRow
	Score       []float64 // NaN for a BadRow
	Probability []float64 // NaN until the model is calibrated
	Status      []RowStatus
	Reasons     map[int]string // by row, for each that is not OK; at most MaxReasonBytes long

	// Unseen counts, by column, the rows whose text is not among the model's categories. It is nil if there are none.
	Unseen map[string]int

	// Effects has, by row, up to MaxEffects features, the largest first, or nil where there is no score. Only PredictWithEffects sets these.
	Effects    [][]Effect
	MaxEffects int

	// Answers says, by row, which Model answered. It is nil unless the rows went by key, and Version is then 0 if several versions did.
	Answers []Answer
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
