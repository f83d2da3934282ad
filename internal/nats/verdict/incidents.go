package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
		at := slices.IndexFunc(incidents, func(i ledger.Incident) bool { return isSameKind(i, event) && overlap(i.Finding, event.Finding) })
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
	if t := f.trainer(); t != nil {
		for _, found := range t.Learner.Serving.Findings {
			if !found.Noticed.IsZero() && (!found.Until.IsZero() || !f.hasLeftBehind(found, t.Learner.Serving)) {
				events = append(events, ledger.Incident{Finding: found, Blames: found.Version == 0})
			}
		}
	}
	for _, e := range f.evidence() {
		for _, found := range e.BadRows {
			if !found.Noticed.IsZero() {
				events = append(events, ledger.Incident{Finding: found})
			}
		}
	}
	return events
}

// hasLeftBehind says whether a model that has no part in a fall has just begun to serve. The trainer will end the fall as it reads on.
func (f Facts) hasLeftBehind(fall model.Finding, record model.Serving) bool {
	if f.hasServingModel(record) {
		return false
	}
	serving := f.Head.Serving()
	return fall.Version != 0 || serving == nil || serving.Uploaded || serving.Position.Time < fall.Since.UnixNano()
}

// isSameKind lets a fall in recall turn into one in accuracy.
func isSameKind(a, b ledger.Incident) bool {
	return a.Version == b.Version && (a.Code == b.Code || strings.HasSuffix(a.Code, "_fell") && strings.HasSuffix(b.Code, "_fell"))
}

func (f Facts) hasLapsed(i ledger.Incident) bool {
	return !i.Until.IsZero() && (!i.Noticed.After(f.Head.Acknowledged) || f.Now.Sub(i.Until) > incidentLife)
}

// overlap lets a replay, or a second scorer, tell of the same incident again.
func overlap(a, b model.Finding) bool {
	return (a.Until.IsZero() || !b.Since.After(a.Until)) && (b.Until.IsZero() || !a.Since.After(b.Until))
}

// merge keeps an incident as grave as it has been.
func merge(incident *model.Finding, event model.Finding) {
	if event.Failing || !incident.Failing {
		incident.Code, incident.Text, incident.Failing = event.Code, event.Text, event.Failing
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

var incidentHeadlines = map[string]struct{ lasting, over string }{
	"accuracy_fell":  {"Accuracy has fallen", "Accuracy fell for a while"},
	"recall_fell":    {"A class is being missed", "A class was missed for a while"},
	"error_rose":     {"Errors have risen", "Errors rose for a while"},
	"labels_revised": {over: "Many labels were replaced"},
	"key_failed":     {over: "A key's predictions failed for a while"},
	badRowsCode:      {"Rows get no prediction", "Rows got no prediction for a while"},
}

// incidentFindings returns one for each, the newest first.
func (f Facts) incidentFindings(incidents []ledger.Incident) (findings []Finding) {
	for _, i := range slices.Backward(incidents) {
		found := Finding{Code: i.Code, Level: Warning, Since: i.Since, until: i.Until, what: i.Text, remedy: f.remedyFor(i, lastGood(incidents))}
		if i.Until.IsZero() {
			found.Level, found.Headline = levelOf(i.Finding), incidentHeadlines[i.Code].lasting
		} else {
			found.Headline, found.remedy = incidentHeadlines[i.Code].over, sentences(found.remedy, "`hinge acknowledge` clears this")
		}
		findings = append(findings, found)
	}
	return findings
}

func (f Facts) remedyFor(i ledger.Incident, lastGood uint64) string {
	_, pinned := f.Head.Versions()
	check := "check the labels and the features"
	if !i.Until.IsZero() {
		check = "check the labels, since a model that has learned wrong ones looks right again"
	}
	switch {
	case i.Code == badRowsCode:
		return "check what the producer sends; the `reason` column of the predictions says what is wrong with each row"
	case !i.Blames && i.Version == pinned:
		return fmt.Sprintf("version %d is pinned; if the labels are right it does not fit them, and `hinge model unpin` serves the newest", pinned)
	case !i.Blames:
		return fmt.Sprintf("that was version %d, which a user had pinned or put", i.Version)
	case pinned != 0 && pinned <= lastGood:
		return fmt.Sprintf("version %d, from before it, is pinned; check the labels before `hinge model unpin`", pinned)
	case lastGood != 0 && i.Code == "key_failed":
		return check + ". `hinge model pin last-good --key KEY` serves its model from before it"
	case lastGood != 0 && f.Head.Layout.Keyed():
		return check + ". `hinge model pin last-good` serves each such partition's models from before it"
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
