package cmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/internal/nats/client"
)

type tailFlags struct {
	all    bool
	rows   int
	format string
}

func (a *app) tail() *cobra.Command {
	var f tailFlags
	outputs := []string{"predictions", "summaries", "vectors", "rejected", "routed"}
	command := &cobra.Command{
		Use:   "tail predictions|summaries|vectors|rejected|routed",
		Short: "Follow one of the worker's outputs",
		Long: `Prints the rows of an output as they are published, until Ctrl-C or --rows.
It takes nothing from other readers.`,
		Example: `  hinge tail predictions --all --rows 10
  hinge tail summaries --format json`,
		Args:      takes("the output"),
		ValidArgs: outputs,
		RunE: a.action(func(c *cobra.Command, args []string) error {
			err := cmp.Or(oneOf("the output", args[0], outputs...), oneOf("--format", f.format, "table", "csv", "json"), atLeast("--rows", f.rows, 0))
			if err != nil {
				return err
			}
			if !c.Flags().Changed("rows") {
				f.rows = math.MaxInt
			}
			return a.withClient(c.Context(), client.Dial, func(stage *client.Client) error { return a.follow(c.Context(), stage, args[0], f) })
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&f.all, "all", false, "start from the oldest row that the stream holds")
	flags.IntVar(&f.rows, "rows", 0, "stop after `N` rows")
	flags.StringVar(&f.format, "format", "table", "print as `FORMAT`: table, csv, or json with an object a row")
	return command
}

func (a *app) follow(ctx context.Context, stage *client.Client, output string, f tailFlags) error {
	writer, err := arrowio.NewWriter(os.Stdout, f.format)
	if err != nil || f.rows == 0 {
		return err
	}
	title := "waiting for " + output
	if !f.all {
		title += " (--all shows earlier ones)"
	}
	waiting := startProgress(title)
	defer waiting.end()
	left := f.rows
	for message, err := range stage.Tail(ctx, output, f.all) {
		waiting.end()
		if errors.Is(err, context.Canceled) {
			break // Ctrl-C is how a tail ends
		} else if err != nil {
			return err
		}
		printed, err := a.printRows(writer, f.format, message, left)
		if err != nil {
			return err
		}
		if left -= printed; left == 0 {
			break
		}
	}
	return writer.Close()
}

// printRows prints at most so many of a message's rows, and returns how many.
func (a *app) printRows(writer *arrowio.Writer, format string, message client.Message, most int) (int, error) {
	if len(message.Data) == 0 || format == "json" && arrowio.IsJSON(message.Data) { // a table would flatten its objects
		lines := slices.Collect(bytes.Lines(message.Data))
		lines = lines[:min(most, len(lines))]
		_, err := os.Stdout.Write(slices.Concat(lines...))
		return len(lines), err
	}
	table, err := arrowio.Decode(message.Data, a.config.Limits)
	if err != nil {
		warn(fmt.Sprintf("skipped a message on %s: %v", message.Subject, err))
		return 0, nil
	}
	table = table.Slice(0, min(most, table.Len()))
	return table.Len(), writer.Write(table)
}
