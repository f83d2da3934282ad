package backtest

import (
	"slices"
	"strings"

	"github.com/hinge/hinge/internal/nulljson"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// KeyFigures are those of one key's judged rows.
type KeyFigures struct {
	Task             solver.Task `json:"-"`
	Key              string      `json:"key"`
	Rows             int         `json:"rows"`
	OwnModelShare    float64     `json:"own_model_share"` // of the rows; the shared model answered the rest
	Accuracy         float64     `json:"accuracy" only:"classify"`
	OneModelAccuracy float64     `json:"one_model_accuracy" only:"classify"`

	AlertRate         float64  `json:"alert_rate" only:"detect"`
	OneModelAlertRate float64  `json:"one_model_alert_rate" only:"detect"`
	AUC               *float64 `json:"auc" only:"detect"`
	OneModelAUC       *float64 `json:"one_model_auc" only:"detect"`

	MAE         float64 `json:"mae" only:"regress"`
	OneModelMAE float64 `json:"one_model_mae" only:"regress"`
}

// MarshalJSON writes unknown figures as null.
func (k KeyFigures) MarshalJSON() ([]byte, error) { return nulljson.MarshalFor(k, k.Task) }

// KeyTally counts by key how often its answers were right, and those of one model for all keys. The zero KeyTally is empty and ready.
type KeyTally struct {
	all   keyHits
	byKey map[string]*keyHits
}

type keyHits struct{ rows, own, right, oneRight int }

func (h keyHits) figures(key string) KeyFigures {
	n := float64(h.rows)
	return KeyFigures{Key: key, Rows: h.rows, OwnModelShare: float64(h.own) / n, Accuracy: float64(h.right) / n, OneModelAccuracy: float64(h.oneRight) / n}
}

// Add counts one row.
func (t *KeyTally) Add(answer model.Answer, right, oneRight bool) {
	if t.byKey == nil {
		t.byKey = map[string]*keyHits{}
	}
	hits := t.byKey[answer.Key]
	if hits == nil {
		hits = new(keyHits)
		t.byKey[strings.Clone(answer.Key)] = hits // which may be a view of a whole batch
	}
	for _, h := range []*keyHits{&t.all, hits} {
		*h = keyHits{h.rows + 1, h.own + count(answer.Own), h.right + count(right), h.oneRight + count(oneRight)}
	}
}

// Total returns the figures of all keys together.
func (t *KeyTally) Total() KeyFigures { return t.all.figures("") }

// ByKey returns the worst keys first, in the order in which a worker lists them.
func (t *KeyTally) ByKey() []KeyFigures {
	all := make([]KeyFigures, 0, len(t.byKey))
	for key, hits := range t.byKey {
		all = append(all, hits.figures(key))
	}
	state := func(f KeyFigures) model.KeyState {
		return model.KeyState{Key: f.Key, Tested: f.Rows, Accuracy: f.Accuracy}
	}
	slices.SortFunc(all, func(a, b KeyFigures) int { return state(a).Compare(state(b)) })
	return all
}
