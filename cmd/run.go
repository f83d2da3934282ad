package cmd

import (
	"errors"
	"log/slog"
	"os"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/spf13/cobra"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/broker"
	"github.com/hinge/hinge/stage"
)

func (a *app) run() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Start the worker",
		Long: `Starts the worker, which trains on hinge.train and hinge.labels, and scores
hinge.score onto hinge.predictions. Unless nats.url or NATS_URL names a broker,
it embeds one, and keeps its data in the folder hinge-data.

Ctrl-C or SIGTERM stops it cleanly, and the next run carries on from there.`,
		Example: `  hinge run
  hinge run -c hinge.yaml
  hinge run --set nats.url=nats://broker:4222 --set roles=score`,
		Args: takes(),
		RunE: a.action(func(c *cobra.Command, _ []string) error {
			logger := newLogger(a.config.Log)
			limitMemory(logger, memlimit.FromCgroup)
			err := stage.Run(c.Context(), a.config, stage.WithLogger(logger))
			if errors.Is(err, broker.ErrStuck) && c.Context().Err() == nil {
				logger.Error("the embedded broker hangs after a failed write; starting afresh")
				return errors.Join(err, startAfresh())
			}
			return err
		}),
	}
}

// startAfresh replaces this program with itself, under the same process id. It returns only if it cannot, as on Windows.
func startAfresh() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(program, os.Args, os.Environ())
}

func newLogger(log configs.Log) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(log.Level)) // the config is valid
	options := &slog.HandlerOptions{Level: level}
	if log.Format == "json" || log.Format == "auto" && !isTerminal(os.Stderr) {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
