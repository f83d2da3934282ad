package cmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/internal/nats/client"
)

func (a *app) reset() *cobra.Command {
	var repartition bool
	command := &cobra.Command{
		Use:   "reset",
		Short: "Make the trainer forget its window, its columns and all input so far",
		Long: `Makes the trainer start afresh from the next message. The model history stays,
and the last model scores until there is a new one. It also works while the
worker is stopped, as it must be after a change of label or feature columns.

--repartition is for a changed columns.key or keys.partitions, with all workers
stopped. It deletes the history too, and the workers then learn again from what
the input stream holds.`,
		Example: `  hinge reset -c hinge.yaml
  hinge reset --key pump-7`,
		Args: takes(),
		RunE: a.action(func(c *cobra.Command, _ []string) error {
			return a.withClient(c.Context(), client.Open, func(stage *client.Client) error {
				switch key := keyOf(c); {
				case repartition:
					return a.repartition(c.Context(), stage)
				case key != "":
					return resetKey(c.Context(), stage.ForKey(key), key)
				}
				if err := stage.Reset(c.Context()); err != nil {
					return err
				}
				return printf("%s is reset: training starts afresh with the next message\n", a.config.Name)
			})
		}),
	}
	addKeyFlag(command, "start only this `KEY` afresh; a shared model answers for it meanwhile")
	command.Flags().BoolVar(&repartition, "repartition", false, "delete all models, and take on the config's key and partitions")
	command.MarkFlagsMutuallyExclusive("key", "repartition")
	return command
}

func resetKey(ctx context.Context, stage *client.Client, key string) error {
	ticket, err := stage.RequestReset(ctx)
	if err != nil {
		return err
	}
	waiting := startProgress("resetting")
	done, err := stage.AwaitForget(ctx, ticket)
	waiting.end()
	switch {
	case errors.Is(err, client.ErrNoTrainer):
		return printf("no trainer is running; the next to start resets the key %q\n", key)
	case err != nil:
		return err
	case done.Applied.Learned == 0:
		return fmt.Errorf("the trainer has no key %q; check the spelling with `hinge status --key`", key)
	}
	if done.Heads[0].PinnedFor(key) != 0 {
		return printf("the key %q is reset, but its pinned model goes on answering\n", key)
	}
	return printf("the key %q is reset: a shared model answers for it until it has a new one\n", key)
}

func (a *app) repartition(ctx context.Context, stage *client.Client) error {
	start, err := stage.Repartition(ctx)
	switch {
	case err != nil:
		return err
	case start.Seq > 0:
		return printf("%s is repartitioned: its workers learn again from the input after message %d, where it was last reset, or forgot a key of another column\n", a.config.Name, start.Seq)
	}
	return printf("%s is repartitioned: its workers learn again from what the input stream holds\n", a.config.Name)
}
