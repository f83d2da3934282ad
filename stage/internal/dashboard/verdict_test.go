package dashboard

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/hinge/hinge/model"
)

func TestVerdicts(t *testing.T) {
	now := time.Now()
	untrained := func(c *checkup, s *model.State) { c.summary, c.metrics, c.Newest, c.Trainer = nil, nil, 0, s }
	for name, c := range map[string]struct {
		change func(*checkup)
		levels string // of all the findings
		says   string
	}{
		"healthy":      {func(*checkup) {}, "good", "90.0% of the last 1,000 labelled rows; always naming the commonest class gets 70.0%"},
		"not ready":    {func(c *checkup) { c.NotReady = "the broker is away" }, "bad", "The broker is away."},
		"no input":     {func(c *checkup) { untrained(c, &model.State{}) }, "wait", "--to train"},
		"no labels":    {func(c *checkup) { untrained(c, &model.State{WaitingRows: 40}) }, "wait", "wait for one: 40"},
		"one class":    {func(c *checkup) { untrained(c, &model.State{RowsSeen: 5, Problem: "only class a"}) }, "wait", "Only class a."},
		"nobody":       {func(c *checkup) { untrained(c, nil) }, "wait", "train role"},
		"untested":     {func(c *checkup) { c.metrics.Rows, c.metrics.Accuracy = 10, 0.1 }, "wait", "not yet tested"},
		"level":        {func(c *checkup) { c.metrics.RepeatAccuracy = 0.91 }, "warn", "no better"},
		"beaten":       {func(c *checkup) { c.metrics.RepeatAccuracy = 0.95 }, "bad", "repeating the last label gets 95.0%"},
		"no trainer":   {func(c *checkup) { c.Trainer = nil }, "warn", "Version 7 keeps serving"},
		"stuck":        {func(c *checkup) { c.Trainer.Problem = "solver.c is too large" }, "warn", "updated solver.c is"},
		"unconverged":  {func(c *checkup) { c.summary.Converged, c.summary.Advice = false, "scale them" }, "warn", "Scale them."},
		"backlog":      {func(c *checkup) { c.ScoreLag = 2000 }, "warn", "2,000 for a scorer"},
		"new reject":   {func(c *checkup) { c.Rejects = []Reject{{At: now, Reason: "not Arrow"}} }, "warn", "Not Arrow."},
		"old reject":   {func(c *checkup) { c.Rejects = []Reject{{At: now.Add(-time.Hour)}} }, "good", "healthy"},
		"pinned":       {func(c *checkup) { c.Pinned, c.Newest = 7, 9 }, "good note", "newest is 9"},
		"pin unloaded": {func(c *checkup) { c.Pinned = 3 }, "warn", "still has version 7"},
		"old":          {func(c *checkup) { c.summary.TrainedAt = now.Add(-3 * time.Hour) }, "good note", "3 hours ago"},
		"harder": {func(c *checkup) {
			c.History = []Point{{Accuracy: 0.95, Majority: 0.9}}
			c.metrics.Accuracy, c.metrics.MajorityAccuracy = 0.75, 0.6
		}, "good note", "so have the baselines"},
		"fallen": {func(c *checkup) {
			c.History = []Point{{Accuracy: math.NaN()}, {At: now.Add(-time.Hour), Accuracy: 0.95}, {At: now, Accuracy: 0.75}, {At: now, Accuracy: 0.75}}
			c.metrics.Accuracy, c.TrainLag = 0.75, 5000
		}, "bad warn", "75.0%, and is usually about 95%"},
	} {
		t.Run(name, func(t *testing.T) {
			up := checkup{
				Snapshot{Newest: 7, Trainer: &model.State{RowsSeen: 5000}},
				&model.Summary{Version: 7, Converged: true, TrainedAt: now},
				&model.Metrics{Rows: 1000, Accuracy: 0.9, MajorityAccuracy: 0.7, RepeatAccuracy: 0.6},
				now,
			}
			c.change(&up)
			var levels, text []string
			for _, f := range up.findings() {
				levels, text = append(levels, string(f.Level)), append(text, f.Headline, f.Detail)
			}
			if strings.Join(levels, " ") != c.levels || !strings.Contains(strings.Join(text, " "), c.says) {
				t.Errorf("got %v %q; want %s, saying %q", levels, text, c.levels, c.says)
			}
		})
	}
}
