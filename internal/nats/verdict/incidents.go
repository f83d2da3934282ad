package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/model"
)

const (
	// incidentLife is how long an incident that nobody acknowledges stays after it is over.
	incidentLife = 24 * time.Hour
	// maxIncidents bounds what each control record carries.
	maxIncidents = 5
)

// Incidents returns the stored ones, brought up to date with what the workers tell, oldest first.
func (f Facts) Incidents() []ledger.Incident {
	incidents := slices.Clone(f.Head.Incidents)
	lasts := map[int]bool{}
	for _, event := range f.events() {
		at := slices.IndexFunc(incidents, func(i ledger.Incident) bool { return i.Blames == event.Blames && overlap(i.Finding, event.Finding) })
		switch {
		case at >= 0:
			merge(&incidents[at].Finding, event.Finding)
		case f.hasLapsed(event):
			continue
		default:
			at, incidents = len(incidents), append(incidents, event)
		}
		lasts[at] = lasts[at] || event.Until.IsZero()
	}
	for at := range incidents {
		// Without a trainer, nobody can tell that one is over.
		if i := &incidents[at]; lasts[at] {
			i.Until = time.Time{}
		} else if i.Until.IsZero() && f.trainer() != nil {
			i.Until = f.Now.UTC()
		}
	}
	incidents = slices.DeleteFunc(incidents, f.hasLapsed)
	slices.SortStableFunc(incidents, func(a, b ledger.Incident) int { return a.Since.Compare(b.Since) })
	return thinned(incidents)
}

// events returns what the workers have seen that makes an incident.
func (f Facts) events() (events []ledger.Incident) {
	take := func(findings []model.Finding, blames bool) {
		for _, found := range findings {
			if !found.Noticed.IsZero() {
				events = append(events, ledger.Incident{Finding: found, Blames: blames})
			}
		}
	}
	if t := f.trainer(); t != nil {
		take(t.Learner.Serving.Findings, true)
		if !f.hasServingModel(t.Learner.Serving) { // the trainer ends a fall as it reads on
			events = slices.DeleteFunc(events, func(i ledger.Incident) bool { return i.Until.IsZero() })
		}
	}
	for _, e := range f.evidence() {
		take(e.BadRows, false)
	}
	return events
}

func (f Facts) hasLapsed(i ledger.Incident) bool {
	return !i.Until.IsZero() && (!i.Noticed.After(f.Head.Acknowledged) || f.Now.Sub(i.Until) > incidentLife)
}

// overlap lets a replay, or a second scorer, tell of the same incident again.
func overlap(a, b model.Finding) bool {
	return (a.Until.IsZero() || !b.Since.After(a.Until)) && (b.Until.IsZero() || !a.Since.After(b.Until))
}

// merge changes an incident's text only as it gets graver, since each change is a write.
func merge(incident *model.Finding, event model.Finding) {
	if event.Failing && !incident.Failing {
		incident.Code, incident.Text, incident.Failing = event.Code, event.Text, true
	}
	if event.Noticed.After(incident.Noticed) {
		incident.Noticed = event.Noticed
	}
	if event.Until.After(incident.Until) {
		incident.Until = event.Until
	}
}

// thinned keeps the incident with the last good version, and the newest.
func thinned(incidents []ledger.Incident) []ledger.Incident {
	for len(incidents) > maxIncidents {
		at := 0
		if keep := lastGood(incidents); keep != 0 && incidents[0].LastGood == keep {
			at = 1
		}
		incidents = slices.Delete(incidents, at, at+1)
	}
	return incidents
}

// lastGood returns that of the first steep fall, or else of the first fall. A later one's may have learned from the first.
func lastGood(incidents []ledger.Incident) (version uint64) {
	for _, i := range incidents {
		if i.Failing && i.LastGood != 0 {
			return i.LastGood
		}
		version = cmp.Or(version, i.LastGood)
	}
	return version
}

var incidentHeadlines = map[string][2]string{ // while it lasts, and after
	"accuracy_fell": {"Accuracy has fallen", "Accuracy fell for a while"},
	"recall_fell":   {"A class is being missed", "A class was missed for a while"},
	badRowsCode:     {"Rows get no prediction", "Rows got no prediction for a while"},
}

// incidentFindings returns one for each, the newest first.
func (f Facts) incidentFindings(incidents []ledger.Incident) (findings []Finding) {
	for _, i := range slices.Backward(incidents) {
		found := Finding{Code: i.Code, Level: Warning, Since: i.Since, until: i.Until, what: i.Text, Headline: incidentHeadlines[i.Code][1]}
		remedy, after := "check what the producer sends; the `reason` column of the predictions says what is wrong with each row", ""
		if i.Blames {
			remedy = f.remedyForFall(i, lastGood(incidents))
		}
		if i.Until.IsZero() {
			found.Level, found.Headline = levelOf(i.Finding), incidentHeadlines[i.Code][0]
		} else {
			after = "`hinge acknowledge` clears this"
		}
		found.remedy = sentences(remedy, after)
		findings = append(findings, found)
	}
	return findings
}

func (f Facts) remedyForFall(i ledger.Incident, lastGood uint64) string {
	_, pinned := f.Head.Versions()
	check := "check the labels and the features"
	if !i.Until.IsZero() {
		check = "it may have recovered by learning wrong labels, so check them"
	}
	switch {
	case pinned != 0 && i.Until.IsZero():
		return fmt.Sprintf("%s; if they are right, version %d no longer fits them, and `hinge model unpin` serves the newest", check, pinned)
	case pinned != 0:
		return fmt.Sprintf("version %d is pinned; check the labels before `hinge model unpin`", pinned)
	case lastGood != 0:
		return fmt.Sprintf("%s. The last good version is %d: `hinge model pin %[2]d` serves it", check, lastGood)
	}
	return check + "; `hinge model list` shows the versions that can be pinned"
}

func levelOf(f model.Finding) Level {
	if f.Failing {
		return Failing
	}
	return Warning
}
