package conn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hinge/hinge/internal/setting"
)

const (
	firstDelay = 5 * time.Millisecond
	maxDelay   = 500 * time.Millisecond
	// Shorter failures, such as a lost race for a sequence, are routine.
	troubleAfter = 500 * time.Millisecond
	warnEvery    = 30 * time.Second
)

var errAway = errors.New("not connected to the broker")

type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// Final marks an error that another try would not mend.
func Final(err error) error { return finalError{err} }

func isFinal(err error) bool {
	return errors.As(err, new(finalError)) || errors.As(err, new(*setting.Error))
}

// Retry calls try until it succeeds, fails with a Final or a config error, or
// ctx ends. A call that timed out may have taken effect, so try must be safe to
// repeat. While it keeps failing, Trouble names the task.
func (c *Conn) Retry(ctx context.Context, task string, try func() error) error {
	began := time.Now()
	err := try()
	if err == nil || isFinal(err) {
		return err
	}
	defer c.setTrouble(&task, nil)
	var warned time.Time
	for delay := firstDelay; ; delay = min(2*delay, maxDelay) {
		if !Sleep(ctx, delay) {
			return context.Cause(ctx)
		}
		if err = try(); err == nil || isFinal(err) {
			if err == nil && !warned.IsZero() {
				c.Log.Info("recovered", "task", task)
			}
			return err
		}
		away := c.NATS.IsReconnecting()
		if away {
			err = errAway // nats.go blames a full buffer
		}
		if c.patience > 0 {
			if denied := c.Denied(); denied != nil {
				return fmt.Errorf("%s: %w", task, denied)
			}
			if time.Since(began) > c.patience {
				return fmt.Errorf("%s: %w", task, err)
			}
		}
		if ctx.Err() == nil && time.Since(began) > troubleAfter {
			c.setTrouble(&task, err)
			if !away && time.Since(warned) > warnEvery { // the loss itself was logged
				c.Log.Warn("failing; will keep trying", "task", task, "error", err)
				warned = time.Now()
			}
		}
	}
}

type denial struct {
	err error
	at  time.Time
}

// Denied returns the broker's complaint if it has just refused us a subject.
// The call that used the subject only sees a timeout.
func (c *Conn) Denied() error {
	if d := c.denial.Load(); d != nil && time.Since(d.at) < 2*confirmTimeout {
		return fmt.Errorf("%w; allow that subject to this NATS user", d.err)
	}
	return nil
}

func (c *Conn) setTrouble(task *string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		delete(c.troubles, task)
	} else {
		c.troubles[task] = err
	}
}

// Trouble says what is failing now, or nothing.
func (c *Conn) Trouble() string {
	if !c.NATS.IsConnected() {
		return errAway.Error()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var lines []string
	for task, err := range c.troubles {
		lines = append(lines, *task+": "+err.Error())
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "; ")
}

// Sleep waits for d, and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
