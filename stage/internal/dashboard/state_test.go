package dashboard

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/hinge/hinge/model"
)

func TestALagThatNobodyKnowsIsNull(t *testing.T) {
	for name, c := range map[string]struct {
		snapshot Snapshot
		want     string
	}{
		"both":       {Snapshot{Trainer: &model.State{}, ScorerAnswers: true, TrainLag: 3}, `"train_lag":3,"score_lag":0`},
		"no trainer": {Snapshot{ScorerAnswers: true, ScoreLag: 2}, `"train_lag":null,"score_lag":2`},
		"no scorer":  {Snapshot{Trainer: &model.State{}}, `"train_lag":0,"score_lag":null`},
		"no broker":  {Snapshot{Trainer: &model.State{}, ScorerAnswers: true, NotReady: "the broker is away"}, `"train_lag":null,"score_lag":null`},
	} {
		text, err := json.Marshal(newState(c.snapshot, time.Now()))
		if err != nil || !strings.Contains(string(text), c.want) {
			t.Errorf("%s: got %s and %v; want %s", name, text, err, c.want)
		}
	}
}
