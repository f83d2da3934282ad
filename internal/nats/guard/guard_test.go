package guard

import (
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAFailureThatLastsIsTrouble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		g := New(slog.New(slog.NewTextHandler(&log, nil)))
		task := g.Task("storing")
		task.Report(errors.New("full"))
		if g.Trouble() != "" {
			t.Errorf("after one failure: %s", g.Trouble())
		}
		for range 10 {
			time.Sleep(time.Second)
			task.Report(errors.New("full"))
		}
		if g.Trouble() != "storing: full" || strings.Count(log.String(), "error=full") != 1 {
			t.Errorf("the trouble is %q, and the log:\n%s", g.Trouble(), &log)
		}
		task.Report(nil)
		if g.Trouble() != "" || !strings.Contains(log.String(), "recovered") {
			t.Errorf("after a success the trouble is %q, and the log:\n%s", g.Trouble(), &log)
		}
	})
}

func TestARoleIsStalledOnlyWithInputWaitingAndNoProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(slog.New(slog.DiscardHandler))
		var state atomic.Pointer[Progress]
		go g.Watch(t.Context(), "scoring", func() Progress { return *state.Load() })
		for _, step := range []struct {
			what     string
			progress Progress
			lasts    time.Duration
			stalled  bool
		}{
			{"idle", Progress{}, time.Hour, false},
			{"just given input", Progress{Waiting: true}, 5 * time.Second, false},
			{"stuck", Progress{Waiting: true, Cause: "paused"}, 10 * time.Second, true},
			{"moving again", Progress{Waiting: true, Done: 1}, 2 * time.Second, false},
			{"in a long step", Progress{Waiting: true, Done: 1, Grace: time.Hour}, time.Minute, false},
			{"past its grace", Progress{Waiting: true, Done: 1, Grace: time.Hour, Cause: "paused"}, time.Hour, true},
		} {
			state.Store(&step.progress)
			time.Sleep(step.lasts)
			synctest.Wait()
			if trouble := g.Trouble(); strings.HasSuffix(trouble, "input waiting: paused") != step.stalled || (trouble != "") != step.stalled {
				t.Errorf("%s: the trouble is %q", step.what, trouble)
			}
		}
	})
}

func TestAWarningReplacesTheLastOnItsTopicAndFades(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(slog.New(slog.DiscardHandler))
		for _, text := range []string{"gap 1", "row 1", "gap 2"} {
			g.Warn(text[:3], text)
			time.Sleep(time.Minute)
		}
		if got := g.Warnings(); len(got) != 2 || got[0].Text != "gap 2" || g.Trouble() != "" {
			t.Errorf("warnings: %v", got)
		}
		time.Sleep(keepWarnings)
		if got := g.Warnings(); len(got) != 0 {
			t.Errorf("an hour later: %v", got)
		}
	})
}
