package backtest

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hinge/hinge/internal/nulljson"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Keys sets a model for each key beside one model for all of them, on the same rows.
type Keys struct {
	Task          solver.Task `json:"-"`
	Column        string      `json:"column"`
	Count         int         `json:"count"`           // of the keys that were learned from
	OwnModels     int         `json:"own_models"`      // at the end
	OwnModelShare float64     `json:"own_model_share"` // of the judged rows; the shared model answered the rest

	MeanAUC  *float64 `json:"mean_auc" only:"detect"` // over the keys that have one
	OneModel OneModel `json:"one_model"`

	Metric Metric  `json:"metric"` // of the three fields below
	Gain   float64 `json:"gain"`   // above 0 if keys did better
	Margin float64 `json:"margin"` // the gain or loss that chance alone would pass once in a hundred times
	// Verdict is "better" or "worse" if the Gain is beyond the Margin, and else "unclear".
	Verdict string `json:"verdict"`

	ByKey []KeyFigures `json:"by_key"` // the worst first
}

// MarshalJSON writes unknown figures as null.
func (k Keys) MarshalJSON() ([]byte, error) { return nulljson.MarshalFor(k, k.Task) }

func (k *Keys) judge() {
	if k.Gain > k.Margin {
		k.Verdict = "better"
	} else if k.Gain < -k.Margin {
		k.Verdict = "worse"
	}
}

// OneModel has the figures of the same settings without columns.key, as in a Result.
type OneModel struct {
	Task             solver.Task `json:"-"`
	Accuracy         float64     `json:"accuracy" only:"classify"`
	BalancedAccuracy float64     `json:"balanced_accuracy" only:"classify"`
	Cost             float64     `json:"cost" only:"classify"`
	AUC              *float64    `json:"auc" only:"classify,detect"`
	AveragePrecision *float64    `json:"average_precision" only:"classify,detect"`
	MeanAUC          *float64    `json:"mean_auc" only:"detect"`
	AlertRate        float64     `json:"alert_rate" only:"detect"`
	MAE              float64     `json:"mae" only:"regress"`

	Series []Point `json:"-"` // at the rows of the Result's
}

// MarshalJSON writes unknown figures as null.
func (o OneModel) MarshalJSON() ([]byte, error) { return nulljson.MarshalFor(o, o.Task) }

// Figure is Metric.Of for the one model.
func (o OneModel) Figure(m Metric) float64 {
	return m.Of(Result{MAE: o.MAE, Accuracy: o.Accuracy, BalancedAccuracy: o.BalancedAccuracy, Cost: o.Cost, AUC: o.AUC, AveragePrecision: o.AveragePrecision})
}

// keyedReplay is a replay by key, and in step with it one that has one model.
type keyedReplay struct {
	*replay
	one     *replay // only learns; it is judged here, on the rows that the other is
	oneSaid model.Predictions

	metric     Metric
	oneScore   scoreboard
	tally      KeyTally
	byValue    KeyValues      // in place of those two, for another task
	disputed   map[string]int // by label, the rows that just one of the two got right
	borrowed   int            // rows that another partition's model answered
	partitions int
	order      baselines // of the keys, to tell whether the file is sorted by them
}

func newKeyedReplay(spec model.Spec, options Options) (*keyedReplay, error) {
	keyed, err := newReplay(spec, options)
	if err != nil {
		return nil, err
	}
	one, err := newReplay(withoutKeys(spec), Options{Batch: options.Batch, Warmup: options.Warmup, LabelDelay: options.LabelDelay, judgeFrom: math.MaxInt})
	k := &keyedReplay{replay: keyed, one: one, metric: Metric("").or(spec), disputed: map[string]int{}, partitions: spec.Keys.WithDefaults().Partitions}
	keyed.onJudged = k.judge
	return k, err
}

// withoutKeys returns the spec of one model that does not see the key.
func withoutKeys(spec model.Spec) model.Spec {
	c := &spec.Columns
	without := func(features []string) []string {
		if len(features) == 1 { // none would mean all
			return features
		}
		return slices.DeleteFunc(slices.Clone(features), sameColumn(c.Key))
	}
	c.Features, spec.Pool = without(c.Features), slices.Clone(spec.Pool)
	named := slices.Clone(c.Features)
	for i := range spec.Pool {
		member := &spec.Pool[i].Columns
		member.Features = without(member.Features)
		named = append(named, member.Features...)
	}
	// Two keys may use the same id, so its rows are numbered instead.
	for _, name := range []string{c.Key, c.ID} {
		if name != "" && !slices.ContainsFunc(named, sameColumn(name)) {
			c.Ignore = append(slices.Clip(c.Ignore), name)
		}
	}
	c.Key, c.ID, spec.Keys = "", rowNumberColumn, model.Keys{}
	return spec
}

// sameColumn matches the spellings of a name that a learner does.
func sameColumn(name string) func(string) bool {
	rows := model.Rows{Columns: []model.Column{{Name: name}}}
	return func(other string) bool { return rows.Column(other) != nil }
}

func (k *keyedReplay) step(ctx context.Context, rows model.Rows) error {
	k.oneSaid = model.Predictions{}
	if k.one.learner.Model() != nil && k.judges(rows) {
		k.oneSaid = k.one.learner.predict(rows, 0)
	}
	if err := k.replay.step(ctx, rows); err != nil {
		return err
	}
	keys := keyColumn(rows, k.columns)
	for i := range rows.Len {
		if key := keyAt(keys, i); key != "" {
			k.order.add(key)
		}
	}
	if err := k.one.step(ctx, rows); err != nil {
		return fmt.Errorf("with one model for all keys: %w", err)
	}
	return nil
}

// judge counts it as wrong if the one model has no answer for the row.
func (k *keyedReplay) judge(row int, labels *model.Column, p *model.Predictions) {
	if k.task != solver.Classify {
		k.byValue.Add(k.read+row+1, p, &k.oneSaid, row, labels)
		return
	}
	truth, _ := labels.Label(row, p.LabelKind) // it has been judged by it
	s, one, said := &k.oneScore, &k.oneSaid, ""
	s.costs, s.positive = k.score.costs, k.score.positive
	if one.Class != nil && one.Class[row] >= 0 {
		said = one.Classes[one.Class[row]]
		s.rank(truth, one.Score[row], one.Probability[row])
	}
	s.add(k.read+row+1, truth, said, baselines{})
	right, oneRight := p.Classes[p.Class[row]] == truth, said == truth
	k.tally.Add(p.Answers[row], right, oneRight)
	k.borrowed += count(p.Answers[row].Partition != model.PartitionOf(p.Answers[row].Key, k.partitions))
	k.disputed[truth] += count(right != oneRight)
}

func (k *keyedReplay) result() (Result, error) {
	state := k.learner.State().Keys
	k.warnOfKeys(state)
	result, err := k.replay.result()
	if err != nil {
		return Result{}, err
	}
	if k.task == solver.Classify {
		result.Keys = k.compare(result)
	} else {
		result.Keys = k.byValue.Compare(result)
	}
	result.Keys.Column, result.Keys.Count, result.Keys.OwnModels = k.columns.Key, max(len(k.known.byKey), state.Keys), state.OwnModels
	return result, nil
}

// compare is KeyValues.Compare for a classifier.
func (k *keyedReplay) compare(keyed Result) *Keys {
	one := k.oneScore.result(0)
	keys := &Keys{
		OwnModelShare: k.tally.Total().OwnModelShare, ByKey: k.tally.ByKey(),
		OneModel: OneModel{Accuracy: one.Accuracy, BalancedAccuracy: one.BalancedAccuracy, Cost: one.Cost, AUC: one.AUC, AveragePrecision: one.AveragePrecision, Series: one.Series},
		Metric:   k.metric, Gain: k.metric.Gain(k.metric.Of(keyed), k.metric.Of(one)), Margin: k.margin(), Verdict: "unclear",
	}
	keys.judge()
	return keys
}

// chanceDeviations is what a normal variable passes, on either side, once in a hundred times.
const chanceDeviations = 2.576

// margin is that of McNemar's test, with each row weighed as the metric weighs it.
func (k *keyedReplay) margin() float64 {
	variance := 0.0
	for _, class := range slices.Sorted(maps.Keys(k.disputed)) {
		weight := k.score.costOf(class) / float64(k.score.rows())
		if k.metric == BalancedAccuracy {
			weight = 1 / float64(len(k.disputed)*k.score.class(class).labelled)
		}
		variance += float64(k.disputed[class]) * weight * weight
	}
	return chanceDeviations * math.Sqrt(variance)
}

func (k *keyedReplay) warnOfKeys(state *model.KeysState) {
	// Keys with a row or two never come back either.
	const fewestRowsOfRun = 10
	if k.order.sorted() && k.read >= fewestRowsOfRun*k.order.runs {
		k.notes.warn("the rows are sorted by key, so one model sees one key at a time and looks better than it is; put them in the order they happened")
	}
	if 20*k.borrowed > k.judged() {
		k.notes.warn(fmt.Sprintf("a model of other keys answered %d rows, whose partition had seen only one class; with so few keys, try --set keys.partitions=1", k.borrowed))
	}
	if len(state.Worst) > 0 {
		worst := state.Worst[0]
		k.notes.warn(fmt.Sprintf("%d of the keys had a problem at the end; the worst is %q: %s", state.Troubled, worst.Key, worst.Problem))
	}
}
