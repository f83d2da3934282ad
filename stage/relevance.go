package stage

import (
	"context"
	"errors"
	"time"

	"github.com/hinge/hinge/model"
)

// With relevance, a learner now and then solves a window while it takes a message
// or is restored. Such a round cannot be interrupted, or a replay would give another model.

// roundGrace is how much of stopGrace a round may take. The rest is for the last checkpoint.
const roundGrace = 2 * time.Second

var errRoundLeft = errors.New("a round of relevance was still at work")

// roundsOf returns how many rounds one message may cause, each of which has retrain.budget.
func roundsOf(spec model.Spec, members []model.MemberState) (rounds int) {
	if len(members) == 0 && spec.Relevance > 0 {
		return 1
	}
	for _, m := range members {
		if m.Relevance > 0 {
			rounds++
		}
	}
	return rounds
}

// awaitRounds calls a learner, and waits for it until roundGrace after ctx ends. If it
// returns errRoundLeft the call is still running, and nothing that it writes may be touched.
func awaitRounds(ctx context.Context, call func()) error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		call()
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
	}
	select {
	case <-done:
		return nil
	case <-time.After(roundGrace):
		return errRoundLeft
	}
}
