package ledger

import (
	"slices"
	"testing"
	"time"
)

// live publishes a model every interval for a span, pruning as a trainer does.
func live(span, interval time.Duration, size, maxBytes int64, head Head) (history []Manifest, now time.Time) {
	now = time.Unix(1_700_000_000, 0)
	for i := range uint64(span / interval) {
		now = now.Add(interval)
		m := Manifest{Version: i + 1, At: now, Object: Object{Size: size}}
		history, head.Trained = append(history, m), &m
		if i%50 == 49 {
			dropped := surplus(history, maxBytes, head.protects)
			history = slices.DeleteFunc(history, func(m Manifest) bool {
				return slices.ContainsFunc(dropped, func(d Manifest) bool { return d.Version == m.Version })
			})
		}
	}
	return history, now
}

func TestTheLastMinuteIsWholeAndTheRestEverSparser(t *testing.T) {
	history, now := live(5*time.Hour, time.Second, 1, 1<<30, Head{Pinned: &Manifest{Version: 77}})
	if len(history) > 150 || now.Sub(history[0].At) < 4*time.Hour {
		t.Errorf("%d models, reaching back %v", len(history), now.Sub(history[0].At))
	}
	for i, m := range history[1:] {
		age, hole := now.Sub(history[i].At), m.At.Sub(history[i].At)
		if age <= time.Minute && hole != time.Second || hole > max(time.Second, age/4) {
			t.Errorf("a hole of %v at age %v", hole, age)
		}
	}
	if !slices.ContainsFunc(history, func(m Manifest) bool { return m.Version == 77 }) {
		t.Error("the pinned model is gone")
	}
}

func TestLargeModelsFitTheLimitAndStillReachBack(t *testing.T) {
	history, now := live(time.Hour, time.Second, 100, 1000, Head{})
	if len(history) != 10 || now.Sub(history[0].At) < 30*time.Minute || now.Sub(history[7].At) > time.Minute || history[9].At != now {
		t.Errorf("history: %+v", history)
	}
}
