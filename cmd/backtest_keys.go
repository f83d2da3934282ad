package cmd

import (
	"cmp"
	"math"
	"slices"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/model"
)

// addKeys sets a backtest by key beside one model, if it had keys.
func addKeys(page *present.Page, r backtest.Result, spec model.Spec) {
	k := r.Keys
	if k == nil {
		return
	}
	page.Heading("A model for each %s, beside one model on the same rows", k.Column)
	page.Row("", "by key", "one model")
	compare := func(name string, metric backtest.Metric) {
		page.Row(name, figure(metric, metric.Of(r)), figure(metric, k.OneModel.Figure(metric)))
	}
	compare("accuracy", backtest.Accuracy)
	compare("balanced accuracy", backtest.BalancedAccuracy)
	if len(r.Costs) > 0 {
		compare("mean cost", backtest.Cost)
	}
	if r.Positive != "" {
		compare("ROC AUC", backtest.AUC)
	}
	page.Line("")
	page.Line("  %s", whetherKeysHelp(k))
	page.Line("  A key's own model answered %s of the rows. At the end %s of %s had one.",
		present.Percent(k.OwnModelShare), present.Count(k.OwnModels), present.Of(k.Count, "key"))
	if k.OwnModelShare < 0.5 {
		page.Line("  The shared model answers for a key until it has %s (keys.min_rows) and two classes.",
			present.Of(spec.Keys.WithDefaults().MinRows, "labelled row"))
	}
	page.Heading("Keys, the worst first")
	addKeyFigures(page, k.ByKey, "one model")
}

func whetherKeysHelp(k *backtest.Keys) string {
	by := difference(k.Metric, math.Abs(k.Gain))
	if k.Metric == backtest.BalancedAccuracy {
		by += " of balanced accuracy"
	}
	switch {
	case k.Verdict == "better":
		return "Keys help: they beat one model by " + by + ", which is more than chance."
	case k.Verdict == "worse":
		return "Keys do not help: one model beats them by " + by + ", which is more than chance."
	case k.Gain == 0:
		return "Keys make no difference: one model does just as well."
	case k.Gain > 0:
		return "Keys make no clear difference: they beat one model by " + by + ", which chance could explain."
	}
	return "Keys make no clear difference: one model beats them by " + by + ", which chance could explain."
}

// addKeyFigures adds a table by key. The rival names the one model that the keys are set beside.
func addKeyFigures(page *present.Page, keys []backtest.KeyFigures, rival string) {
	page.Keys([]string{"rows", "own model", "accuracy", rival}, len(keys), func(i int) (string, []string) {
		k := keys[i]
		return k.Key, []string{present.Count(k.Rows), present.Percent(k.OwnModelShare), present.Percent(k.Accuracy), present.Percent(k.OneModelAccuracy)}
	})
}

// addKeysAdvice sets the best finalist of a tuning by key beside the best one model, which may have other settings.
func addKeysAdvice(page *present.Page, t backtest.Tuning) {
	if t.Default.HeldOut.Keys == nil {
		return
	}
	finalists := []backtest.Finalist{t.Default, t.Winner}
	if t.Auto != nil {
		finalists = append(finalists, t.Auto.Finalist)
	}
	var keyed, one []float64
	for _, f := range finalists {
		keyed, one = append(keyed, t.Metric.Of(f.HeldOut)), append(one, f.HeldOut.Keys.OneModel.Figure(t.Metric))
	}
	best := func(figures []float64) string {
		return figure(t.Metric, slices.MaxFunc(figures, func(a, b float64) int { return cmp.Compare(t.Metric.Gain(a, b), 0) }))
	}
	page.Line("\"one model\" has the same settings and no keys, on the held-out rows.")
	page.Line("The best figure there is %s by key, and %s with one model.", best(keyed), best(one))
	if t.KeyRows < t.Default.Window {
		page.Line("A typical key has %s in the first part, too few to fill its window.", present.Of(t.KeyRows, "row"))
	}
	page.Line("")
}
