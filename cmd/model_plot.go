package cmd

import (
	"github.com/spf13/cobra"

	"github.com/hinge/hinge/internal/plots"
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
Of a pool it draws the member of most weight.`,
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
				m, err := readModel(args[0])
				if err != nil {
					return nil, err
				}
				if len(args) == 1 {
					return plots.Model(m, nil, features)
				}
				a.adoptColumns(m)
				data, err := a.openData(c.Context(), args[1], "reading")
				if err != nil {
					return nil, err
				}
				defer data.close()
				return plots.Model(m, data.rows("drawing"), features)
			})
		}),
	}
	command.Flags().StringVarP(&output, "output", "o", "", "draw to `PICTURE`, a .png or .svg")
	command.Flags().StringSliceVar(&features, "features", nil, "slice through the two features `A,B`")
	return command
}
