package cmd

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/model"
)

func (a *app) check() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Validate the config, and print it with the defaults filled in",
		Long: `Validates the config without touching the network, and prints it with the
defaults filled in and secrets masked. With a pool, the scaler, window, kernel
and solver stay as written, and comments give each member's settings in full.
The last line names the solvers that the task can use.`,
		Example: "  hinge check -c hinge.yaml --set solver.c=1",
		Args:    takes(),
		RunE: a.action(func(*cobra.Command, []string) error {
			config := a.config
			config.Subjects = config.ResolvedSubjects()
			members, err := describeMembers(config.Spec)
			if err != nil {
				return err
			}
			if len(config.Pool) == 0 { // pool: auto chooses what is not set
				config.Spec = config.Resolved()
			}
			var text bytes.Buffer
			encoder := yaml.NewEncoder(&text)
			encoder.SetIndent(2)
			if err := encoder.Encode(config); err != nil {
				return err
			}
			fmt.Fprintf(&text, "%s\n# The solvers that task %v can use: %s\n", members, config.Task, strings.Join(model.SolversFor(config.Task), ", "))
			return writeBytes("-", text.Bytes())
		}),
	}
}

// describeMembers returns YAML comments that spell out a pool, or nothing if there is none.
func describeMembers(spec model.Spec) (string, error) {
	spec.Columns.Key, spec.Keys = "", model.Keys{} // each key has the same members
	learner, err := model.NewLearner(spec)
	if err != nil || len(spec.Pool) == 0 {
		return "", err
	}
	var pool []model.Member
	for _, m := range learner.State().Members {
		pool = append(pool, model.Member{
			Name: m.Name, Shadow: m.Shadow, Scaler: m.Scaler, Relevance: &m.Relevance,
			Window: m.Window, Kernel: m.Kernel, Solver: m.Solver, Columns: model.MemberColumns{Features: m.Features},
		})
	}
	list, err := yaml.Marshal(pool)
	const indent = "\n#   "
	return "\n# The members of the pool, with all their settings:" + indent + strings.ReplaceAll(strings.TrimSpace(string(list)), "\n", indent) + "\n", err
}
