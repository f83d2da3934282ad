package cmd

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/cmd/internal/suspect"
	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/internal/plots"
	"github.com/hinge/hinge/model"
)

func (a *app) backtest() *cobra.Command {
	var (
		options backtest.Options
		asJSON  bool
		plot    string
	)
	command := &cobra.Command{
		Use:   "backtest FILE",
		Short: "Measure how the worker would have done on a file",
		Long: `Replays FILE through the worker's own learner. It learns the first rows, then
predicts each batch before it learns it, and reports the accuracy beside two
baselines: naming the commonest class, and repeating the last label. With a pool
it also reports each member, and compares each shadow with the served model.`,
		Example: `  hinge backtest history.csv --set pool=auto
  hinge backtest history.csv --label-delay 500 --plot accuracy.png`,
		Args: takes("FILE"),
		RunE: a.action(func(c *cobra.Command, args []string) error {
			err := cmp.Or(atLeast("--batch", options.Batch, 1), atLeast("--warmup", options.Warmup, 0), atLeast("--label-delay", options.LabelDelay, 0))
			if err != nil {
				return err
			}
			var result backtest.Result
			if plot == "" {
				result, err = a.replay(c.Context(), args[0], options)
			} else {
				err = writeFigure(plot, func() (_ *plots.Figure, err error) {
					if result, err = a.replay(c.Context(), args[0], options); err != nil {
						return nil, err
					}
					return accuracyFigure(filepath.Base(args[0]), result.Series)
				})
			}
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
	flags.StringVar(&plot, "plot", "", "draw accuracy over time to `FILE`, a .png or .svg")
	return command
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
	page.Heading("Accuracy on %s, each predicted before it was learned", present.Of(r.Rows, "row"))
	page.Accuracy(r.Accuracy, r.MajorityAccuracy, r.RepeatAccuracy)
	page.Classes(r.Classes)
	page.Line("")
	page.Row("kappa", present.Number(orNaN(r.Kappa), 3))
	page.Row("Brier score", present.Number(orNaN(r.Brier), 3))
	page.Row("updates", present.Count(r.Updates)+", "+present.Seconds(r.UpdateSeconds)+" each")
	page.Row("learning", present.Seconds(r.LearnSeconds)+" in all")
	page.Row("scoring", present.Seconds(r.ScoreSeconds)+" in all")
	page.Standings("Members of the pool, at the end", r.Members)
	if _, without, ok := backtest.WithAuto(spec); ok && len(spec.Pool) == 0 {
		page.Heading("A pool of SVMs needs no tuning, and often does better: try --set pool=auto%s.", lacking(without))
	}
	return page.Print(os.Stdout)
}

// lacking ends a sentence on pool: auto with the keys that must go for it.
func lacking(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return ", without " + strings.Join(keys, " and ")
}

func accuracyFigure(name string, series []backtest.Point) (*plots.Figure, error) {
	points := make([]plots.Point, len(series))
	for i, p := range series {
		points[i] = plots.Point{Rows: p.Row, Accuracy: p.Accuracy, Majority: p.Majority, Repeat: p.Repeat}
	}
	return plots.Accuracy("Backtest of "+name, points)
}

// writeFigure checks the path before draw does its work.
func writeFigure(path string, draw func() (*plots.Figure, error)) error {
	if err := plots.CheckPath(path); err != nil {
		return usageError{err}
	}
	return writeFile(path, func(w io.Writer) error {
		figure, err := draw()
		if err != nil {
			return err
		}
		return figure.Write(w, path)
	})
}
