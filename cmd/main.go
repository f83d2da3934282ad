// Package cmd is hinge's command line. A program that adds plugins imports
// them, and calls [Main]:
//
//	import _ "example.com/my/kernel"
//
//	func main() { cmd.Main() }
package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/hinge/hinge/internal/setting"
)

// The exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the command that os.Args names, and exits: with 0 if it is done, 1
// if it failed, and 2 for bad usage or a bad config.
func Main() {
	// A closed pipe becomes an error, so that commands still clean up.
	signal.Ignore(syscall.SIGPIPE)
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, restore)

	a := &app{}
	command, err := a.root().ExecuteContextC(ctx)
	switch {
	case err == nil, closedPipe(err):
		os.Exit(exitDone)
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	case !a.started:
		err = usageError{fmt.Errorf("%w\nSee `%s --help`", err, command.CommandPath())}
	}
	fmt.Fprintf(os.Stderr, "hinge: %v\n", err)
	os.Exit(status(err))
}

func status(err error) int {
	_, usage := errors.AsType[usageError](err)
	_, config := errors.AsType[*setting.Error](err)
	if usage || config {
		return exitUsage
	}
	return exitFailed
}

// usageError is a fault in the arguments or the config.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// closedPipe reports whether the reader of our output has had enough, as head
// does. A broken connection to the broker is another matter.
func closedPipe(err error) bool {
	write, ok := errors.AsType[*os.PathError](err)
	return ok && errors.Is(write, syscall.EPIPE)
}
