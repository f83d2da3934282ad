package backtest

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/testkit/outside"
	"github.com/hinge/hinge/model"
)

// corner is true of about one row in fifteen, and of some at random.
func corner(row int, x, y float64) bool { return x+y > 1.6 && row%3 > 0 || row%97 == 0 }

func TestTheFiguresAreScikitLearns(t *testing.T) {
	t.Parallel()
	python := outside.Python(t, "sklearn")
	spec := model.DefaultSpec()
	spec.Columns.Positive, spec.Decision.Costs = "+1", map[string]float64{"1": 7}
	rows := stream(3000, corner)
	for _, c := range rows.Columns[:2] { // so that scores tie
		for i, v := range c.Floats {
			c.Floats[i] = math.Round(6*v) / 6
		}
	}
	var seen struct{ Label, Class, Score, Probability []float64 }
	got, err := Run(t.Context(), spec, inBatches(rows, 64), Options{Warmup: 200, OnPredictions: func(_ int, rows model.Rows, p model.Predictions) error {
		for i, label := range rows.Column("label").Ints {
			seen.Label, seen.Class, seen.Score = append(seen.Label, float64(label)), append(seen.Class, float64(p.Class[i])), append(seen.Score, p.Score[i])
			if seen.Probability = append(seen.Probability, p.Probability[i]); math.IsNaN(p.Probability[i]) {
				seen.Probability[len(seen.Probability)-1] = -1
			}
		}
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	input, _ := json.Marshal(seen)
	command := exec.CommandContext(t.Context(), python, "-c", `
import json, sys, numpy as np
from sklearn import metrics as m
seen = json.load(sys.stdin)
y, c, s, p = (np.array(seen[key]) for key in ("Label", "Class", "Score", "Probability"))
cost = lambda y, c: m.zero_one_loss(y, c, normalize=False, sample_weight=1 + 6 * y) / len(y)
known, alert = y[p >= 0], p[p >= 0] >= 0.2
print([float(v) for v in (m.roc_auc_score(y, s), m.average_precision_score(y, s), m.balanced_accuracy_score(y, c), cost(y, c),
    m.precision_score(known, alert), m.recall_score(known, alert), alert.mean(), cost(known, alert))])`)
	command.Stdin = strings.NewReader(string(input))
	output, err := command.Output()
	var want []float64
	if err != nil || json.Unmarshal(output, &want) != nil {
		t.Fatalf("%v: %s", err, output)
	}
	at := got.Thresholds[slices.Index(shownThresholds, 0.2)]
	figures := []float64{*got.AUC, *got.AveragePrecision, got.BalancedAccuracy, got.Cost, *at.Precision, *at.Recall, at.AlertRate, at.Cost}
	if !slices.EqualFunc(figures, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		t.Errorf("got %v, want %v", figures, want)
	}
}

func TestAreasOfAKnownRanking(t *testing.T) {
	r := ranking{[]ranked{{score: 0.1}, {score: 0.8, positive: true}, {score: 0.4}, {score: 0.4, positive: true}}}
	if auc, precision := r.areas(); auc != 3.5/4 || math.Abs(precision-(1+2.0/3)/2) > 1e-12 {
		t.Errorf("got %v and %v", auc, precision)
	}
	if auc, _ := (&ranking{r.rows[:1]}).areas(); !math.IsNaN(auc) {
		t.Errorf("with one class, got %v", auc)
	}
}

func TestTuneGoesByCostWhenClassesHaveWeights(t *testing.T) {
	t.Parallel()
	spec, rows := model.DefaultSpec(), stream(2000, func(row int, x, y float64) bool { return x+y > 1.4 && row%4 == 0 })
	spec.Solver = "{c: 0.1, class_weights: {1: 20}}"
	byCost, byAccuracy := mustTune(t, spec, rows, TuneOptions{}), mustTune(t, spec, rows, TuneOptions{Metric: Accuracy})
	if recall := byCost.Winner.HeldOut.Classes[1].Recall; byCost.Metric != Cost || recall < 0.8 || byCost.Trials[0].Figure > byCost.Trials[1].Figure {
		t.Errorf("by %s the winner has the recall %v: %+v", byCost.Metric, recall, byCost.Trials)
	}
	if byAccuracy.Winner.Settings == byCost.Winner.Settings {
		t.Errorf("accuracy chose the same: %+v", byAccuracy.Winner.Trial)
	}
}

func TestAWinnerThatLosesOnTheSecondHalfIsNotPrinted(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	tuning := mustTune(t, model.DefaultSpec(), stream(3000, func(row int, x, y float64) bool {
		if row < 1500 { // a short window wins here, and loses among the noise after it
			return diagonal(row, x, y) == (row/300%2 == 0)
		}
		return diagonal(row, x, y) == (random.IntN(3) > 0)
	}), TuneOptions{})
	if tuning.Winner.Window == 1000 || tuning.Improved || !strings.Contains(tuning.Config, "size: 1000") {
		t.Errorf("%s", fmt.Sprint(tuning.Winner.Trial, tuning.Improved, tuning.Config))
	}
}
