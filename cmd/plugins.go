package cmd

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/cmd/internal/present"
	"github.com/hinge/hinge/internal/plugin"
)

func (a *app) plugins() *cobra.Command {
	return &cobra.Command{
		Use:     "plugins",
		Short:   "List the kernels, scalers, solvers and windows, with their options",
		Example: "  hinge plugins",
		Args:    takes(),
		RunE: a.action(func(*cobra.Command, []string) error {
			var page present.Page
			kind := ""
			for _, info := range plugin.List() {
				if info.Kind != kind {
					kind = info.Kind
					page.Heading("%s", kind)
				}
				if info.Default {
					info.Name += " (default)"
				}
				page.Row(info.Name, info.Doc)
				for _, option := range info.Options {
					page.Row("    "+option.Name+": "+option.Value, "    "+option.Doc)
				}
			}
			return page.Print(os.Stdout)
		}),
	}
}
