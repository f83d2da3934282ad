package cmd

import (
	"cmp"
	"math"
	"slices"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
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
	switch r.Task {
	case solver.Classify:
		compare("accuracy", backtest.Accuracy)
		compare("balanced accuracy", backtest.BalancedAccuracy)
	case solver.Detect:
		page.Row("flagged", present.Share(r.AlertRate), present.Share(k.OneModel.AlertRate))
	case solver.Regress:
		compare("mean absolute error", backtest.MAE)
	}
	if len(r.Costs) > 0 {
		compare("mean cost", backtest.Cost)
	}
	if r.Positive != "" || r.AUC != nil {
		compare("ROC AUC", backtest.AUC)
	}
	if k.MeanAUC != nil {
		page.Row("mean of the keys' AUCs", present.Number(*k.MeanAUC, 3), present.Number(orNaN(k.OneModel.MeanAUC), 3))
	}
	if page.Line(""); r.Task != solver.Detect {
		page.Line("  %s", whetherKeysHelp(k))
	}
	page.Line("  A key's own model answered %s of the rows. At the end %s of %s had one.",
		present.Percent(k.OwnModelShare), present.Count(k.OwnModels), present.Of(k.Count, "key"))
	if k.OwnModelShare < 0.5 {
		page.Line("  %s", whenOwnModel(r.Task, present.Of(spec.Keys.WithDefaults().MinRows, "row")+" (keys.min_rows)"))
	}
	page.Heading("Keys, the worst first")
	addKeyFigures(page, k.ByKey, "one model")
}

// whenOwnModel takes the words for keys.min_rows.
func whenOwnModel(t solver.Task, rows string) string {
	if t == solver.Classify {
		rows += " of two classes"
	}
	return "The shared model answers for a key until it has learned " + rows + "."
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
	if len(keys) == 0 {
		return
	}
	figures, write := present.Figure(keys[0].Task)
	titles := []string{"rows", "own model", figures[0], rival}
	ranked := slices.ContainsFunc(keys, func(k backtest.KeyFigures) bool { return k.AUC != nil })
	if ranked {
		titles = append(titles, "ROC AUC", rival)
	}
	page.Keys(titles, len(keys), func(i int) (string, []string) {
		k := keys[i] // which has the figures of one task, and 0 for the others
		cells := []string{present.Count(k.Rows), present.Percent(k.OwnModelShare), write(k.Accuracy + k.AlertRate + k.MAE), write(k.OneModelAccuracy + k.OneModelAlertRate + k.OneModelMAE)}
		if ranked {
			cells = append(cells, present.Number(orNaN(k.AUC), 3), present.Number(orNaN(k.OneModelAUC), 3))
		}
		return k.Key, cells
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
