package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/model/internal/watch"
	"github.com/hinge/hinge/solver"
)

// estimate is a predicted number and its interval, whose ends may be NaN.
type estimate struct{ value, low, high float64 }

func estimateOf(p *Predictions, row int) estimate {
	return estimate{p.Value[row], p.Low[row], p.High[row]}
}

// nearWidths is how many times as far out as the end of its interval a label may lie, and not be far off.
const nearWidths = 2

// within says whether a label lies inside the interval, stretched by a factor.
func (e estimate) within(label, factor float64) bool {
	rounding := 4 * roundingOf(e.value)
	return label-e.value >= factor*(e.low-e.value)-rounding && label-e.value <= factor*(e.high-e.value)+rounding
}

// estimates are the parts of a guess that only a regression has.
type estimates struct {
	said, served estimate
	mean, last   float64   // the baselines' answers
	members      []float64 // in a pool, what each said; NaN if nothing
}

// miss is how far a prediction and the baselines' were below a label.
type miss struct {
	model, mean, last float64
	covered           int8 // 1 inside its interval, −1 outside, and 0 with none
}

// errorRecord keeps the latest misses.
type errorRecord struct {
	size   int
	misses []miss // oldest first
}

func (r *errorRecord) add(m miss) { r.misses = append(r.misses[max(len(r.misses)+1-r.size, 0):], m) }

func (r *errorRecord) metrics() Metrics {
	var absolute, squared, mean, last float64
	var withLast, withInterval, covered int
	for _, m := range r.misses {
		absolute, squared, mean = absolute+math.Abs(m.model), squared+m.model*m.model, mean+math.Abs(m.mean)
		withInterval, covered = withInterval+oneIf(m.covered != 0), covered+oneIf(m.covered > 0)
		if !math.IsNaN(m.last) {
			last, withLast = last+math.Abs(m.last), withLast+1
		}
	}
	m, n := withoutAccuracy(solver.Regress, len(r.misses)), float64(len(r.misses))
	m.MAE, m.RMSE, m.Coverage, m.MeanMAE, m.RepeatMAE = absolute/n, math.Sqrt(squared/n), ratio(covered, withInterval), mean/n, last/float64(withLast)
	return m
}

func (r *errorRecord) code(c *codec.Coder) {
	codec.Slice(c, &r.misses, 25, func(c *codec.Coder, m *miss) {
		covered := int(m.covered)
		codeFloats(c, &m.model, &m.mean, &m.last)
		codec.Int(c, &covered)
		c.Check(finite(m.model) && covered*covered <= 1, "error")
		m.covered = int8(covered)
	})
}

// errorReferee judges a regression.
type errorReferee struct {
	own, served errorRecord
	version     uint64 // of served

	labels     int     // up to recentRows
	mean, last float64 // of those; the mean fades
	typical    float64 // a fading mean of the members' errors

	interval estimate // about 0; NaN until there are enough errors
	news     int      // outcomes since it was set
}

func (r *errorReferee) annotate(g *guess, said *Predictions, row int) {
	e := g.estimate()
	e.said, e.mean, e.last = estimateOf(said, row), r.mean, r.last
}

func (r *errorReferee) observe(j *judge, g *guess, label string, at int64) {
	y := numberOf(label)
	r.labels = min(r.labels+1, recentRows)
	r.mean, r.last = r.mean+(y-r.mean)/float64(r.labels), y
	if g == nil || g.class == "" || g.details == nil || g.estimates == nil {
		return
	}
	r.own.add(g.estimates.missOf(g.estimates.said, y))
	r.news++
	r.rank(j.standings, g.estimates, y)
	r.watch(&j.serving, g, y, at)
}

func (e *estimates) missOf(said estimate, label float64) miss {
	m := miss{model: label - said.value, mean: label - e.mean, last: label - e.last}
	if !math.IsNaN(said.low) {
		m.covered = int8(2*oneIf(said.within(label, 1)) - 1)
	}
	return m
}

// mostCharge bounds what one row costs a member, in typical errors, so that a wild label moves no weight.
const mostCharge = 10

// rank charges each member its error, as a multiple of the usual. One that said nothing is charged the pool's.
func (r *errorReferee) rank(standings []standing, e *estimates, label float64) {
	if len(e.members) != len(standings) || len(standings) == 0 {
		return
	}
	served := math.Abs(label - e.said.value)
	if r.typical > 0 {
		r.typical += (min(served, mostCharge*r.typical) - r.typical) / float64(min(len(r.own.misses), errorHalfLife))
	} else {
		r.typical = served
	}
	for i, value := range e.members {
		s, own := &standings[i], served
		if !math.IsNaN(value) {
			own = math.Abs(label - value)
			s.count(own, served, max(own, served))
		}
		if s.errors *= errorFading; r.typical > 0 {
			s.errors += min(own/r.typical, mostCharge)
		}
	}
}

// watch passes over a prediction of a Model that no longer serves.
func (r *errorReferee) watch(s *serving, g *guess, label float64, at int64) {
	served, version := g.asServed()
	if !s.counts(version, at) {
		return
	}
	if r.version != version {
		r.version, r.served = version, errorRecord{size: recentRows}
	}
	o := watch.Outcome{Label: g.class, Unscored: served.class == "", At: at}
	if !o.Unscored {
		said := served.estimates.said
		if version != 0 {
			r.served.add(g.estimates.missOf(said, label))
		}
		o.Right = math.IsNaN(said.low) || said.within(label, nearWidths)
	}
	s.watch.Describe = describeErrors
	s.watch.Add(o, costs(nil).of)
}

func describeErrors(latest, usual float64) (code, text string) {
	return "error_rose", fmt.Sprintf("%.1f%% of the labels lay far outside the interval from low to high, where usually %.1f%% do", 100*(1-latest), 100*(1-usual))
}

func (r *errorReferee) metrics(j *judge, served bool, _ Kind) Metrics {
	switch {
	case !served:
		return r.own.metrics()
	case r.version != j.serving.watch.Version():
		return new(errorRecord).metrics()
	}
	return r.served.metrics()
}

const (
	// intervalTail of the errors lie beyond each end of the interval.
	intervalTail = 0.05
	// leastErrors are the fewest of which one more would pass the largest with that chance.
	leastErrors = 19
)

// finish sets the interval anew once a fiftieth of its errors are new.
func (r *errorReferee) finish(_ *judge, m *Model) {
	misses := r.own.misses
	switch n := len(misses); {
	case n < leastErrors:
		r.interval.low, r.interval.high = math.NaN(), math.NaN()
	case 50*r.news >= n:
		errs := make([]float64, n)
		for i, miss := range misses {
			errs[i] = miss.model
		}
		slices.Sort(errs)
		share := max(intervalTail*float64(n+1)-1, 0) / float64(n-1)
		r.interval.low, r.interval.high, r.news = min(quantile(errs, share), 0), max(quantile(errs, 1-share), 0), 0
	}
	m.summary.Low, m.summary.High = r.interval.low, r.interval.high
}

// A model is worse than a baseline if its error is so many times as large, and has no skill unless it is below a share of the mean's.
const worseFactor, failingFactor, skillShare = 1.2, 2, 0.97

func (r *errorReferee) findings(j *judge, m Metrics) (found []Finding, tested bool) {
	found = j.serving.findings(append(j.serving.watch.Events(), j.serving.watch.Unusable()...))
	beside := func(baseline string, mae float64) string {
		return fmt.Sprintf("the model's mean error was %.4g on the last %d labelled rows, and that of %s %.4g", m.MAE, m.Rows, baseline, mae)
	}
	switch {
	case m.Rows < 2*watch.EnoughRows || !(m.MeanMAE > 0):
	case m.MAE > worseFactor*m.MeanMAE:
		found = append(found, Finding{Code: "below_baseline", Failing: m.MAE > failingFactor*m.MeanMAE, Text: beside("always giving the mean", m.MeanMAE)})
	case m.MAE > worseFactor*m.RepeatMAE:
		found = append(found, Finding{Code: "below_baseline", Text: beside("repeating the last label", m.RepeatMAE)})
	case m.MAE > skillShare*m.MeanMAE && m.Rows >= recentRows:
		found = append(found, Finding{Code: "no_skill", Text: beside("always giving the mean", m.MeanMAE)})
	}
	return found, j.serving.watch.Rows() >= watch.EnoughRows
}

func (r *errorReferee) hits(g *guess, label string) (right, baseline bool) {
	if g.class == "" || g.details == nil || g.estimates == nil {
		return false, false
	}
	return math.IsNaN(g.estimates.said.low) || g.estimates.said.within(numberOf(label), nearWidths), false
}

func (r *errorReferee) forgetLabels() { r.last = math.NaN() }

func (r *errorReferee) code(c *codec.Coder) {
	r.own.code(c)
	if r.served.code(c); c.Reading() {
		r.served.size = recentRows
	}
	codec.Int(c, &r.version)
	codeInts(c, &r.labels, &r.news)
	codeFloats(c, &r.mean, &r.last, &r.typical, &r.interval.low, &r.interval.high)
	c.Check(r.labels >= 0 && finite(r.mean) && r.typical >= 0 && finite(r.typical), "record of errors")
}

func (e *estimates) code(c *codec.Coder) {
	codeFloats(c, &e.said.value, &e.said.low, &e.said.high, &e.served.value, &e.served.low, &e.served.high, &e.mean, &e.last)
	c.Floats(&e.members)
	c.Check(finite(e.said.value) && finite(e.served.value), "prediction")
}
