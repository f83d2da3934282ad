package cmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/client"
	"github.com/hinge/hinge/internal/nats/ledger"
)

func (a *app) forget() *cobra.Command {
	var (
		given []string
		files []string
	)
	command := &cobra.Command{
		Use:   "forget --id ID... | --ids FILE | --key KEY",
		Short: "Take rows out of the model, and delete the stored models that hold them",
		Long: `Takes the rows with these ids out of the window, the waiting rows and the
checkpoint, and deletes the stored models and vectors messages that hold them.
It cannot be undone. It names what still holds the rows, and fails if that is
the model that serves. With --key it takes all that key's rows, or of those the
ones with the ids.`,
		Example: `  hinge forget --id r-102 r-517
  hinge forget --ids erasures.csv
  hinge forget --key customer-88`,
		Args: func(c *cobra.Command, args []string) error {
			if len(given) == 0 && (len(files) == 0 && keyOf(c) == "" || len(args) > 0) {
				return errors.New("say which rows, with --id ID..., --ids FILE or --key KEY")
			}
			if slices.ContainsFunc(args, isYAML) {
				return takes()(c, args)
			}
			return nil
		},
		RunE: a.action(func(c *cobra.Command, args []string) error {
			var ids []string
			if len(given)+len(files) > 0 {
				var err error
				if ids, err = a.gatherIDs(c.Context(), slices.Concat(given, args), files); err != nil {
					return err
				}
			}
			return a.withClient(c.Context(), client.Open, func(stage *client.Client) error { return a.forgetRows(c.Context(), stage, keyOf(c), ids) })
		}),
	}
	command.Flags().StringArrayVar(&given, "id", nil, "forget the rows with this `ID`; more may follow")
	command.Flags().StringArrayVar(&files, "ids", nil, "forget the ids in `FILE`: one a line, or a data file's id column")
	return addKeyFlag(command, "forget the rows of this `KEY`")
}

func (a *app) forgetRows(ctx context.Context, stage *client.Client, key string, ids []string) error {
	ticket, err := stage.ForKey(key).RequestForget(ctx, ids)
	if err != nil {
		return err
	}
	waiting := startProgress("forgetting")
	done, err := stage.AwaitForget(ctx, ticket)
	waiting.end()
	if err != nil {
		if !errors.Is(err, client.ErrNoTrainer) {
			note("the request was stored, and the trainer carries it out without this command")
		}
		return err
	}
	noun := "id"
	if len(ids) == 0 {
		noun, ids = "key", []string{key}
	}
	warnOfUnknown(done, noun, ids)
	if err := printf("%s", describeForget(done, present.Of(len(ids), noun), a.config)); err != nil {
		return err
	}
	return checkServing(done)
}

func describeForget(done client.Forgotten, what string, config configs.Config) string {
	var text strings.Builder
	erased, subjects := done.Erased, config.ResolvedSubjects()
	fmt.Fprintf(&text, "forgot %s: %s in the window, %s waiting\n", what, present.Of(done.Applied.Learned, "row"), present.Count(done.Applied.Waiting))
	fmt.Fprintf(&text, "deleted %s and %s on %s\n", present.Of(erased.Models, "model"), present.Of(erased.Vectors, "message"), subjects.Vectors)
	for _, version := range erased.InUse.First {
		fmt.Fprintf(&text, "still in model %d, which is deleted once it is neither pinned nor the newest\n", version)
	}
	if left := erased.Undeleted; left.Count > 0 {
		fmt.Fprintf(&text, "still in stream %s, at %s, which could not be deleted: %s\n", erased.ReportStream, numbered("sequence", left), erased.Cause)
	}
	if erased.Inputs.Count > 0 {
		fmt.Fprintf(&text, "still in stream %s, at %s: hinge deletes no input\n", done.Position.Stream, numbered("sequence", erased.Inputs))
	}
	if erased.Unchecked.Count > 0 {
		fmt.Fprintf(&text, "not searched: the scaling and categories of uploaded %s\n", numbered("model", erased.Unchecked))
	}
	outputs := []string{subjects.Predictions, subjects.Rejected}
	if config.Route.Subject != "" {
		outputs = append(outputs, config.Route.Subject)
	}
	fmt.Fprintf(&text, "not searched: %s, logs, backups and saved model files\n", strings.Join(outputs, ", "))
	return text.String()
}

// numbered writes "model 3" or "models 3, 4".
func numbered(noun string, some ledger.Some) string {
	if some.Count > 1 {
		noun += "s"
	}
	return noun + " " + listSome(some, len(some.First), func(n uint64) string { return fmt.Sprint(n) })
}

func listSome(some ledger.Some, most int, spell func(uint64) string) string {
	items := make([]string, some.Count) // present.List only counts those past the most
	for i, n := range some.First {
		items[i] = spell(n)
	}
	return present.List(items, most)
}

func warnOfUnknown(done client.Forgotten, noun string, ids []string) {
	const few = 10
	if unknown := done.Erased.Unknown; unknown.Count > 0 {
		list := listSome(unknown, few, func(place uint64) string { return fmt.Sprintf("%q", ids[place]) })
		warn(fmt.Sprintf("no message in stream %s has %s: %s; check the spelling", done.Position.Stream, present.Of(unknown.Count, noun), list))
	}
	if done.Erased.LostInput {
		warn("the rows may have come in input that the stream no longer has, so every earlier trained model counts as holding them")
	}
}

// checkServing fails if the model that serves holds the rows.
func checkServing(done client.Forgotten) error {
	for _, version := range done.Erased.InUse.First {
		for _, head := range done.Heads {
			if at := slices.IndexFunc(head.KeyPins, func(p ledger.KeyPin) bool { return p.Version == version }); at >= 0 {
				return fmt.Errorf("model %d holds the rows, and is pinned for the key %q; run `hinge model unpin --key` for that, and the trainer deletes it", version, head.KeyPins[at].Key)
			}
			if head.IsPinned(version) {
				return fmt.Errorf("model %d holds the rows and still serves, because it is pinned; run `hinge model unpin` or pin another, and the trainer deletes it", version)
			}
			if serving := head.Serving(); serving != nil && serving.Version == version {
				return fmt.Errorf("model %d holds the rows and still serves, because the rows that are left give no new model; `hinge status` says why, and the trainer deletes it once it has one", version)
			}
		}
	}
	return nil
}
