package dashboard

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/hinge/hinge/internal/plots"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// state is the JSON that the page shows.
type state struct {
	Name     string      `json:"name"`
	Task     solver.Task `json:"task"`
	Role     string      `json:"role"`
	Ready    bool        `json:"ready"`    // if not, the figures may be old
	Findings []Finding   `json:"findings"` // the first is the verdict

	Scoring  figure  `json:"scoring"` // rows a second
	Learning figure  `json:"learning"`
	TrainLag *uint64 `json:"train_lag"` // null if unknown
	ScoreLag *uint64 `json:"score_lag"`

	Model     *modelState       `json:"model"`
	Metrics   *model.Metrics    `json:"metrics"`
	Boundary  *boundary         `json:"boundary"`
	History   []point           `json:"history,omitempty"`
	Fleet     *fleetState       `json:"fleet,omitempty"`
	Pool      *poolState        `json:"pool"` // null without one
	Relevance []share           `json:"relevance,omitempty"`
	Columns   []model.ColumnUse `json:"columns,omitempty"`
	Unlisted  int               `json:"unlisted"` // columns beyond those
	Rejects   []Reject          `json:"rejects,omitempty"`
}

type fleetState struct {
	Column           string `json:"column"`
	*model.KeysState        // absent without a trainer
}

type modelState struct {
	Version    uint64 `json:"version"`
	Pinned     bool   `json:"pinned"`
	Method     string `json:"method"`
	Age        figure `json:"age"` // seconds, by the worker's clock
	FitSeconds figure `json:"fit_seconds"`
	Rows       int    `json:"rows"`

	// The rest is of one SVM: in a pool, the member of most weight.
	Member         string          `json:"member"`
	Pairs          int             `json:"pairs"`
	SupportVectors int             `json:"support_vectors"`
	Regions        []int           `json:"regions"` // by rising slack, each support vector once; null if unknown
	Margins        model.Histogram `json:"margins"`
	Threshold      figure          `json:"threshold,omitzero"` // of a detector
	Epsilon        figure          `json:"epsilon,omitzero"`   // of a regression
}

// share is a column's part in what moves the decisions. The last may stand for several.
type share struct {
	Column string `json:"column"`
	Others int    `json:"others"`
	Share  figure `json:"share"`
}

type point struct {
	At      int64  `json:"at"` // milliseconds since 1970
	Version uint64 `json:"version"`

	// It has those of one task.
	Accuracy  *figure `json:"accuracy,omitempty"`
	Majority  *figure `json:"majority,omitempty"`
	Repeat    *figure `json:"repeat,omitempty"`
	AlertRate *figure `json:"alert_rate,omitempty"`
	MAE       *figure `json:"mae,omitempty"`
	MeanMAE   *figure `json:"mean_mae,omitempty"`
	RepeatMAE *figure `json:"repeat_mae,omitempty"`
}

func newPoint(p Point, task solver.Task) point {
	shown, own, constant, repeat := point{At: p.At.UnixMilli(), Version: p.Version}, new(figure(p.Own)), new(figure(p.Constant)), new(figure(p.Repeat))
	switch task {
	case solver.Classify:
		shown.Accuracy, shown.Majority, shown.Repeat = own, constant, repeat
	case solver.Detect:
		shown.AlertRate = own
	case solver.Regress:
		shown.MAE, shown.MeanMAE, shown.RepeatMAE = own, constant, repeat
	}
	return shown
}

// figure is a number that is written briefly, and as null when it is unknown.
type figure float64

func (f figure) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(f), 'g', 5, 64), nil
}

const mostColumns, mostShares = 200, 12

func newState(s Snapshot, now time.Time) state {
	st := state{Name: s.Name, Task: s.Task, Role: s.Role, Ready: s.NotReady == "", Rejects: s.Rejects}
	st.TrainLag, st.ScoreLag = knownLags(s)
	var summary *model.Summary
	if s.Model != nil {
		summary = new(s.Model.Summary())
		st.Model = newModelState(s.Model, now)
		st.Relevance = largestShares(summary.Relevance)
		st.Model.Pinned = s.Pinned != 0 && s.Pinned == summary.Version
		st.Metrics, st.Columns = &summary.Metrics, s.Model.Columns()
	}
	if s.Trainer != nil { // it knows of rows that no model has learned yet
		st.Metrics = &s.Trainer.Serving.Metrics
		if len(s.Trainer.Columns) > 0 {
			st.Columns = s.Trainer.Columns
		}
	}
	if st.Metrics != nil && st.Metrics.Rows <= 0 {
		st.Metrics = nil
	}
	if len(st.Columns) > mostColumns {
		st.Columns, st.Unlisted = notedFirst(st.Columns)[:mostColumns], len(st.Columns)-mostColumns
	}
	for _, p := range s.History {
		if !math.IsNaN(p.Own) {
			st.History = append(st.History, newPoint(p, s.Task))
		}
	}
	if s.Key != "" {
		st.Fleet = &fleetState{s.Key, cmp.Or(s.Trainer, new(model.State)).Keys}
	}
	st.Pool = newPoolState(s, summary)
	st.Findings = s.Findings
	return st
}

// knownLags returns nil for a lag that nobody knows. A worker that is not ready has only old ones.
func knownLags(s Snapshot) (train, score *uint64) {
	if s.NotReady != "" {
		return nil, nil
	}
	if s.Trainer != nil {
		train = &s.TrainLag
	}
	if s.ScorerAnswers {
		score = &s.ScoreLag
	}
	return train, score
}

func notedFirst(columns []model.ColumnUse) []model.ColumnUse {
	return slices.SortedStableFunc(slices.Values(columns), func(a, b model.ColumnUse) int { return len(b.Note) - len(a.Note) })
}

func largestShares(all []model.ColumnShare) (shares []share) {
	for i, c := range all {
		switch {
		case i < mostShares || len(all) == mostShares+1:
			shares = append(shares, share{Column: c.Column, Share: figure(c.Share)})
		case i == mostShares:
			shares = append(shares, share{Others: len(all) - mostShares, Share: figure(c.Share)})
		default:
			shares[mostShares].Share += figure(c.Share)
		}
	}
	return shares
}

func newModelState(served *model.Model, now time.Time) *modelState {
	s, lead := served.Summary(), served.Member("").Summary()
	m := &modelState{
		Version: s.Version, Method: plots.Method(lead), Age: figure(math.NaN()), FitSeconds: figure(s.FitSeconds), Rows: s.Rows,
		Member: leadOf(served).Name, Pairs: len(lead.Pairs), SupportVectors: lead.SupportVectors, Margins: lead.Margins,
		Epsilon: figure(lead.Epsilon),
	}
	if lead.Task == solver.Detect {
		m.Threshold = figure(lead.Threshold)
	}
	if serving := slices.DeleteFunc(slices.Clone(s.Members), func(m model.MemberSummary) bool { return m.Shadow }); len(serving) > 1 {
		m.Method = "a pool of " + strconv.Itoa(len(serving))
	}
	if !s.TrainedAt.IsZero() {
		m.Age = figure(max(0, now.Sub(s.TrainedAt).Seconds()))
	}
	if in := served.VectorsByRegion(); len(in) > 0 && in[model.UnknownRegion] == 0 {
		m.Regions = []int{in[model.OnMargin], in[model.InsideMargin], in[model.OnBoundary], in[model.Misclassified]}
		if lead.Task != solver.Classify {
			m.Regions = []int{in[model.OnBoundary], in[model.Outside]}
		}
	}
	counted := 0
	for _, rows := range m.Margins.Counts {
		counted += rows
	}
	if counted > lead.Rows { // a model stored by an earlier release counts a row once for each pair
		m.Margins.Counts = nil
	}
	return m
}
