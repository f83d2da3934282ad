package cmd

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/cmd/internal/suspect"
	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/internal/plots"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

func (a *app) backtest() *cobra.Command {
	var (
		options backtest.Options
		asJSON  bool
		files   backtestFiles
	)
	command := &cobra.Command{
		Use:   "backtest FILE",
		Short: "Measure how the worker would have done on a file",
		Long: `Replays FILE through the worker's own learner. It learns the first rows, then
predicts each batch before it learns it, and reports the accuracy beside two
baselines: naming the commonest class, and repeating the last label. With a pool
it also reports each member, and compares each shadow with the served model.
With columns.positive it also says what each threshold on the probability gives.
With columns.key it reports each key, and whether one model for all does as well.

For task regress it reports the mean absolute error in place of accuracy. For task
detect it reports the share of rows flagged, and the AUC if they are labelled 0 and 1.`,
		Example: `  hinge backtest history.csv --set pool=auto
  hinge backtest history.csv --label-delay 500 --plot accuracy.png
  hinge backtest fleet.csv --set columns.key=machine
  hinge backtest payments.csv --set columns.positive=fraud -o predictions.csv`,
		Args: takes("FILE"),
		RunE: a.action(func(c *cobra.Command, args []string) error {
			err := cmp.Or(atLeast("--batch", options.Batch, 1), atLeast("--warmup", options.Warmup, 0), atLeast("--label-delay", options.LabelDelay, 0))
			if err != nil {
				return err
			}
			if err := files.check(args[0], a); err != nil {
				return err
			}
			result, err := a.replayInto(c.Context(), args[0], options, files)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(result)
			}
			return printBacktest(result, a.config.Spec)
		}),
	}
	flags := command.Flags()
	addReplayFlags(command, &options.Batch, &options.LabelDelay)
	flags.IntVar(&options.Warmup, "warmup", backtest.DefaultWarmup, "learn the first `N` rows without predicting them")
	flags.BoolVar(&asJSON, "json", false, "print one JSON object")
	flags.StringVarP(&files.predictions, "output", "o", "", "write each prediction beside its label to `FILE`: .csv, .tsv, .json, .arrow or .parquet")
	flags.StringVar(&files.accuracy, "plot", "", "draw accuracy, errors or alerts over time to `FILE`, a .png or .svg")
	flags.StringVar(&files.thresholds, "plot-thresholds", "", "draw precision, recall, alerts and cost by threshold to `FILE`, a .png or .svg")
	return command
}

// backtestFiles are the paths to write. Each may be empty.
type backtestFiles struct{ predictions, accuracy, thresholds string }

func (f backtestFiles) check(input string, a *app) error {
	switch {
	case f.thresholds != "" && a.config.Task != solver.Classify:
		return usagef("--plot-thresholds is for the probabilities of task classify; for task %v, use --plot", a.config.Task)
	case f.thresholds != "" && a.config.Columns.Positive == "":
		return usagef("--plot-thresholds needs columns.positive, the class to alert on")
	case f.thresholds != "" && f.thresholds == f.accuracy:
		return usagef("--plot and --plot-thresholds need a file each")
	case f.predictions == "-":
		return usagef("the figures go to stdout; give the predictions a file with -o FILE")
	case f.predictions != "":
		return checkOutput(f.predictions, input, a.configPath)
	}
	return nil
}

func (a *app) replayInto(ctx context.Context, path string, options backtest.Options, files backtestFiles) (result backtest.Result, err error) {
	name := filepath.Base(path)
	replay := func() error {
		return withPredictions(files.predictions, a.config.Columns, options, func(options backtest.Options) (err error) {
			result, err = a.replay(ctx, path, options)
			return err
		})
	}
	withAccuracy := func() error {
		return withFigure(files.accuracy, replay, func() (*plots.Figure, error) { return accuracyFigure(name, result) })
	}
	err = withFigure(files.thresholds, withAccuracy, func() (*plots.Figure, error) { return thresholdFigure(name, result) })
	return result, err
}

func addReplayFlags(command *cobra.Command, batch, labelDelay *int) {
	command.Flags().IntVar(batch, "batch", backtest.DefaultBatch, "predict, then learn, `N` rows at a time")
	command.Flags().IntVar(labelDelay, "label-delay", 0, "let each label arrive this many `ROWS` after its row")
}

func (a *app) replay(ctx context.Context, path string, options backtest.Options) (backtest.Result, error) {
	data, err := a.openData(ctx, path, "replaying")
	if err != nil {
		return backtest.Result{}, err
	}
	sample := suspect.New(a.config.Spec)
	result, err := backtest.Run(ctx, a.config.Spec, sample.Watch(data.rows("")), options)
	data.close()
	if err == nil {
		result.Warnings = append(result.Warnings, sample.Warnings(result.Model.Columns())...)
	}
	for _, warning := range result.Warnings {
		warn(warning)
	}
	return result, err
}

func printBacktest(r backtest.Result, spec model.Spec) error {
	var page present.Page
	switch r.Task {
	case solver.Classify:
		addAccuracy(&page, r)
	case solver.Detect:
		addAlerts(&page, r, spec)
	case solver.Regress:
		addErrors(&page, r)
	}
	page.Row("updates", present.Count(r.Updates)+", "+present.Seconds(r.UpdateSeconds)+" each")
	page.Row("learning", present.Seconds(r.LearnSeconds)+" in all")
	page.Row("scoring", present.Seconds(r.ScoreSeconds)+" in all")
	addThresholds(&page, r)
	page.Standings("Members of the pool, at the end", r.Members)
	addKeys(&page, r, spec)
	if _, without, ok := backtest.WithAuto(spec); ok && len(spec.Pool) == 0 {
		advice := "A pool of SVMs needs no tuning, and often does better"
		if r.Task == solver.Detect {
			advice = "If normal rows come in clusters, a pool of SVMs also finds those between them"
		}
		page.Heading("%s: try --set pool=auto%s.", advice, lacking(without))
	}
	return page.Print(os.Stdout)
}

func addAccuracy(page *present.Page, r backtest.Result) {
	page.Heading("Accuracy on %s, each predicted before it was learned", present.Of(r.Rows, "row"))
	page.Accuracy(r.Accuracy, r.MajorityAccuracy, r.RepeatAccuracy)
	page.Classes(r.Classes)
	page.Line("")
	page.Row("balanced accuracy", present.Percent(r.BalancedAccuracy))
	if len(r.Costs) > 0 {
		page.Row("mean cost", present.Number(r.Cost, 3))
	}
	if r.Positive != "" {
		page.Row("ROC AUC", present.Number(orNaN(r.AUC), 3))
		page.Row("average precision", present.Number(orNaN(r.AveragePrecision), 3))
	}
	page.Row("kappa", present.Number(orNaN(r.Kappa), 3))
	page.Row("Brier score", present.Number(orNaN(r.Brier), 3))
}

func addThresholds(page *present.Page, r backtest.Result) {
	if len(r.Thresholds) == 0 {
		return
	}
	page.Heading("Alerts for %s by decision.threshold, on the rows that had a probability", r.Positive)
	page.Row("threshold", "alerts", "of rows", "precision", "recall", "mean cost")
	for _, t := range r.Thresholds {
		page.Row(present.Number(t.Threshold, 6), present.Count(t.Alerts), present.Percent(t.AlertRate),
			present.Percent(orNaN(t.Precision)), present.Percent(orNaN(t.Recall)), present.Number(t.Cost, 3))
	}
	page.Row("never", "0", present.Percent(0), present.Unknown, present.Percent(0), present.Number(r.CostOfNoAlerts, 3))
}

// lacking ends a sentence on pool: auto with the keys that must go for it.
func lacking(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return ", without " + strings.Join(keys, " and ")
}
