package cmd

import (
	"math"
	"os"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// addAlerts adds how a detector did.
func addAlerts(page *present.Page, r backtest.Result, spec model.Spec) {
	page.Heading("Alerts on %s, each scored before it was learned", present.Of(r.Rows, "row"))
	page.Row("flagged", present.Share(r.AlertRate)+", where decision.alert_rate is "+present.Share(spec.Decision.AlertRate))
	if r.KeptOut > 0 {
		page.Row("not learned", present.Of(r.KeptOut, "row")+", in bursts or wild")
	}
	if r.AUC != nil {
		page.Row("ROC AUC", present.Number(*r.AUC, 3))
		page.Row("average precision", present.Number(orNaN(r.AveragePrecision), 3))
	}
}

// addErrors adds how a regression did.
func addErrors(page *present.Page, r backtest.Result) {
	page.Heading("Mean absolute error on %s, each predicted before it was learned", present.Of(r.Rows, "row"))
	page.Errors(r.MAE, r.MeanMAE, r.RepeatMAE)
	page.Line("")
	page.Row("RMSE", present.Amount(r.RMSE))
	page.Row("R²", present.Number(r.R2, 3))
	page.Row("labels from low to high", present.Percent(r.Coverage))
}

// valuesJudge tells how the predictions of a detector or a regression compare with a file's labels.
type valuesJudge struct {
	all    backtest.Values
	shared *model.Model // nil for a model with no keys
	byKey  backtest.KeyValues
}

// add takes a batch, whose labels may be nil.
func (j *valuesJudge) add(rows model.Rows, labels *model.Column, p model.Predictions) {
	var shared model.Predictions
	if j.shared != nil {
		shared = j.shared.Predict(rows)
	}
	for i := range rows.Len {
		if _, counted := j.all.Add(&p, i, labels); counted && j.shared != nil {
			j.byKey.Add(0, &p, &shared, i, labels)
		}
	}
}

func (j *valuesJudge) report() error {
	r := j.all.Result()
	for _, warning := range r.Warnings {
		warn(warning)
	}
	switch {
	case r.Rows == 0:
		return nil
	case r.Task == solver.Regress && math.IsNaN(r.Coverage):
		note("mean absolute error %s, on %s", present.Amount(r.MAE), present.Of(r.Rows, "labelled row"))
	case r.Task == solver.Regress:
		note("mean absolute error %s, on %s; %s lie from low to high", present.Amount(r.MAE), present.Of(r.Rows, "labelled row"), present.Percent(r.Coverage))
	case r.AUC != nil:
		note("flagged %s of %s; ROC AUC %s", present.Share(r.AlertRate), present.Of(r.Rows, "row"), present.Number(*r.AUC, 3))
	default:
		note("flagged %s of %s", present.Share(r.AlertRate), present.Of(r.Rows, "row"))
	}
	if j.shared == nil {
		return nil
	}
	var page present.Page
	addKeyFigures(&page, j.byKey.Compare(r).ByKey, "shared model")
	return page.Print(os.Stderr)
}
