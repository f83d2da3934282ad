package cmd

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/buildinfo"
	"github.com/hinge/hinge/internal/compute/simd"
	"github.com/hinge/hinge/internal/setting"
)

// app holds what every command shares.
type app struct {
	configPath string
	sets       []string
	config     configs.Config
	started    bool // the arguments were accepted
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use: "hinge",
		Long: `hinge keeps a support vector machine exact on a sliding window of a stream.
It reads Arrow batches from NATS, and publishes a prediction for every row.

A data FILE is CSV, TSV, Parquet, Arrow IPC, JSON, ARFF or LIBSVM text, perhaps
gzipped. - is stdin.`,
		Example: `  hinge demo                 see it work on real flights
  hinge backtest data.csv    see how it would do on your data
  hinge run                  start the worker`,
		Version:       buildinfo.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.configPath, "config", "c", "", "read the config from this YAML `FILE`")
	flags.StringArrayVar(&a.sets, "set", nil, "set a config `key=value`, such as solver.c=1; may be repeated")

	addGroup(root, "On a stream:", a.demo(), a.run(), a.send(), a.tail(), a.status(), a.acknowledge(), a.health(), a.forget(), a.reset())
	addGroup(root, "On files:", a.fit(), a.predict(), a.backtest(), a.tune())
	addGroup(root, "Models and settings:", a.model(), a.check(), a.plugins(), a.version())
	return withSubcommands(root)
}

func addGroup(parent *cobra.Command, title string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		parent.AddCommand(command)
	}
}

// withSubcommands makes a mistyped subcommand an error, where cobra would print help and succeed.
func withSubcommands(parent *cobra.Command) *cobra.Command {
	parent.Args = cobra.ArbitraryArgs
	parent.RunE = func(c *cobra.Command, args []string) error {
		if len(args) == 0 {
			return c.Help()
		}
		var names []string
		for _, command := range c.Commands() {
			names = append(names, command.Name())
		}
		return fmt.Errorf("there is no command %q; %s", args[0], setting.Suggest(args[0], names))
	}
	return parent
}

// action loads the config before it runs a command's work.
func (a *app) action(work func(c *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, args []string) (err error) {
		a.started = true
		if err := simd.Err(); err != nil {
			return usageError{err}
		}
		if a.config, err = configs.Load(a.configPath, a.sets...); err != nil {
			return usageError{err}
		}
		return work(c, args)
	}
}

// takes accepts the named arguments. One in brackets may be left out.
func takes(names ...string) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if i := slices.IndexFunc(args, isYAML); i >= 0 && len(args) > len(names) {
			return fmt.Errorf("a config goes after -c, as in: -c %s", args[i])
		}
		switch {
		case len(args) > len(names):
			return fmt.Errorf("%q is one argument too many; the form is: %s %s", args[len(names)], c.Parent().CommandPath(), c.Use)
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return fmt.Errorf("%s is missing; the form is: %s %s", names[len(args)], c.Parent().CommandPath(), c.Use)
		}
		return nil
	}
}

func isYAML(path string) bool { return filepath.Ext(path) == ".yaml" || filepath.Ext(path) == ".yml" }

// oneOf refuses a word that is not among the known ones.
func oneOf(what, word string, known ...string) error {
	switch {
	case slices.Contains(known, word):
		return nil
	case word == "":
		return usagef("%s is missing; choose from %s", what, strings.Join(known, ", "))
	}
	return usagef("%s cannot be %q; %s", what, word, setting.Suggest(word, known))
}

func atLeast[T int | float64](flag string, value, least T) error {
	if cmp.Less(value, least) { // NaN is less than any number
		return usagef("%s must be at least %v, not %v", flag, least, value)
	}
	return nil
}
