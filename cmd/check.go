package cmd

import (
	"bytes"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/model"
)

func (a *app) check() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Validate the config, and print it with the defaults filled in",
		Long: `Validates the config without touching the network, and prints it with the
defaults filled in and secrets masked.`,
		Example: "  hinge check -c hinge.yaml --set solver.c=1",
		Args:    takes(),
		RunE: a.action(func(*cobra.Command, []string) error {
			config := a.config
			config.Subjects = config.ResolvedSubjects()
			choices := map[string]*model.Choice{"scaler": &config.Scaler, "window": &config.Window, "kernel": &config.Kernel, "solver": &config.Solver}
			for kind, choice := range choices {
				info, err := plugin.Resolve(kind, string(*choice))
				if err != nil {
					return err
				}
				*choice = model.Choice(info.Choice())
			}
			var text bytes.Buffer
			encoder := yaml.NewEncoder(&text)
			encoder.SetIndent(2)
			if err := encoder.Encode(config); err != nil {
				return err
			}
			return writeBytes("-", text.Bytes())
		}),
	}
}
