package backtest

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// KeyValues judges by key the predictions of a detector or a regression, beside those of one model for all keys.
// The zero KeyValues is empty and ready.
type KeyValues struct {
	byKey map[string]*keyValues
	one   Values
	own   int
	leads moments // how much smaller each row's error was than the one model's
}

type keyValues struct {
	keyed, one Values
	own        int
}

// Add counts one row, which has its number in the file. The labels may be nil.
func (t *KeyValues) Add(number int, keyed, one *model.Predictions, row int, labels *model.Column) {
	answer := keyed.Answers[row]
	k := cmp.Or(t.byKey[answer.Key], new(keyValues))
	loss, counted := k.keyed.Add(keyed, row, labels)
	if !counted {
		return
	}
	if t.byKey == nil {
		t.byKey = map[string]*keyValues{}
	}
	if t.byKey[answer.Key] == nil {
		t.byKey[strings.Clone(answer.Key)] = k // which may be a view of a whole batch
	}
	k.own, t.own = k.own+count(answer.Own), t.own+count(answer.Own)
	k.one.Add(one, row, labels)
	if oneLoss, counted := t.one.add(number, one, row, labels, baselines{}); counted {
		t.leads.add(oneLoss - loss)
	}
}

// Compare sets the figures of all the keys together beside the one model's. A detector's have no verdict.
func (t *KeyValues) Compare(keyed Result) *Keys {
	one := t.one.Result()
	keys := &Keys{
		Task: keyed.Task, OwnModelShare: float64(t.own) / float64(keyed.Rows), Metric: Metric("").or(model.Spec{Task: keyed.Task}), Verdict: "unclear",
		OneModel: OneModel{Task: keyed.Task, MAE: one.MAE, AlertRate: one.AlertRate, AUC: one.AUC, AveragePrecision: one.AveragePrecision, Series: one.Series},
		Margin:   math.NaN(),
	}
	if keys.Gain = keys.Metric.Gain(keys.Metric.Of(keyed), keys.Metric.Of(one)); keyed.Task == solver.Regress {
		keys.Margin = chanceDeviations * math.Sqrt(t.leads.squares) / t.leads.count
		keys.judge()
	}
	var aucs, oneAUCs moments
	for key, k := range t.byKey {
		own, one := k.keyed.Result(), k.one.Result()
		keys.ByKey = append(keys.ByKey, KeyFigures{
			Task: keyed.Task, Key: key, Rows: own.Rows, OwnModelShare: float64(k.own) / float64(own.Rows),
			MAE: own.MAE, OneModelMAE: one.MAE, AlertRate: own.AlertRate, OneModelAlertRate: one.AlertRate, AUC: own.AUC, OneModelAUC: one.AUC,
		})
	}
	slices.SortFunc(keys.ByKey, func(a, b KeyFigures) int {
		return cmp.Or(cmp.Compare(b.MAE+b.AlertRate, a.MAE+a.AlertRate), cmp.Compare(a.Key, b.Key)) // a task has one of the two
	})
	for _, k := range keys.ByKey {
		if k.AUC != nil && k.OneModelAUC != nil {
			aucs.add(*k.AUC)
			oneAUCs.add(*k.OneModelAUC)
			keys.MeanAUC, keys.OneModel.MeanAUC = &aucs.mean, &oneAUCs.mean
		}
	}
	return keys
}
