// Package verdict is the one judge of a stage. The page, status, the log and the metrics all show what Judge returns.
// docs/verdict.md lists the findings.
package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/solver"
)

// Level is how grave a finding or a verdict is.
type Level string

// The levels. A finding that is OK is only a note.
const (
	Failing Level = "failing"
	Warning Level = "warning"
	Unknown Level = "unknown"
	OK      Level = "ok"
)

// Levels lists them, the gravest first.
var Levels = []Level{Failing, Warning, Unknown, OK}

// Verdict says how a stage is doing.
type Verdict struct {
	Level           Level     `json:"level"`             // that of the first finding, or OK with none
	Findings        []Finding `json:"findings"`          // the gravest first
	LastGoodVersion uint64    `json:"last_good_version"` // from before an incident; 0 with none

	Health    string            `json:"-"` // if the level is OK, how the model does
	Notes     []Finding         `json:"-"`
	Incidents []ledger.Incident `json:"-"`
	LastGood  []uint64          `json:"-"` // that of each partition that has one; LastGoodVersion is the lowest
}

// Finding is something that an operator should know.
type Finding struct {
	Code  string    `json:"code"`
	Level Level     `json:"level"`
	Text  string    `json:"text"` // the Headline and the Detail
	Since time.Time `json:"since,omitzero"`

	Headline string `json:"-"`
	Detail   string `json:"-"` // what happened, since when, and what to do

	what, remedy string
	until        time.Time
}

// Facts are all that the verdict on one ledger rests on.
type Facts struct {
	Head    ledger.Head
	Workers []roster.Worker
	Now     time.Time
}

// Judge returns the verdict.
func Judge(f Facts) Verdict {
	v := Verdict{Incidents: f.Incidents()}
	if good := lastGood(v.Incidents); good != 0 {
		v.LastGood = []uint64{good}
	}
	return f.conclude(v, slices.Concat(f.stalls(), f.incidentFindings(v.Incidents), f.modelFindings(), f.inputFindings()))
}

// conclude completes a verdict that has its incidents.
func (f Facts) conclude(v Verdict, findings []Finding) Verdict {
	v.Level, v.Findings = OK, []Finding{}
	for _, found := range findings {
		if found = f.complete(found); found.Level == OK {
			v.Notes = append(v.Notes, found)
		} else {
			v.Findings = append(v.Findings, found)
		}
	}
	slices.SortStableFunc(v.Findings, func(a, b Finding) int { return slices.Index(Levels, a.Level) - slices.Index(Levels, b.Level) })
	if len(v.LastGood) > 0 {
		v.LastGoodVersion = slices.Min(v.LastGood)
	}
	if len(v.Findings) > 0 {
		v.Level = v.Findings[0].Level
	} else {
		v.Health = f.health()
	}
	return v
}

// OfBlindWorker is the verdict on a worker that is not ready, or has yet to hear of the others. Nothing else that it knows is current.
func OfBlindWorker(w roster.Worker, now time.Time) Verdict {
	found := Finding{Code: "not_ready", Level: Failing, Headline: "This worker is not ready", what: w.NotReady}
	if w.NotReady == "" {
		found = Finding{Code: "starting", Level: Unknown, Headline: "This worker has just started", what: "it is asking the others how they are"}
	}
	return Verdict{Level: found.Level, Findings: []Finding{Facts{Workers: []roster.Worker{w}, Now: now}.complete(found)}}
}

func (f Facts) trainer() *roster.Trainer {
	for _, w := range f.Workers {
		if w.Trainer != nil {
			return w.Trainer
		}
	}
	return nil
}

// task is that of the workers' config.
func (f Facts) task() solver.Task {
	if all := f.evidence(); len(all) > 0 {
		return all[0].Task
	}
	return solver.Classify
}

// byTask returns the second text for a detector, which needs no labels, and else the first.
func (f Facts) byTask(labelled, unlabelled string) string {
	if f.task() == solver.Detect {
		return unlabelled
	}
	return labelled
}

// evidence returns that of each worker that has any. Those of earlier releases have none.
func (f Facts) evidence() (all []*roster.Evidence) {
	for _, w := range f.Workers {
		if w.Evidence != nil {
			all = append(all, w.Evidence)
		}
	}
	return all
}

// complete writes a finding out. One that does not know when it began has the time when a worker first saw it.
func (f Facts) complete(found Finding) Finding {
	if found.Since.IsZero() && found.Level != OK {
		found.Since = f.Now.UTC()
		for _, e := range f.evidence() {
			if seen, known := e.FirstSeen[found.Code]; known && seen.Before(found.Since) {
				found.Since = seen
			}
		}
	}
	when := ""
	switch {
	case !found.until.IsZero() && found.until.Sub(found.Since) < time.Second:
		when = "That was at " + clock(found.Since, f.Now)
	case !found.until.IsZero():
		when = fmt.Sprintf("That was from %s to %s", clock(found.Since, f.Now), clock(found.until, f.Now))
	case found.Level == Failing || found.Level == Warning:
		when = "It has been so since " + clock(found.Since, f.Now)
	}
	found.Detail = sentences(found.what, when, found.remedy)
	found.Text = sentences(found.Headline, found.Detail)
	return found
}

func clock(at, now time.Time) string {
	if at, now = at.UTC(), now.UTC(); at.YearDay() != now.YearDay() || at.Year() != now.Year() {
		return at.Format("2006-01-02 15:04:05 UTC")
	}
	return at.UTC().Format("15:04:05 UTC")
}

// sentences gives each text a capital and a full stop. One that starts with a config key or a quoted name keeps its spelling.
func sentences(texts ...string) string {
	var all []string
	for _, s := range texts {
		if word, _, _ := strings.Cut(s, " "); word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
			s = strings.ToUpper(s[:1]) + s[1:]
		}
		if s != "" {
			all = append(all, strings.TrimSuffix(s, ".")+".")
		}
	}
	return strings.Join(all, " ")
}

// health is for a verdict with no finding, which has a trainer.
func (f Facts) health() string {
	m := f.trainer().Learner.Serving.Metrics
	switch rows := humanize.Comma(int64(m.Rows)); m.Task {
	case solver.Detect:
		return fmt.Sprintf("It flagged %.1f%% of the last %s rows.", 100*m.AlertRate, rows)
	case solver.Regress:
		return fmt.Sprintf("Its mean error was %.4g on the last %s labelled rows; always giving the mean gets %.4g.", m.MAE, rows, m.MeanMAE)
	case solver.Classify:
	}
	baseline := "always naming the commonest class"
	if m.RepeatAccuracy > m.MajorityAccuracy {
		baseline = "repeating the last label"
	}
	text := fmt.Sprintf("It was right on %.1f%% of the last %s labelled rows; %s gets %.1f%%.",
		100*m.Accuracy, humanize.Comma(int64(m.Rows)), baseline, 100*max(m.MajorityAccuracy, m.RepeatAccuracy))
	var rarest struct {
		class  string
		rows   int
		recall float64
	}
	for _, c := range m.Classes {
		if c.Rows > 0 && c.Rows < cmp.Or(rarest.rows, m.Rows) {
			rarest.class, rarest.rows, rarest.recall = c.Class, c.Rows, c.Recall
		}
	}
	if rarest.rows == 0 {
		return text
	}
	return fmt.Sprintf("%s It found %.0f%% of the %d rows of the rarest class, %q.", text, 100*rarest.recall, rarest.rows, rarest.class)
}
