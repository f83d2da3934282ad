package conn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/internal/stored"
)

const (
	firstDelay = 5 * time.Millisecond
	maxDelay   = 500 * time.Millisecond
)

type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// Final marks an error that another try would not mend.
func Final(err error) error { return finalError{err} }

func isFinal(err error) bool {
	return errors.As(err, new(finalError)) || errors.As(err, new(*setting.Error)) || stored.IsNewer(err)
}

// Retry calls try until it succeeds, fails with a Final or a config error, or
// ctx ends. A call that timed out may have taken effect, so try must be safe to
// repeat. While it keeps failing, Trouble names the task.
func (c *Conn) Retry(ctx context.Context, name string, try func() error) error {
	began := time.Now()
	err := try()
	if err == nil || isFinal(err) {
		return err
	}
	task := c.Guard.Task(name)
	defer task.End()
	for delay := firstDelay; ctx.Err() == nil; delay = min(2*delay, maxDelay) {
		c.Report(task, err)
		if c.patience > 0 && (c.Denied() != nil || time.Since(began) > c.patience) {
			return fmt.Errorf("%s: %w", name, c.WithRemedy(err))
		}
		if !Sleep(ctx, delay) {
			break
		}
		err = try()
		if err == nil {
			task.Report(nil)
		}
		if err == nil || isFinal(err) {
			return err
		}
	}
	return context.Cause(ctx)
}

// Report passes the outcome of a call to the broker on to the guard. An outage
// is left out: it is logged once, and Trouble names it for all tasks.
func (c *Conn) Report(task *guard.Task, err error) {
	switch {
	case err == nil:
		task.Report(nil)
	case c.NATS.IsConnected():
		task.Report(c.WithRemedy(err))
	}
}

// Trouble says what is failing now, or nothing.
func (c *Conn) Trouble() string {
	if !c.NATS.IsConnected() {
		return errAway.Error()
	}
	return c.Guard.Trouble()
}

// Sleep waits for d, and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
