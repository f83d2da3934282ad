package model

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/hinge/hinge/internal/nulljson"
	"github.com/hinge/hinge/solver"
)

// KeysState sums up a Fleet's keys.
type KeysState struct {
	Keys      int `json:"keys"`       // that have a window of their own
	OwnModels int `json:"own_models"` // of those, the ones that their own Model answers for
	Troubled  int `json:"troubled"`   // and the ones with a Problem

	Worst []KeyState `json:"worst,omitempty"` // a few of the troubled

	Full       string `json:"full,omitempty"` // why new keys stay on the shared Model, if they do
	TurnedAway int64  `json:"turned_away"`    // labelled rows of such keys
}

// KeyState describes one key.
type KeyState struct {
	Task       solver.Task `json:"task,omitempty"`
	Key        string      `json:"key"`
	Partition  int         `json:"partition"`
	RowsSeen   int64       `json:"rows_seen"`
	WindowRows int         `json:"window_rows"`
	OwnModel   bool        `json:"own_model"`
	LastRow    time.Time   `json:"last_row"`

	// These are of its latest labelled rows, up to 64, whichever Model predicted them.
	Tested           int     `json:"tested"`
	Accuracy         float64 `json:"accuracy" only:"classify"`
	MajorityAccuracy float64 `json:"majority_accuracy" only:"classify"`
	AlertRate        float64 `json:"alert_rate" only:"detect"`
	MAE              float64 `json:"mae" only:"regress"`
	MeanMAE          float64 `json:"mean_mae" only:"regress"`

	Problem string `json:"problem"` // with its predictions or its Model; empty when all is well
}

// MarshalJSON writes unknown figures as null.
func (k KeyState) MarshalJSON() ([]byte, error) { return nulljson.MarshalFor(k, k.Task) }

// UnmarshalJSON reads what MarshalJSON writes.
func (k *KeyState) UnmarshalJSON(data []byte) error { return nulljson.Unmarshal(data, k) }

// Compare puts the worse of two keys first: one with a Problem, and then the one with the larger share of errors or alerts, where few rows count for little.
// A regression goes by its error as a share of the mean's, since keys may differ in scale.
func (k KeyState) Compare(other KeyState) int {
	errors := func(s KeyState) float64 {
		const benefitOfDoubt = 8 // rows
		if s.Tested == 0 {
			return 0
		}
		share := [...]float64{solver.Classify: 1 - s.Accuracy, solver.Detect: s.AlertRate, solver.Regress: s.MAE / max(s.MeanMAE, math.SmallestNonzeroFloat64)}[s.Task]
		return share * float64(s.Tested) / float64(s.Tested+benefitOfDoubt)
	}
	return cmp.Or(oneIf(other.Problem != "")-oneIf(k.Problem != ""), cmp.Compare(errors(other), errors(k)), cmp.Compare(k.Key, other.Key))
}

// worstKeys is how many State names.
const worstKeys = 5

// State is Learner.State for all the keys together. Metrics and Serving are of whichever
// Model answered each row, and Rescales, Relevance and the members' weights of the shared one.
func (f *Fleet) State() State {
	s, t, kind := f.shared.State(), &f.keys, f.shared.columns.labelKind
	s.WindowRows, s.Classes, s.Metrics = t.windowRows, nil, f.served.metrics(kind)
	s.Serving = f.served.describeServing(s.Metrics, kind)
	s.Serving.Findings, s.KeptOut = slices.Concat(s.Serving.Findings, f.served.failures), 0
	for i := range s.Members {
		s.Members[i].Comparison = f.served.compare(i)
	}
	if f.shared.model != nil {
		s.Problem = ""
	}
	s.Keys = &KeysState{Keys: len(t.byName), OwnModels: t.ownModels, Troubled: len(t.troubled), Full: t.full, TurnedAway: t.turnedAway}
	if t.worst == nil && len(t.troubled) > 0 {
		t.worst = f.worstOf(slices.Collect(maps.Keys(t.troubled)), worstKeys)
	}
	s.Keys.Worst = t.worst
	return s
}

// Keys returns at most so many of the keys that contain a text, in any letter case: one that is just that text, and
// then the worst first. It also counts all that do. It may be called at any time, from any goroutine.
func (f *Fleet) Keys(search string, most int) (keys []KeyState, found int) {
	t, folded := &f.keys, strings.ToLower(search)
	t.mu.Lock()
	defer t.mu.Unlock()
	if exact := t.byName[search]; exact != nil && most > 0 {
		keys, found = append(keys, f.describe(exact)), 1
	}
	var others []*keyed
	for name, k := range t.byName {
		if name != search && (search == "" || strings.Contains(strings.ToLower(name), folded)) {
			others = append(others, k)
		}
	}
	return append(keys, f.worstOf(others, most-len(keys))...), found + len(others)
}

func (f *Fleet) worstOf(keys []*keyed, most int) (worst []KeyState) {
	for _, k := range keys {
		s := f.describe(k)
		if at, _ := slices.BinarySearchFunc(worst, s, KeyState.Compare); at < most {
			worst = slices.Insert(worst[:min(len(worst), most-1)], at, s)
		}
	}
	return worst
}

func (f *Fleet) describe(k *keyed) KeyState {
	s := &k.standing
	state := KeyState{
		Task: f.shared.spec.Task,
		Key:  k.name, Partition: f.partition.Number, RowsSeen: k.seen, WindowRows: k.windowRows, OwnModel: k.own, LastRow: instantOf(k.lastRow),
		Tested: s.tested, Accuracy: ratio(bits.OnesCount64(s.right), s.tested), MajorityAccuracy: ratio(bits.OnesCount64(s.majority), s.tested),
		Problem: f.keys.troubled[k],
	}
	switch state.Task {
	case solver.Classify:
		return state
	case solver.Detect:
		state.AlertRate = 1 - state.Accuracy
	case solver.Regress:
		state.MAE, state.MeanMAE = s.mae, s.meanMAE
	}
	state.Accuracy, state.MajorityAccuracy = math.NaN(), math.NaN()
	return state
}
