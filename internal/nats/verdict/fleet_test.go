package verdict

import (
	"strings"
	"testing"
	"time"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/model"
)

// healthyFleet is a stage of two workers, which train two partitions each.
func healthyFleet() Stage {
	s := Stage{Now: noon, Workers: []roster.Worker{{ID: "a"}, {ID: "b"}}}
	for p := range 4 {
		w, trainer := &s.Workers[p/2], *healthy().Workers[0].Trainer
		trainer.Partition, trainer.Learner.Keys = p, &model.KeysState{Keys: 5, OwnModels: 5}
		w.Partitions, w.Evidence = append(w.Partitions, trainer), &roster.Evidence{Loaded: []uint64{4, 5, 6, 7}}
		s.Heads = append(s.Heads, ledger.Head{Layout: ledger.Layout{Key: "k", Partitions: 4}, Claim: w.ID + "/1", Trained: &ledger.Manifest{Version: uint64(4 + p), At: noon}})
	}
	return s
}

func TestAFleetHasOneFindingOfEachKind(t *testing.T) {
	fall := func(at time.Duration) []model.Finding {
		return []model.Finding{{Code: "accuracy_fell", Failing: true, Text: "it fell", Since: noon.Add(at), Noticed: noon}}
	}
	for _, c := range []struct {
		want, says string
		change     func(*Stage)
	}{
		{"ok", "", func(*Stage) {}},
		{"ok", "", func(s *Stage) {
			s.Heads[3].Trained, s.Workers[1].Partitions[1].Learner = nil, model.State{Problem: "no rows"}
		}},
		{"ok", "", func(s *Stage) { s.Workers[1].Partitions, s.Heads[3].Claim = s.Workers[1].Partitions[:1], "" }},
		{"warning borrowed_model", "1 of 4 partitions", func(s *Stage) {
			s.Heads[3].Trained, s.Workers[1].Partitions[1].Learner = nil, model.State{RowsSeen: 200, Problem: "one class"}
		}},
		{"warning no_trainer", "2 of 4 partitions", func(s *Stage) { s.Workers = s.Workers[:1] }},
		{"warning no_trainer", "No trainer answers", func(s *Stage) { s.Workers = nil }},
		{"failing accuracy_fell", "in 2 of 4 partitions; in partition 3, it fell", func(s *Stage) {
			s.Workers[0].Partitions[1].Learner.Serving.Findings, s.Workers[1].Partitions[1].Learner.Serving.Findings = fall(0), fall(-time.Minute)
		}},
		{"warning keys_failing", `1 of 20 keys needs attention. "pump": it is wrong`, func(s *Stage) {
			keys := s.Workers[1].Partitions[0].Learner.Keys
			keys.Troubled, keys.Worst = 1, []model.KeyState{{Key: "pump", Problem: "it is wrong"}}
		}},
		{"warning pin_not_loaded", "In partition 2, a worker still has version 6", func(s *Stage) { s.Heads[2].Pinned = &ledger.Manifest{Version: 2} }},
	} {
		s := healthyFleet()
		c.change(&s)
		for i, w := range s.Workers {
			s.Workers[i].Trainer = roster.Sum(w.Partitions)
		}
		if v := s.Judge(); codesOf(v) != c.want || c.says != "" && !strings.Contains(v.Findings[0].Text, c.says) {
			t.Errorf("got %+v, want %s with %q", v, c.want, c.says)
		}
	}
}
