//go:build unix

package faults

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// forgery is a change to honest evidence, and the promise that the audit must then find broken.
type forgery struct {
	doctor func(*evidence)
	broken string
}

// expectCaught runs a stage to three models, and tries each forgery on what it leaves.
func expectCaught(t *testing.T, setting string, forgeries map[string]forgery) {
	t.Helper()
	s, data := smallSite(t, setting), newSource(1, 0)
	s.addWorker()
	for n := 1; n <= 3; n++ {
		s.sendRows("train", data.rows(200))
		s.awaitModel(200 * n)
		s.sendRows("score", data.rows(10))
		s.awaitScored()
	}
	honest := s.finish()
	audit(honest).compare(honest, honest).expectNone(t)
	for name, c := range forgeries {
		e := honest.clone()
		c.doctor(&e)
		if f := audit(e).compare(e, honest); f[c.broken] == "" {
			t.Errorf("%s: the audit found only: %s", name, strings.Join(slices.Collect(maps.Keys(f)), "; "))
		}
	}
}

func (e evidence) clone() evidence {
	e.predictions, e.summaries, e.alerts = slices.Clone(e.predictions), slices.Clone(e.summaries), slices.Clone(e.alerts)
	e.learned, e.windows, e.models = slices.Clone(e.learned), slices.Clone(e.windows), maps.Clone(e.models)
	for version, svms := range e.models {
		svms = slices.Clone(svms)
		for i, s := range svms {
			svms[i].features, svms[i].vectors = slices.Clone(s.features), slices.Clone(s.vectors)
		}
		e.models[version] = svms
	}
	return e
}

func TestAuditFindsDoctoredEvidence(t *testing.T) {
	t.Parallel()
	expectCaught(t, routing, map[string]forgery{
		"a lost prediction":   {func(e *evidence) { e.predictions = e.predictions[1:] }, predictedOnce},
		"a lost alert":        {func(e *evidence) { e.alerts = e.alerts[1:] }, routedOnce},
		"a repeated alert":    {func(e *evidence) { e.alerts = append(e.alerts, e.alerts[0]) }, routedOnce},
		"the wrong subject":   {func(e *evidence) { e.alerts[0].subject += "0" }, routedOnce},
		"the wrong version":   {func(e *evidence) { e.predictions[0].Version++ }, reproducible},
		"the wrong class":     {func(e *evidence) { e.predictions[0].Prediction = 1 - e.predictions[0].Prediction }, reproducible},
		"a late summary":      {func(e *evidence) { slices.Reverse(e.summaries) }, rising},
		"an early row lost":   {func(e *evidence) { e.learned = slices.Insert(e.learned, 0, row{}) }, learnedOnce},
		"a row not in window": {func(e *evidence) { e.windows[0] = e.windows[0][1:] }, learnedOnce},
		"a stale last model":  {func(e *evidence) { e.models[3] = e.models[2] }, sameOptimum},
		"a reject":            {func(e *evidence) { e.rejects = []reject{{Code: "gap"}} }, noRejects},
		"a silent loss":       {func(e *evidence) { e.cuts++ }, gapsReported},
	})
}

func TestAuditFindsADoctoredPool(t *testing.T) {
	t.Parallel()
	const quick, steady, trial = 0, 1, 2
	shift := func(from, to int) func(*evidence) {
		return func(e *evidence) {
			m := e.models[1]
			m[from].weight, m[to].weight = m[from].weight-0.2, m[to].weight+0.2
		}
	}
	expectCaught(t, pooled, map[string]forgery{
		"other weights":          {shift(quick, steady), reproducible},
		"a shadow that serves":   {shift(quick, trial), weighted},
		"weight that is lost":    {func(e *evidence) { e.models[2][steady].weight /= 2 }, weighted},
		"a member that is lost":  {func(e *evidence) { e.models[2] = e.models[2][:trial] }, weighted},
		"no compression":         {func(e *evidence) { e.models[1][quick].features[0].Compression.Spread = 0 }, reproducible},
		"other relevance":        {func(e *evidence) { e.models[3][quick].features[0].Scaling.Factor *= 1.05 }, exact},
		"a shadow's lost vector": {func(e *evidence) { e.models[2][trial].vectors = e.models[2][trial].vectors[1:] }, exact},
		"a shadow's wrong row":   {func(e *evidence) { e.models[2][trial].vectors[0].position++ }, learnedOnce},
		"another's vectors":      {func(e *evidence) { e.models[2][quick].vectors = e.models[2][steady].vectors }, learnedOnce},
		"another's window":       {func(e *evidence) { e.windows[quick] = e.windows[trial] }, learnedOnce},
		"a stale shadow":         {func(e *evidence) { e.models[3][trial] = e.models[2][trial] }, sameOptimum},
		"a lost summary":         {func(e *evidence) { e.summaries = e.summaries[:len(e.summaries)-1] }, certified},
		"another's summary":      {func(e *evidence) { e.summaries[quick].Objective = e.summaries[steady].Objective }, certified},
	})
}
