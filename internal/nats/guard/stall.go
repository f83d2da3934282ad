package guard

import (
	"context"
	"fmt"
	"time"
)

const (
	lookEvery = time.Second
	// stallAfter outlasts a cluster's election, and the timeout of any one call.
	stallAfter = 10 * time.Second
)

// Progress is a role's state at one moment.
type Progress struct {
	Waiting bool          // there is input that the role should be working on
	Done    uint64        // changes whenever work is finished
	Grace   time.Duration // what the present step may take, beyond the usual
	Cause   string        // what the role is held up by, and the remedy
}

// Watch makes it trouble when a role has input waiting and finishes none, until
// ctx ends. It catches the stalls that no call reports as an error.
func (g *Guard) Watch(ctx context.Context, role string, look func() Progress) {
	task := g.Task(role)
	defer task.End()
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	var done uint64
	var still time.Duration // counted in ticks, so that a paused process does not wake up stalled
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		now := look()
		still += lookEvery
		if !now.Waiting || now.Done != done {
			done, still = now.Done, 0
		}
		if still > stallAfter+now.Grace {
			task.Fail(fmt.Errorf("stalled for %v with input waiting: %s", still, now.Cause))
		} else {
			task.Report(nil)
		}
	}
}
