package verdict

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hinge/hinge/internal/drift"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/roster"
)

const (
	longBacklog  = 1000 // messages
	recentReject = time.Minute
	// So many drifted columns are described, and so many more named.
	describedColumns, namedColumns = 3, 10
)

// stalls are the findings about work that is not being done.
func (f Facts) stalls() (findings []Finding) {
	var trainLag, scoreLag uint64
	var troubles []string
	hasScorer := false
	for _, w := range f.Workers {
		if w.NotReady != "" && w.NotReady != roster.Stopping {
			troubles = append(troubles, fmt.Sprintf("worker %s: %s", w.ID, w.NotReady))
		}
		if w.Trainer != nil {
			trainLag = w.Trainer.Lag
		}
		if w.Scorer != nil {
			hasScorer, scoreLag = true, max(scoreLag, w.Scorer.Lag)
		}
	}
	if troubles != nil {
		findings = append(findings, Finding{Code: "not_ready", Level: Failing, Headline: "A worker is not ready", what: sentences(troubles[:min(len(troubles), describedColumns)]...)})
	}
	if !hasScorer && slices.ContainsFunc(f.evidence(), func(e *roster.Evidence) bool { return e.SawScorer }) {
		findings = append(findings, Finding{
			Code: "no_scorer", Level: Failing, Headline: "No scorer answers", what: "rows on score wait, and get no prediction", remedy: "start a worker with the score role",
		})
	}
	if max(trainLag, scoreLag) >= longBacklog {
		findings = append(findings, Finding{
			Code: "backlog", Level: Warning, Headline: "Input is piling up",
			what:   fmt.Sprintf("%s messages wait for the trainer, and %s for a scorer", humanize.Comma(int64(trainLag)), humanize.Comma(int64(scoreLag))),
			remedy: "if this lasts, send more rows in each message, add scorers, or shrink the window",
		})
	}
	return findings
}

// inputFindings are those about the rows that arrive, but for incidents.
func (f Facts) inputFindings() (findings []Finding) {
	var reject guard.Warning
	for _, e := range f.evidence() {
		if e.LastReject.At.After(reject.At) {
			reject = e.LastReject
		}
		for _, found := range e.BadRows {
			if found.Noticed.IsZero() && findings == nil {
				findings = append(findings, Finding{
					Code: found.Code, Level: Warning, Since: found.Since, Headline: "Some rows get no prediction", what: found.Text, remedy: "check what the producer sends",
				})
			}
		}
	}
	if changes := f.drifted(); changes != nil {
		findings = append(findings, Finding{
			Code: "drift", Level: Warning, Headline: "Scored rows differ from the window", what: describeDrift(changes),
			remedy: "check the producer and the units; if the change is real, " + f.byTask("send labelled rows, and the model will follow", "the model follows once it learns such rows"),
		})
	}
	if f.Now.Sub(reject.At) <= recentReject {
		findings = append(findings, Finding{Code: "rejected", Level: Warning, Headline: "Input was rejected in the last minute", what: reject.Text})
	}
	return findings
}

// drifted returns each column that has drifted at any scorer, from the windows of every worker that trains.
func (f Facts) drifted() (changes []drift.Change) {
	has := func(all []drift.Change, one drift.Change) bool {
		return slices.ContainsFunc(all, func(c drift.Change) bool { return c.Column == one.Column })
	}
	trainers := slices.DeleteFunc(f.evidence(), func(e *roster.Evidence) bool { return e.Window == nil })
	if len(trainers) == 0 {
		return nil
	}
	for _, scorer := range f.evidence() {
		own := drift.Compare(trainers[0].Window, scorer.Scored)
		for i := 1; i < len(trainers) && len(own) > 0; i++ {
			others := drift.Compare(trainers[i].Window, scorer.Scored)
			own = slices.DeleteFunc(own, func(c drift.Change) bool { return !has(others, c) })
		}
		changes = append(changes, slices.DeleteFunc(own, func(c drift.Change) bool { return has(changes, c) })...)
	}
	return changes
}

func describeDrift(changes []drift.Change) string {
	var texts, names []string
	for i, change := range changes {
		if i < describedColumns {
			texts = append(texts, change.Text)
		} else if len(names) < namedColumns {
			names = append(names, strconv.Quote(change.Column))
		}
	}
	if more := len(changes) - len(texts); more > 0 {
		texts = append(texts, fmt.Sprintf("%d more changed too, among them %s", more, strings.Join(names, ", ")))
	}
	return "in the latest scored rows, " + strings.Join(texts, "; ")
}
