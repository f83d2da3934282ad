package model

import (
	"time"

	"github.com/hinge/hinge/solver"
)

// Spec says what to learn and how. Start from DefaultSpec.
type Spec struct {
	Task solver.Task `yaml:"task"` // default Classify

	Columns Columns `yaml:"columns"`
	Scaler  Choice  `yaml:"scaler"`
	Window  Choice  `yaml:"window"`
	Kernel  Choice  `yaml:"kernel"`
	Solver  Choice  `yaml:"solver"`
	Retrain Retrain `yaml:"retrain"`
	Labels  Labels  `yaml:"labels"`
	Limits  Limits  `yaml:"limits"`

	Relevance Relevance `yaml:"relevance"` // learn a weight for each feature; default off
	Pool      Pool      `yaml:"pool"`      // several SVMs in place of one; default none
	Decision  Decision  `yaml:"decision"`  // costs, a threshold and reasons; default none
	Keys      Keys      `yaml:"keys"`      // with Columns.Key
	Detect    Detect    `yaml:"detect"`    // for that task
}

// Choice picks a plugin and sets its options, in the YAML of a config file:
// "{type: rbf, gamma: 0.5}", or just "linear". Empty is the default plugin.
type Choice string

// Columns gives the input's columns their parts.
type Columns struct {
	Label    string   `yaml:"label"`    // default "label"
	ID       string   `yaml:"id"`       // default "id"; optional in the data unless labels come late
	Features []string `yaml:"features"` // default: every other usable column of the first 200 labelled rows
	Ignore   []string `yaml:"ignore"`   // left out of the default features
	Text     []string `yaml:"text"`     // read from CSV or JSON as text, though they look like numbers
	Words    []string `yaml:"words"`    // free text, whose words are features
	Keep     []string `yaml:"keep"`     // copied to predictions
	Weight   string   `yaml:"weight"`   // multiplies C for its row; default none
	Time     string   `yaml:"time"`     // for time windows; default: when the batch arrived
	Positive string   `yaml:"positive"` // the class that score and probability speak of; default: the predicted one
	Key      string   `yaml:"key"`      // each of its values has a model of its own; default none
	Missing  string   `yaml:"missing"`  // "mean" (the default) or "reject"

	// FromSubject makes text columns of a subject's tokens, counted from 1. It is the stage that adds them to the rows.
	FromSubject map[string]int `yaml:"from_subject"`
}

// Retrain says when a Learner updates its model, and for how long at most.
type Retrain struct {
	Rows    int           `yaml:"rows"`     // new rows that make an update due; default 1
	MinRows int           `yaml:"min_rows"` // no model is made from fewer rows; default 0
	Budget  time.Duration `yaml:"budget"`   // 0, the default, is 10s for an update and 10m for Fit
}

// The defaults of retrain.budget.
const (
	updateBudget = 10 * time.Second
	fitBudget    = 10 * time.Minute
)

// Labels governs labels that arrive apart from their rows.
type Labels struct {
	Wait   time.Duration `yaml:"wait"`   // how long a row or a label waits for the other; default 0, never
	Revise bool          `yaml:"revise"` // a later label replaces that of a row in the window; default off
}

// Limits bound what input may make the program hold.
type Limits struct {
	Classes      int   `yaml:"classes"`       // default 64
	Categories   int   `yaml:"categories"`    // one-hot values of a text column; default 256
	Features     int   `yaml:"features"`      // after lists and text are spread out, but only the values of words and sparse lists; default 16384
	WindowRows   int   `yaml:"window_rows"`   // default 1000000
	WaitingRows  int   `yaml:"waiting_rows"`  // rows and labels that wait for each other; default 1000000
	MessageRows  int   `yaml:"message_rows"`  // default 1000000
	DecodedBytes Bytes `yaml:"decoded_bytes"` // of one message; default 256 MiB
	StateBytes   Bytes `yaml:"state_bytes"`   // of the window and the waiting rows together; default, and 0, 4 GiB
}

// Bytes is a size, which a config may write as 256MiB.
type Bytes int64

// DefaultSpec returns the Spec of an empty config file.
func DefaultSpec() Spec {
	return Spec{
		Columns: Columns{Label: "label", ID: "id", Missing: "mean"},
		Retrain: Retrain{Rows: 1},
		Keys:    defaultKeys,
		Detect:  defaultDetect, Decision: Decision{AlertRate: defaultAlertRate},
		Limits: Limits{
			Classes: 64, Categories: 256, Features: 16384, WindowRows: 1_000_000,
			WaitingRows: 1_000_000, MessageRows: 1_000_000, DecodedBytes: 256 << 20, StateBytes: defaultStateBytes,
		},
	}
}
