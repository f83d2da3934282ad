package model

import (
	"time"

	"github.com/hinge/hinge/internal/nulljson"
	"github.com/hinge/hinge/solver"
)

// Summary describes a Model. Here, in PairSummary and in Metrics, a figure that
// is unknown is NaN, or −1 for a count, and null in JSON.
// JSON has only the fields that its task uses.
type Summary struct {
	Task      solver.Task `json:"task"`
	Version   uint64      `json:"model_version"` // 0 until Stamp
	TrainedAt time.Time   `json:"trained_at"`
	RowsSeen  int64       `json:"rows_seen"` // labelled rows ever learned
	Rows      int         `json:"rows"`      // in the window
	Features  int         `json:"features"`  // after lists and text are spread out
	LabelKind Kind        `json:"-"`
	Classes   []string    `json:"classes" only:"classify"`

	Scaler Choice  `json:"scaler"`
	Kernel Choice  `json:"kernel"`
	Solver Choice  `json:"solver"`
	Gamma  float64 `json:"gamma"` // as the kernel uses it

	Relevance []ColumnShare `json:"relevance,omitempty"` // the largest first; none unless Spec.Relevance is on

	SupportVectors int     `json:"support_vectors"` // each counted once, however many pairs use it
	Converged      bool    `json:"converged"`
	Advice         string  `json:"advice"`    // what to try, if it did not converge
	Objective      float64 `json:"objective"` // summed over the pairs
	KKTGap         float64 `json:"kkt_gap"`   // the largest of any pair
	FitSeconds     float64 `json:"fit_seconds"`
	Calibrated     bool    `json:"calibrated" only:"classify"` // predictions have probabilities
	// Decides is what chooses its predictions: "costs" or "threshold", or "vote" without them and until they have the probabilities that they need.
	Decides   string             `json:"decides" only:"classify"`
	Costs     map[string]float64 `json:"costs,omitempty"`
	Threshold float64            `json:"threshold,omitempty"` // a probability; or the score above which a detector flags, which is +Inf if it has too few rows
	Positive  string             `json:"positive,omitempty"`  // the class that its scores speak of

	AlertRate float64 `json:"alert_rate" only:"detect"` // that its Threshold was set for
	// These are in the label's units. An error of up to Epsilon costs nothing, and Low and High lead from a prediction to the ends of its interval.
	Epsilon float64 `json:"epsilon" only:"regress"`
	Low     float64 `json:"low" only:"regress"`
	High    float64 `json:"high" only:"regress"`

	// Margins counts each row once: by its smallest y·g(x) in any pair, by a detector's score, or by a regression's error.
	Margins Histogram     `json:"margins"`
	Metrics Metrics       `json:"metrics"`
	Pairs   []PairSummary `json:"pairs" only:"classify"` // (0,1), (0,2) … (1,2) … by position in Classes; one with no classes for another task

	// Members are those of a pool. Its Pairs are theirs, one after another, and Classes those that any but
	// a shadow has. Rows is the widest window's. SupportVectors and Objective are summed over all but the
	// shadows, and Features, Scaler, Kernel, Solver, Gamma and Margins are those of the member of most weight.
	Members []MemberSummary `json:"members,omitempty"`
}

// MemberSummary describes one SVM of a pool.
type MemberSummary struct {
	Name     string  `json:"name"`
	Shadow   bool    `json:"shadow"`
	Weight   float64 `json:"weight"`
	RowsSeen int64   `json:"rows_seen"` // when it was last trained
	Rows     int     `json:"rows"`

	Scaler Choice  `json:"scaler"`
	Kernel Choice  `json:"kernel"`
	Solver Choice  `json:"solver"`
	Gamma  float64 `json:"gamma"`

	SupportVectors int     `json:"support_vectors"`
	Converged      bool    `json:"converged"`
	Objective      float64 `json:"objective"`
	KKTGap         float64 `json:"kkt_gap"`
}

// MarshalJSON writes unknown figures as null.
func (m MemberSummary) MarshalJSON() ([]byte, error) { return nulljson.Marshal(m) }

// UnmarshalJSON reads what MarshalJSON writes.
func (m *MemberSummary) UnmarshalJSON(data []byte) error { return nulljson.Unmarshal(data, m) }

// PairSummary describes the machine that tells two classes apart. A decision
// value above 0 is a vote for ClassA.
type PairSummary struct {
	Version   uint64    `json:"model_version"`
	TrainedAt time.Time `json:"trained_at"`
	RowsSeen  int64     `json:"rows_seen"`
	Rows      int       `json:"rows"` // of the two classes, in the window
	ClassA    string    `json:"class_a"`
	ClassB    string    `json:"class_b"`

	SupportVectors int `json:"support_vectors"`
	OnMargin       int `json:"on_margin"`
	InsideMargin   int `json:"inside_margin"`
	OnBoundary     int `json:"on_boundary"`
	Misclassified  int `json:"misclassified"`
	AtBound        int `json:"at_bound"`
	VectorsAdded   int `json:"vectors_added"` // since the model given to Stamp
	VectorsRemoved int `json:"vectors_removed"`

	Margin     float64 `json:"margin"` // 1/‖w‖
	Bias       float64 `json:"bias"`
	Objective  float64 `json:"objective"`
	KKTGap     float64 `json:"kkt_gap"`
	DualityGap float64 `json:"duality_gap"`
	Converged  bool    `json:"converged"`
	Iterations int     `json:"iterations"`
	FitSeconds float64 `json:"fit_seconds"`

	// These are the whole model's Metrics.
	Accuracy         float64 `json:"accuracy"`
	Kappa            float64 `json:"kappa"`
	MajorityAccuracy float64 `json:"majority_accuracy"`
	RepeatAccuracy   float64 `json:"repeat_accuracy"`

	// In a pool, these say whose pair it is. Otherwise they are empty and 1.
	Member string  `json:"member"`
	Weight float64 `json:"weight"`

	Whole *WholeFigures `json:"-"` // nil for a classifier
}

// WholeFigures repeat, beside each SVM of a detector or a regression, those of the whole Model.
type WholeFigures struct {
	Threshold, Low, High float64
	Metrics              Metrics
}

// Histogram counts values in bins of one width. Counts[i] starts at
// From + i·Width, and the bins at each end also take what lies beyond them.
type Histogram struct {
	From   float64 `json:"from"`
	Width  float64 `json:"width"`
	Counts []int   `json:"counts"` // nil if the solver gives no margins
}

// Metrics judges the predictions made for the latest rows before they were
// learned. Each baseline knows only the labels that the model could have known.
type Metrics struct {
	Task             solver.Task    `json:"task,omitempty"`
	Rows             int            `json:"rows"` // how many predictions are judged
	Accuracy         float64        `json:"accuracy" only:"classify"`
	Kappa            float64        `json:"kappa" only:"classify"`             // Cohen's
	MajorityAccuracy float64        `json:"majority_accuracy" only:"classify"` // of naming the window's commonest class
	RepeatAccuracy   float64        `json:"repeat_accuracy" only:"classify"`   // of repeating the last label
	Classes          []ClassMetrics `json:"classes" only:"classify"`

	AlertRate float64 `json:"alert_rate" only:"detect"` // the share that was flagged

	MAE       float64 `json:"mae" only:"regress"` // the mean absolute error
	RMSE      float64 `json:"rmse" only:"regress"`
	Coverage  float64 `json:"coverage" only:"regress"`   // the share of labels from low to high
	MeanMAE   float64 `json:"mean_mae" only:"regress"`   // of giving the mean of the latest labels
	RepeatMAE float64 `json:"repeat_mae" only:"regress"` // of repeating the last
}

// ClassMetrics is one class's share of Metrics.
type ClassMetrics struct {
	Class     string  `json:"class"`
	Rows      int     `json:"rows"` // that had this label
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
}

// MarshalJSON writes unknown figures as null.
func (s Summary) MarshalJSON() ([]byte, error) { return nulljson.MarshalFor(s, s.Task) }

// UnmarshalJSON reads what MarshalJSON writes.
func (s *Summary) UnmarshalJSON(data []byte) error { return nulljson.Unmarshal(data, s) }

// MarshalJSON writes unknown figures as null.
func (p PairSummary) MarshalJSON() ([]byte, error) { return nulljson.Marshal(p) }

// UnmarshalJSON reads what MarshalJSON writes.
func (p *PairSummary) UnmarshalJSON(data []byte) error { return nulljson.Unmarshal(data, p) }

// MarshalJSON writes unknown figures as null.
func (m Metrics) MarshalJSON() ([]byte, error) { return nulljson.MarshalFor(m, m.Task) }

// UnmarshalJSON reads what MarshalJSON writes.
func (m *Metrics) UnmarshalJSON(data []byte) error {
	*m = withoutAccuracy(solver.Classify, 0)
	return nulljson.Unmarshal(data, m)
}

// MarshalJSON writes unknown figures as null.
func (c ClassMetrics) MarshalJSON() ([]byte, error) { return nulljson.Marshal(c) }

// UnmarshalJSON reads what MarshalJSON writes.
func (c *ClassMetrics) UnmarshalJSON(data []byte) error { return nulljson.Unmarshal(data, c) }
