package cmd

import (
	"context"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/backtest"
	"github.com/hinge/hinge/internal/plots"
	"github.com/hinge/hinge/model"
)

func (a *app) modelPlot() *cobra.Command {
	var (
		output   string
		features []string
	)
	command := &cobra.Command{
		Use:   "plot MODEL [DATA] -o PICTURE",
		Short: "Draw a model file's boundary, margins and support vectors",
		Long: `Draws the classes, the boundary, both margins and the support vectors, with
DATA's rows if it is given. With two features the picture is exact. With more it
is a slice: through --features, or else the first two principal components.
Of a pool it draws the member of most weight. Of a model by key it draws the
shared one, or with --key that key's, over only its rows.`,
		Example: `  hinge model plot model.hinge train.csv -o model.png
  hinge model plot model.hinge --features age,income -o model.svg`,
		Args: takes("MODEL", "[DATA]"),
		RunE: a.action(func(c *cobra.Command, args []string) error {
			if len(features) != 0 && len(features) != 2 {
				return usagef("--features takes two names, such as --features age,income")
			}
			if err := checkOutput(output, args...); err != nil {
				return err
			}
			return writeFigure(output, func() (*plots.Figure, error) {
				m, err := readChosenModel(c, args[0])
				if err != nil {
					return nil, err
				}
				figure, err := a.draw(c.Context(), m, args[1:], features)
				if err == nil && m.column != "" {
					figure.OfKey(m.key, m.own)
				}
				return figure, err
			})
		}),
	}
	command.Flags().StringVarP(&output, "output", "o", "", "draw to `PICTURE`, a .png or .svg")
	command.Flags().StringSliceVar(&features, "features", nil, "slice through the two features `A,B`")
	addFileKeyFlag(command)
	return command
}

// draw takes the path of the data, or none.
func (a *app) draw(ctx context.Context, m chosenModel, dataPath, features []string) (*plots.Figure, error) {
	drawn, _, err := m.ForKey("") // the shared model, unless a key has been chosen
	if err != nil {
		return nil, err
	}
	if len(dataPath) == 0 {
		return plots.Model(drawn, nil, features)
	}
	a.adoptColumns(drawn, m.column)
	data, err := a.openWith(ctx, startProgress(checking), dataPath[0], "reading", arrowio.FileOptions{})
	if err != nil {
		return nil, err
	}
	defer data.close()
	if m.key == "" {
		return plots.Model(drawn, data.rows("drawing"), features)
	}
	return plots.Model(drawn, data.rowsOfKey(m.column, m.key), features)
}

// rowsOfKey yields each run of one key's rows, and fails if there is none.
func (d *data) rowsOfKey(column, key string) iter.Seq2[model.Rows, error] {
	return func(yield func(model.Rows, error) bool) {
		found := false
		for batch, err := range d.batches() {
			if err != nil {
				yield(model.Rows{}, err)
				return
			}
			for from, to := range backtest.Runs(batch.Rows(), column, func(own string) bool { return own == key }) {
				found = true
				if !yield(batch.Slice(from, to).Rows(), nil) {
					return
				}
			}
		}
		if !found {
			yield(model.Rows{}, fmt.Errorf("the data has no row with the key %q in column %q; leave it out to draw the model alone", key, column))
		}
	}
}
