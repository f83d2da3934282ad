package cmd

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func leaves(parent *cobra.Command) []*cobra.Command {
	if !parent.HasSubCommands() {
		return []*cobra.Command{parent}
	}
	var all []*cobra.Command
	for _, command := range parent.Commands() {
		all = append(all, leaves(command)...)
	}
	return all
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	for _, command := range leaves((&app{}).root()) {
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for line := range strings.Lines(command.Example) {
			line, _, _ = strings.Cut(line, " > ")
			found, args, err := (&app{}).root().Find(strings.Fields(line)[1:])
			if err == nil {
				err = found.ParseFlags(args)
			}
			if err == nil {
				err = found.ValidateArgs(found.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
	}
}

func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	page, err := os.ReadFile("../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range leaves((&app{}).root()) {
		_, section, found := strings.Cut(string(page), "\n### `"+strings.TrimPrefix(command.Parent().CommandPath()+" "+command.Use, "hinge ")+"`\n")
		if !found {
			t.Errorf("the manual has no section on %s", command.Use)
		}
		section, _, _ = strings.Cut(section, "\n##")
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			inUse := flag.Shorthand != "" && strings.Contains(command.Use+section, "-"+flag.Shorthand+" ")
			if !inUse && !strings.Contains(command.Use+section, "--"+flag.Name) {
				t.Errorf("the manual leaves out %s --%s", command.Name(), flag.Name)
			}
		})
	}
}
