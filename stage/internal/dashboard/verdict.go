package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/stat"

	"github.com/hinge/hinge/model"
)

// finding is something that an operator should know.
type finding struct {
	Level    level  `json:"level"`
	Headline string `json:"headline"`
	Detail   string `json:"detail"`
}

type level string

const (
	bad  level = "bad"
	wait level = "wait"
	warn level = "warn"
	good level = "good"
	note level = "note"
)

var gravestFirst = []level{bad, wait, warn, good, note}

// When to worry. docs/dashboard.md lists these.
const (
	enoughRows   = 100  // tested, before accuracy is judged
	steepFall    = 0.15 // in accuracy, below its median in the history
	longBacklog  = 1000 // messages
	recentReject = time.Minute
	oldModel     = time.Hour
)

// checkup judges a Snapshot.
type checkup struct {
	Snapshot
	summary *model.Summary // nil without a model
	metrics *model.Metrics // nil until a row has been tested
	now     time.Time
}

// findings returns at least one finding, the gravest first.
func (c checkup) findings() []finding {
	if c.NotReady != "" { // then nothing else that it knows is current
		return []finding{{bad, "This worker is not ready", sentence(c.NotReady)}}
	}
	checks := []func() *finding{c.noModel, c.backlog, c.rejects}
	if c.summary != nil {
		checks = []func() *finding{c.fall, c.baselines, c.training, c.convergence, c.members, c.backlog, c.rejects, c.pin, c.age, c.shadows}
	}
	var found []finding
	for _, check := range checks {
		if f := check(); f != nil {
			found = append(found, *f)
		}
	}
	if !slices.ContainsFunc(found, func(f finding) bool { return f.Level != note }) {
		found = append(found, c.allWell())
	}
	slices.SortStableFunc(found, func(a, b finding) int {
		return slices.Index(gravestFirst, a.Level) - slices.Index(gravestFirst, b.Level)
	})
	return found
}

func (c checkup) noModel() *finding {
	var why string
	switch {
	case c.Newest != 0:
		why = fmt.Sprintf("This worker has not loaded version %d.", cmp.Or(c.Pinned, c.Newest))
	case c.Trainer == nil:
		why = "No trainer answers. Start a worker with the train role, or upload a model with `hinge model put`."
	case c.Trainer.RowsSeen == 0 && c.Trainer.WaitingRows > 0:
		why = fmt.Sprintf("No label has arrived yet. Rows that wait for one: %s.", humanize.Comma(int64(c.Trainer.WaitingRows)))
	case c.Trainer.RowsSeen == 0:
		why = "No labelled row has been learned. Send some with `hinge send FILE --to train`."
	default:
		why = sentence(cmp.Or(c.Trainer.Problem, "the first one is being trained"))
	}
	return &finding{wait, "No model yet", why}
}

func (c checkup) tested() bool { return c.metrics != nil && c.metrics.Rows >= enoughRows }

// baseline returns the better of the two.
func (c checkup) baseline() (name string, accuracy float64) {
	if c.metrics.RepeatAccuracy > c.metrics.MajorityAccuracy {
		return "repeating the last label", c.metrics.RepeatAccuracy
	}
	return "always naming the commonest class", c.metrics.MajorityAccuracy
}

func (c checkup) comparison() string {
	name, accuracy := c.baseline()
	return fmt.Sprintf("It was right on %.1f%% of the last %s labelled rows; %s gets %.1f%%.",
		100*c.metrics.Accuracy, humanize.Comma(int64(c.metrics.Rows)), name, 100*accuracy)
}

func (c checkup) allWell() finding {
	if !c.tested() {
		return finding{wait, "The model is serving, but not yet tested", fmt.Sprintf(
			"Its accuracy is judged once %d rows that it has predicted have their labels.", enoughRows)}
	}
	return finding{good, "The model is healthy", c.comparison()}
}

func (c checkup) baselines() *finding {
	if !c.tested() {
		return nil
	}
	_, accuracy := c.baseline()
	chance := 2 * math.Sqrt(accuracy*(1-accuracy)/float64(c.metrics.Rows)) // two standard errors
	switch {
	case c.metrics.Accuracy < accuracy-chance:
		return &finding{bad, "The model does worse than a baseline", c.comparison()}
	case c.metrics.Accuracy <= accuracy && accuracy < 1:
		return &finding{warn, "The model does no better than a baseline", c.comparison()}
	}
	return nil
}

func (c checkup) fall() *finding {
	usual := c.median(func(p Point) float64 { return p.Accuracy })
	if !c.tested() || !(c.metrics.Accuracy <= usual-steepFall) {
		return nil
	}
	detail := fmt.Sprintf("It is %.1f%%, and is usually about %.0f%%.", 100*c.metrics.Accuracy, 100*usual)
	usualLead := c.median(func(p Point) float64 { return p.Accuracy - max(p.Majority, p.Repeat) })
	if _, baseline := c.baseline(); c.metrics.Accuracy-baseline >= usualLead {
		return &finding{note, "Accuracy has fallen, but so have the baselines", detail + " The latest rows are harder to predict."}
	}
	if c.Pinned == 0 {
		detail += " If the labels went wrong, find an earlier version with `hinge model list` and serve it with `hinge model pin`."
	}
	return &finding{bad, "Accuracy has fallen", detail}
}

// median weighs each point by the time until the next, as the history is
// densest in its last minute. It is NaN if the history does not know the figure.
func (c checkup) median(of func(Point) float64) float64 {
	var values, weights []float64
	for i, p := range c.History {
		if v := of(p); !math.IsNaN(v) {
			next := c.History[min(i+1, len(c.History)-1)]
			values, weights = append(values, v), append(weights, float64(max(next.At.Sub(p.At).Milliseconds(), 1)))
		}
	}
	if len(values) == 0 {
		return math.NaN()
	}
	stat.SortWeighted(values, weights)
	return stat.Quantile(0.5, stat.Empirical, values, weights)
}

func (c checkup) training() *finding {
	switch {
	case c.Trainer == nil:
		return &finding{warn, "No trainer answers", fmt.Sprintf("Version %d keeps serving, but learns nothing new.", c.summary.Version)}
	case c.Trainer.Problem != "" && c.Trainer.RowsSeen > 0:
		return &finding{warn, "The model is not being updated", sentence(c.Trainer.Problem)}
	}
	return nil
}

func (c checkup) convergence() *finding {
	if c.summary.Converged {
		return nil
	}
	return &finding{warn, "The solver did not converge", sentence(cmp.Or(c.summary.Advice, "the model in use is not the optimum"))}
}

func (c checkup) members() *finding {
	if len(c.MemberWarnings) == 0 {
		return nil
	}
	sentences := make([]string, len(c.MemberWarnings))
	for i, warning := range c.MemberWarnings {
		sentences[i] = sentence(warning)
	}
	return &finding{warn, "A member of the pool needs attention", strings.Join(sentences, " ")}
}

func (c checkup) shadows() *finding {
	if c.Trainer == nil {
		return nil
	}
	var better []string
	for _, m := range c.Trainer.Members {
		if m.Shadow && m.Comparison.Verdict == "better" {
			better = append(better, m.Name)
		}
	}
	if better == nil {
		return nil
	}
	return &finding{note, "A shadow does better than the served model", fmt.Sprintf("See %s under Shadows.", english.WordSeries(better, "and"))}
}

func (c checkup) backlog() *finding {
	if max(c.TrainLag, c.ScoreLag) < longBacklog {
		return nil
	}
	return &finding{warn, "Input is piling up", fmt.Sprintf("%s messages wait for the trainer, and %s for a scorer.",
		humanize.Comma(int64(c.TrainLag)), humanize.Comma(int64(c.ScoreLag)))}
}

func (c checkup) rejects() *finding {
	if len(c.Rejects) == 0 || c.now.Sub(c.Rejects[0].At) > recentReject {
		return nil
	}
	return &finding{warn, "Input was rejected in the last minute", sentence(c.Rejects[0].Reason)}
}

func (c checkup) pin() *finding {
	switch c.Pinned {
	case 0:
		return nil
	case c.summary.Version:
		return &finding{note, fmt.Sprintf("Version %d is pinned", c.Pinned), fmt.Sprintf(
			"It scores until `hinge model unpin`. Accuracy here is that of the trainer's models, of which the newest is %d.", c.Newest)}
	}
	return &finding{warn, fmt.Sprintf("Version %d is pinned, but not loaded", c.Pinned), fmt.Sprintf("This worker still has version %d.", c.summary.Version)}
}

func (c checkup) age() *finding {
	trained := c.summary.TrainedAt
	if c.Pinned != 0 || trained.IsZero() || c.now.Sub(trained) < oldModel {
		return nil
	}
	return &finding{note, "The model was last updated " + humanize.RelTime(trained, c.now, "ago", ""), "It changes only when labelled rows arrive."}
}

// sentence gives an error's text a capital and a full stop. One that starts
// with a config key or a quoted name keeps its spelling.
func sentence(s string) string {
	if word, _, _ := strings.Cut(s, " "); word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
		s = strings.ToUpper(s[:1]) + s[1:]
	}
	return strings.TrimSuffix(s, ".") + "."
}
