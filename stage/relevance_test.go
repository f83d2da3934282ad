package stage

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/model"
)

func TestTheStallWatchAllowsABudgetForEachRoundOfRelevance(t *testing.T) {
	for setting, want := range map[string]time.Duration{
		"relevance=false": 0,
		"relevance=true":  time.Minute,
		"pool=[{name: a, relevance: true}, {name: b}, {name: c, shadow: true, relevance: true}]": 2 * time.Minute,
	} {
		config, err := configs.Load("", setting)
		if err != nil {
			t.Fatal(err)
		}
		learner, err := model.NewLearner(config.Spec)
		if err != nil {
			t.Fatal(err)
		}
		a := &activity{
			shown: new(atomic.Pointer[roster.Trainer]), inputs: func() *jetstream.StreamInfo { return new(jetstream.StreamInfo) },
			budget: time.Minute, rounds: roundsOf(config.Spec, learner.State().Members),
		}
		a.shown.Store(new(roster.Trainer))
		if a.begin(learning); a.progress().Grace != want {
			t.Errorf("%s: a message is allowed %v more, want %v", setting, a.progress().Grace, want)
		}
	}
}
