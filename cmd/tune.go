package cmd

import (
	"cmp"
	"fmt"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/cmd/internal/suspect"
	"github.com/hinge/hinge/internal/backtest"
)

func (a *app) tune() *cobra.Command {
	var (
		options backtest.TuneOptions
		asJSON  bool
	)
	command := &cobra.Command{
		Use:   "tune FILE",
		Short: "Choose the window size, C and gamma for a file",
		Long: `Backtests single SVMs with a grid of window size, C and gamma on the first half
of the rows. It then measures the winner, the present config and pool: auto on
the second half, which had no say in the choice. The output is the better of the
first two as a config file, with the figures as comments.

It goes by cost if there are decision.costs or class weights, by balanced
accuracy if the weights are balanced, and else by accuracy. With columns.key it
tunes the keys' models, and sets one model for all keys beside the finalists.
Task regress goes by the mean absolute error. Task detect goes by the AUC, and so
needs a label column that is 1 for an anomaly and else 0.`,
		Example: `  hinge tune history.csv > tuned.yaml
  hinge tune history.csv --label-delay 500`,
		Args: takes("FILE"),
		RunE: a.action(func(c *cobra.Command, args []string) error {
			err := cmp.Or(atLeast("--batch", options.Batch, 1), atLeast("--label-delay", options.LabelDelay, 0), atLeast("--rows", options.Rows, 1))
			if err != nil {
				return err
			}
			if options.Budget <= 0 {
				return usagef("--budget must be above 0")
			}
			if err := options.Metric.Check(a.config.Spec); err != nil {
				return usagef("--metric: %v", err)
			}
			data, err := a.openData(c.Context(), args[0], "tuning")
			if err != nil {
				return err
			}
			options.Progress = func(done, total int) { data.bar.set(int64(done), int64(total)) }
			sample := suspect.New(a.config.Spec)
			tuning, err := backtest.Tune(c.Context(), a.config.Spec, sample.Watch(data.rows("")), options)
			data.close()
			if err != nil {
				return err
			}
			given := &tuning.Default.HeldOut
			given.Warnings = append(given.Warnings, sample.Warnings(given.Model.Columns())...)
			for _, warning := range given.Warnings {
				warn(warning)
			}
			if asJSON {
				return printJSON(tuning)
			}
			return printTuning(tuning)
		}),
	}
	flags := command.Flags()
	addReplayFlags(command, &options.Batch, &options.LabelDelay)
	flags.StringVar((*string)(&options.Metric), "metric", "", "go by this `FIGURE`: accuracy, balanced_accuracy, cost, auc, average_precision or mae")
	flags.IntVar(&options.Rows, "rows", backtest.DefaultTuneRows, "use the file's first `N` rows")
	options.Budget = backtest.DefaultTuneBudget
	flags.Var((*durationFlag)(&options.Budget), "budget", "stop trying settings after this `TIME`")
	flags.BoolVar(&asJSON, "json", false, "print one JSON object, with every trial")
	return command
}

func printTuning(t backtest.Tuning) error {
	page := present.Page{Prefix: "# "}
	page.Line("Tried %s on the first %s, and held out the next %s.",
		present.Of(len(t.Trials), "setting"), present.Of(t.ChoiceRows, "row"), present.Count(t.HeldOutRows))
	if t.Untried > 0 {
		page.Line("%s more ran out of --budget or gave no model.", present.Count(t.Untried))
	}
	if t.MoreRows {
		page.Line("The file goes on; --rows uses more of it.")
	}
	page.Line("")
	titles := []string{"", "window", "C", "gamma", "first part", "held out"}
	if t.Default.HeldOut.Keys != nil {
		titles = append(titles, "one model")
	}
	page.Row(titles...)
	finalist := func(name string, f backtest.Finalist) {
		cells := []string{name, varied(float64(f.Window), 9), varied(f.C, 3), varied(f.Gamma, 3), figure(t.Metric, f.Figure), figure(t.Metric, t.Metric.Of(f.HeldOut))}
		if keys := f.HeldOut.Keys; keys != nil {
			cells = append(cells, figure(t.Metric, keys.OneModel.Figure(t.Metric)))
		}
		page.Row(cells...)
	}
	finalist("winner", t.Winner)
	finalist("present config", t.Default)
	if t.Auto != nil && !t.Auto.Present {
		finalist("pool: auto", t.Auto.Finalist)
	}
	switch t.Metric {
	case backtest.Accuracy:
		page.Row("commonest class", "", "", "", "", present.Percent(t.Default.HeldOut.MajorityAccuracy))
		page.Row("repeat last label", "", "", "", "", present.Percent(t.Default.HeldOut.RepeatAccuracy))
	case backtest.MAE:
		page.Row("the mean label", "", "", "", "", present.Amount(t.Default.HeldOut.MeanMAE))
		page.Row("repeat last label", "", "", "", "", present.Amount(t.Default.HeldOut.RepeatMAE))
		page.Line("The figures are the mean absolute error, so less is better.")
	case backtest.Cost:
		page.Line("The figures are the mean cost of a row, so less is better.")
	default:
		page.Line("The figures are the %s.", t.Metric)
	}
	page.Line("")
	addKeysAdvice(&page, t)
	addAdvice(&page, t)
	if err := page.Print(os.Stdout); err != nil {
		return err
	}
	return printf("%s", t.Config)
}

// addAdvice says which of the finalists to use.
func addAdvice(page *present.Page, t backtest.Tuning) {
	gain := func(f, other backtest.Finalist) float64 {
		return t.Metric.Gain(t.Metric.Of(f.HeldOut), t.Metric.Of(other.HeldOut))
	}
	best, name := t.Default, "present config"
	if t.Improved {
		best, name = t.Winner, "winner"
		page.Line("On the held-out rows the winner gains %s on the present config.", difference(t.Metric, gain(t.Winner, t.Default)))
	} else {
		page.Line("On the held-out rows the winner is no better than the present config.")
	}
	switch auto := t.Auto; {
	case auto == nil:
	case auto.Present && auto.Recommended:
		page.Line("Recommended: keep `pool: auto`.")
	case auto.Recommended:
		page.Line("`pool: auto` is at least as good as both there, and needs no tuning.")
		page.Line("Recommended: set `pool: auto` in place of the lines below%s.", lacking(auto.Without))
	case !auto.Present:
		page.Line("It would cost %s there to tune nothing, and set `pool: auto`%s.", difference(t.Metric, gain(best, auto.Finalist)), lacking(auto.Without))
	}
	page.Line("This is the %s:", name)
}

func figure(metric backtest.Metric, value float64) string {
	if metric == backtest.Accuracy || metric == backtest.BalancedAccuracy {
		return present.Percent(value)
	}
	if metric == backtest.MAE {
		return present.Amount(value)
	}
	return present.Number(value, 3)
}

func difference(metric backtest.Metric, by float64) string {
	if metric == backtest.Accuracy || metric == backtest.BalancedAccuracy {
		return fmt.Sprintf("%.2f points", 100*by)
	}
	if metric == backtest.MAE {
		return present.Amount(by) + " in mean absolute error"
	}
	return present.Number(by, 2) + " in " + string(metric)
}

// varied writes a setting, which is 0 for a pool, or if the plugins have no such option.
func varied(value float64, digits int) string {
	return present.Number(cmp.Or(value, math.NaN()), digits)
}
