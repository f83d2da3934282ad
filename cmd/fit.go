package cmd

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/cmd/internal/suspect"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

func (a *app) fit() *cobra.Command {
	var (
		output  string
		asJSON  bool
		options model.FitOptions
	)
	command := &cobra.Command{
		Use:   "fit FILE -o MODEL",
		Short: "Train one model on a whole file",
		Long: `Trains one model on every row of FILE, with no broker and no window, saves it,
and prints its summary. It stops after retrain.budget, ten minutes by default.
The members of a pool get their weights from cross-validation. With columns.key
the file holds a model for each key, and a shared one for small and new keys.`,
		Example: `  hinge fit train.csv -o model.hinge
  hinge fit train.svm -o model.hinge --set scaler=minmax --set solver.c=2 --set kernel.gamma=2`,
		Args: takes("FILE"),
		RunE: a.action(func(c *cobra.Command, args []string) error {
			if output == "-" {
				return usagef("the summary goes to stdout; give the model a file with -o MODEL")
			}
			if options.Probability && a.config.Task != solver.Classify {
				return usagef("--probability is for task classify, and the task is %v", a.config.Task)
			}
			if err := checkOutput(output, args[0], a.configPath); err != nil {
				return err
			}
			var m *model.Model
			err := writeFile(output, func(w io.Writer) (err error) {
				if m, err = a.fitFile(c.Context(), args[0], options); err != nil {
					return err
				}
				return writeModel(w, m)
			})
			if err != nil {
				return err
			}
			if summary := m.Summary(); !summary.Converged {
				warn("the model did not converge: " + summary.Advice)
			}
			return printModel(chosenModel{Model: m}, asJSON)
		}),
	}
	flags := command.Flags()
	flags.StringVarP(&output, "output", "o", "", "save the model as `MODEL`")
	flags.BoolVar(&asJSON, "json", false, "print the summary as one JSON object")
	flags.BoolVar(&options.Probability, "probability", false, "calibrate probabilities by cross-validation, which takes longer; costs or a threshold imply it")
	return command
}

func (a *app) fitFile(ctx context.Context, path string, options model.FitOptions) (*model.Model, error) {
	data, err := a.openData(ctx, path, "reading")
	if err != nil {
		return nil, err
	}
	sample := suspect.New(a.config.Spec)
	m, report, err := model.Fit(ctx, a.config.Spec, sample.Watch(data.rows("fitting")), options)
	data.close()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		// The error may already give a refusal's reason.
		report.Refused = slices.DeleteFunc(report.Refused, func(r model.Refusal) bool { return strings.Contains(err.Error(), r.Reason) })
		warnAbout(report)
		return nil, err
	}
	report.Warnings = append(report.Warnings, sample.Warnings(m.Columns())...)
	warnAbout(report)
	return m.Stamp(0, time.Now(), nil), nil
}
