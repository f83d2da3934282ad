package cmd

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/nats/client"
)

func (a *app) model() *cobra.Command {
	command := &cobra.Command{
		Use:   "model",
		Short: "List, fetch, upload, pin and delete models; show, draw and convert model files",
		Example: `  hinge model list
  hinge model pin 41`,
	}
	addGroup(command, "The broker's history:", a.modelList(), a.modelGet(), a.modelPut(), a.modelPin(), a.modelUnpin(), a.modelDelete())
	addGroup(command, "Model files:", a.modelShow(), a.modelPlot(), a.modelImport(), a.modelExport())
	return withSubcommands(command)
}

// onHistory is the action of a command that works on the broker's models.
func (a *app) onHistory(work func(*cobra.Command, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return a.action(func(c *cobra.Command, args []string) error {
		return a.withClient(c.Context(), client.Open, func(stage *client.Client) error { return work(c, stage.ForKey(keyOf(c)), args) })
	})
}

// takesVersion accepts a model's version, and stores it.
func takesVersion(name string, version *uint64) cobra.PositionalArgs {
	return cobra.MatchAll(takes(name), func(_ *cobra.Command, args []string) (err error) {
		if len(args) == 0 {
			return nil
		}
		if *version, err = strconv.ParseUint(args[0], 10, 64); err != nil || *version == 0 {
			return fmt.Errorf("%q is not a version; `hinge model list` shows them", args[0])
		}
		return nil
	})
}

func (a *app) modelList() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the models that the broker keeps, oldest first",
		Example: "  hinge model list",
		Args:    takes(),
		RunE: a.onHistory(func(c *cobra.Command, stage *client.Client, _ []string) error {
			entries, err := stage.List(c.Context())
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(entries)
			case len(entries) == 0 && keyOf(c) != "":
				note("no version has a model of the key %q; `hinge status --key` says why", keyOf(c))
				return nil
			case len(entries) == 0:
				note("there is no model yet; `hinge status` says why")
				return nil
			}
			return printHistory(entries, keyOf(c) == "" && entries[0].Partition != nil)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return addKeyFlag(command, "list the models of this `KEY`")
}

// printHistory gives a fleet's versions their partitions and keys, in place of rows and vectors.
func printHistory(entries []client.Entry, fleet bool) error {
	task := slices.MaxFunc(entries, func(a, b client.Entry) int { return cmp.Compare(a.Version, b.Version) }).Task
	figures, write := present.Figure(task)
	var page present.Page
	titles, counts := []string{"rows", "vectors"}, func(e client.Entry) []string { return []string{present.Count(e.Rows), present.Count(e.SupportVectors)} }
	if fleet {
		titles, counts = []string{"partition", "keys", "new models"}, func(e client.Entry) []string {
			return []string{fmt.Sprint(*e.Partition), present.Count(e.Keys), present.Count(e.Changed)}
		}
	}
	page.Row(slices.Concat([]string{"version", "published"}, titles, figures, []string{"size", ""})...)
	for _, e := range entries {
		var marks []string
		for i, marked := range []bool{e.Serving, e.Pinned, e.Uploaded, !e.Converged && !e.Uploaded} {
			if marked {
				marks = append(marks, [...]string{"serving", "pinned", "uploaded", "not converged"}[i])
			}
		}
		own, constant, repeat := e.Figures()
		if e.Task != task { // from before a reset, or uploaded
			own, constant, repeat, marks = nil, nil, nil, append(marks, "task "+e.Task.String())
		}
		page.Row(slices.Concat([]string{fmt.Sprint(e.Version), e.At.Local().Format(time.DateTime)}, counts(e),
			[]string{write(orNaN(own)), write(orNaN(constant)), write(orNaN(repeat))}[:len(figures)], []string{humanize.IBytes(uint64(e.Bytes)), strings.Join(marks, ", ")})...)
	}
	return page.Print(os.Stdout)
}

func orNaN(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}

func (a *app) modelGet() *cobra.Command {
	var (
		version uint64
		output  string
	)
	command := &cobra.Command{
		Use:   "get [VERSION] -o MODEL",
		Short: "Save a model from the broker, by default the one that serves",
		Example: `  hinge model get -o model.hinge
  hinge model get 41 -o before.hinge`,
		Args: cobra.MatchAll(takesVersion("[VERSION]", &version), func(*cobra.Command, []string) error { return checkOutput(output) }),
		RunE: a.onHistory(func(c *cobra.Command, stage *client.Client, _ []string) error {
			m, err := stage.Get(c.Context(), version)
			if err == nil {
				err = writeFile(output, func(w io.Writer) error { return writeModel(w, m) })
			}
			if err == nil {
				note("saved model %d as %s", m.Version(), output)
			}
			return err
		}),
	}
	command.Flags().StringVarP(&output, "output", "o", "", "save the model as `MODEL`")
	return addKeyFlag(command, "save only the model of this `KEY`")
}

func (a *app) modelPut() *cobra.Command {
	var pin bool
	command := &cobra.Command{
		Use:   "put MODEL",
		Short: "Upload a model file as the newest version",
		Long: `Uploads a model file as the newest version. Unless it is pinned, it serves only
until a trainer publishes its next.`,
		Example: "  hinge model put model.hinge --pin",
		Args:    takes("MODEL"),
		RunE: a.onHistory(func(c *cobra.Command, stage *client.Client, args []string) error {
			m, err := readModel(args[0])
			if err != nil {
				return err
			}
			if task := m.Summary().Task; task != a.config.Task {
				warn(fmt.Sprintf("the model is for task %v, and the config has %v; unless the workers' config differs, their predictions now have other columns", task, a.config.Task))
			}
			version, err := stage.Put(c.Context(), m, pin)
			switch {
			case err != nil:
				return err
			case pin:
				return printf("uploaded and pinned model %d%s\n", version, forKey(c))
			}
			if column, _ := m.Keys(); column != "" || keyOf(c) != "" {
				note("a labelled row of any key in a partition replaces what was put there; --pin keeps it")
			}
			return printf("uploaded model %d%s\n", version, forKey(c))
		}),
	}
	command.Flags().BoolVar(&pin, "pin", false, "pin it too")
	return addKeyFlag(command, "upload it as the model of this `KEY` alone")
}

func (a *app) modelPin() *cobra.Command {
	var version uint64
	return addKeyFlag(&cobra.Command{
		Use:     "pin VERSION",
		Short:   "Serve one version while training goes on",
		Long:    "Serves one version while training goes on. The VERSION last-good is the one that\nthe verdict names, from before an incident. With keys, each partition keeps to its\nlast version up to that one.",
		Example: "  hinge model pin 41\n  hinge model pin last-good",
		Args: func(c *cobra.Command, args []string) error {
			if slices.Equal(args, []string{"last-good"}) {
				return nil
			}
			return takesVersion("VERSION", &version)(c, args)
		},
		RunE: a.onHistory(func(c *cobra.Command, stage *client.Client, _ []string) (err error) {
			pinned := []uint64{version}
			if version == 0 {
				pinned, err = stage.PinLastGood(c.Context())
			} else {
				err = stage.Pin(c.Context(), version)
			}
			switch {
			case err != nil:
				return err
			case len(pinned) > 1:
				return printf("pinned %d partitions, to models from %d to %d: they serve until `hinge model unpin`\n", len(pinned), slices.Min(pinned), slices.Max(pinned))
			case keyOf(c) != "":
				return printf("pinned model %d%s: it serves until `hinge model unpin --key`\n", pinned[0], forKey(c))
			}
			return printf("pinned model %d: it serves until `hinge model unpin`\n", pinned[0])
		}),
	}, "pin it for this `KEY` alone")
}

func (a *app) modelUnpin() *cobra.Command {
	return addKeyFlag(&cobra.Command{
		Use:     "unpin",
		Short:   "Serve the newest model again",
		Example: "  hinge model unpin",
		Args:    takes(),
		RunE: a.onHistory(func(c *cobra.Command, stage *client.Client, _ []string) error {
			left, err := stage.Unpin(c.Context())
			switch {
			case err != nil:
				return err
			case len(left) == 0:
				return printf("unpinned: the newest model serves%s\n", forKey(c))
			case keyOf(c) != "":
				return printf("unpinned: model %d serves%s, since it is pinned for all\n", left[0].Version, forKey(c))
			}
			return printf("unpinned: the newest models serve, but for %s with a pin of their own, such as %q\n", present.Of(len(left), "key"), left[0].Key)
		}),
	}, "take away the pin of this `KEY`")
}

func (a *app) modelDelete() *cobra.Command {
	var version uint64
	return &cobra.Command{
		Use:     "delete VERSION",
		Short:   "Remove one model from the broker",
		Example: "  hinge model delete 41",
		Args:    takesVersion("VERSION", &version),
		RunE: a.onHistory(func(c *cobra.Command, stage *client.Client, _ []string) error {
			if err := stage.Delete(c.Context(), version); err != nil {
				return err
			}
			return printf("deleted model %d\n", version)
		}),
	}
}
