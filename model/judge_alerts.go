package model

import (
	"fmt"

	"github.com/hinge/hinge/model/internal/watch"
	"github.com/hinge/hinge/solver"
)

// alertReferee judges a detector, which has no labels. It holds each row to be normal, so that an alert counts as an error would.
type alertReferee struct {
	stateless
	rate float64 // that is wanted
}

const noAlert = "false"

func (alertReferee) observe(j *judge, g *guess, _ string, _ int64) {
	if g == nil || g.class == "" {
		return
	}
	for i, said := range g.members { // which leaves their errors at 0, since fewer alerts are no better
		if said != "" {
			j.standings[i].count(float64(oneIf(said != noAlert)), float64(oneIf(g.class != noAlert)), 1)
		}
	}
	j.record.add(outcome{guess{class: g.class}, noAlert})
	if served, version := g.asServed(); version != 0 && version == j.serving.watch.Version() && served.class != "" && !j.serving.off {
		j.serving.record.add(outcome{guess{class: served.class}, noAlert})
	}
}

func (alertReferee) metrics(j *judge, served bool, _ Kind) Metrics {
	r := &j.record
	if served {
		r = &j.serving.record
	}
	m := withoutAccuracy(solver.Detect, r.len())
	m.AlertRate = ratio(r.len()-r.right, r.len())
	return m
}

func (alertReferee) finish(*judge, *Model) {}

// manyAlerts is how many times the wanted share must be flagged, and leastAlerts how many rows, to be worth a warning.
const manyAlerts, leastAlerts = 5, 25

func (r alertReferee) findings(_ *judge, served Metrics) (found []Finding, tested bool) {
	if share := served.AlertRate; share > min(manyAlerts*r.rate, (1+r.rate)/2) && share*float64(served.Rows) >= leastAlerts {
		found = append(found, Finding{
			Code: "many_alerts", Text: fmt.Sprintf("%.1f%% of the last %d rows were flagged, where decision.alert_rate is %.3g%%", 100*share, served.Rows, 100*r.rate),
		})
	}
	return found, served.Rows >= watch.EnoughRows
}

func (alertReferee) hits(g *guess, _ string) (right, baseline bool) { return g.class == noAlert, false }
