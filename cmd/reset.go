package cmd

import (
	"github.com/spf13/cobra"

	"github.com/hinge/hinge/internal/nats/client"
)

func (a *app) reset() *cobra.Command {
	return &cobra.Command{
		Use:   "reset",
		Short: "Make the trainer forget its window, its columns and all input so far",
		Long: `Makes the trainer start afresh from the next message. The model history stays,
and the last model scores until there is a new one. It also works while the
worker is stopped, as it must be after a change of label or feature columns.`,
		Example: "  hinge reset -c hinge.yaml",
		Args:    takes(),
		RunE: a.action(func(c *cobra.Command, _ []string) error {
			return a.withClient(c.Context(), client.Open, func(stage *client.Client) error {
				if err := stage.Reset(c.Context()); err != nil {
					return err
				}
				return printf("%s is reset: training starts afresh with the next message\n", a.config.Name)
			})
		}),
	}
}
