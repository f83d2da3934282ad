package cmd

import (
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"

	"github.com/hinge/hinge/cmd/internal/demo"
)

func (a *app) demo() *cobra.Command {
	var once, stay bool
	command := &cobra.Command{
		Use:   "demo",
		Short: "Watch the worker predict late flights",
		Long: `Runs the worker and a broker on a temporary folder and free ports, and streams
real flights through them: each is scored as it leaves, and labelled later.
With task detect it flags strange flights, and with regress it predicts their length.
It uses pool: auto, unless the config has a pool or sets C or gamma.
On a terminal it keeps streaming, with its dashboard up, until Ctrl-C.`,
		Example: `  hinge demo
  hinge demo --set task=detect
  hinge demo --once --set pool=none --set kernel=linear`,
		Args: takes(),
		RunE: a.action(func(c *cobra.Command, _ []string) error {
			if once && stay {
				return usagef("give --once or --stay, not both")
			}
			config, err := demo.Load(a.configPath, a.sets)
			if err != nil {
				return usageError{err}
			}
			logger := newLogger(config.Log)
			limitMemory(logger, memlimit.FromCgroup)
			live := isTerminal(os.Stdout)
			return demo.Run(c.Context(), config, demo.Options{Out: os.Stdout, Live: live, Stay: stay || live && !once, Logger: logger})
		}),
	}
	command.Flags().BoolVar(&once, "once", false, "exit after the first report")
	command.Flags().BoolVar(&stay, "stay", false, "keep streaming even if stdout is not a terminal")
	return command
}
