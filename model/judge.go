package model

import (
	"maps"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/model/internal/watch"
	"github.com/hinge/hinge/solver"
)

// recentRows is how many predictions a Learner's Metrics and calibration look back on.
const recentRows = 1000

// judge is the part beside the others, in which predictions meet their labels.
// It keeps the recent outcomes, and derives Metrics, calibration, a pool's weights and Findings from them.
type judge struct {
	referee
	task     solver.Task
	decision Decision
	rule     *rule // that each Model gets, but for its costs and curves; may be nil
	costs    costs // nil until the labels' kind is known

	record      record
	calibration calibration
	ofClasses   []calibration // only with costs, and over two classes
	lastLabel   string
	standings   []standing // one for each member of a pool
	serving     serving
}

// outcome is a guess and the label that followed.
type outcome struct {
	guess
	label string
}

// newJudge returns a judge that looks back on that many outcomes.
func newJudge(t solver.Task, d Decision, outcomes int) *judge {
	return &judge{referee: newReferee(t, d, outcomes), task: t, decision: d, record: newRecord(outcomes)}
}

func (j *judge) blank(outcomes int) *judge {
	b := newJudge(j.task, j.decision, outcomes)
	if b.rule = j.rule; j.standings != nil {
		b.standings = make([]standing, len(j.standings))
	}
	return b
}

// spellCosts must be called once the labels' kind is known, and before they are observed.
func (j *judge) spellCosts(labelKind Kind) {
	if j.costs == nil && labelKind != Empty {
		j.costs = j.decision.costsFor(labelKind)
	}
}

// observe takes a row's label, which arrived at a time, and its guess, which is nil if it had none.
func (j *judge) observe(g *guess, label string, at int64) { j.referee.observe(j, g, label, at) }

// classReferee judges a classifier.
type classReferee struct{ stateless }

func (classReferee) observe(j *judge, g *guess, label string, at int64) {
	j.lastLabel = label
	if g == nil || g.class == "" {
		return
	}
	rank(j.standings, g, label, j.costs)
	j.serving.observe(g, label, at, j.costs)
	o := outcome{guess: *g, label: label}
	o.members = nil
	j.calibrate(&j.calibration)
	for i := range j.ofClasses {
		j.calibrate(&j.ofClasses[i])
	}
	j.record.add(o)
}

// calibrate tells a calibration that an outcome is about to enter the record.
func (j *judge) calibrate(c *calibration) {
	if c.news++; j.rule != nil && j.record.full() {
		c.retire(new(j.record.at(0)))
	}
}

// judgeBy gives a Model, which nobody else has yet, its Metrics, and its probabilities and rule or its interval.
func (m *Model) judgeBy(j *judge) {
	m.summary.Metrics = j.metrics(m.summary.LabelKind)
	j.finish(j, m)
	m.completeSummary()
}

func (classReferee) finish(j *judge, m *Model) {
	j.spellCosts(m.summary.LabelKind)
	m.curve, m.rule = j.curve(m.question()), nil
	if j.rule != nil {
		m.rule = &rule{costs: j.costs, threshold: j.rule.threshold}
	}
	if j.costs != nil && len(m.summary.Classes) > 2 {
		m.rule.curves = j.classCurves(m.summary.Classes)
	} else {
		j.ofClasses = nil
	}
}

// outdates says whether a restored Model, which may be nil, has another rule than the next one will.
func (j *judge) outdates(m *Model) bool {
	if m != nil && j.task == solver.Detect {
		return m.summary.AlertRate != j.decision.AlertRate
	}
	if m == nil || m.rule == nil || j.rule == nil {
		return m != nil && m.rule != j.rule
	}
	return m.rule.threshold != j.rule.threshold || !maps.Equal(m.rule.costs, j.decision.costsFor(m.summary.LabelKind))
}

func (j *judge) metrics(labelKind Kind) Metrics { return j.referee.metrics(j, false, labelKind) }

func (classReferee) metrics(j *judge, served bool, labelKind Kind) Metrics {
	if !served {
		return j.record.metrics(labelKind)
	}
	m := j.serving.record.metrics(labelKind)
	m.Classes = slices.DeleteFunc(m.Classes, func(c ClassMetrics) bool { return c.Class == "" })
	return m
}

func (classReferee) findings(j *judge, _ Metrics) (found []Finding, tested bool) {
	return j.serving.findings(j.serving.watch.Findings(j.costs.of)), j.serving.watch.Rows() >= watch.EnoughRows
}

func (classReferee) hits(g *guess, label string) (right, baseline bool) {
	return g.class == label, g.majority == label
}

// forgetScores drops the scores that spoke of another positive class, and their curve.
func (j *judge) forgetScores() {
	j.record.forgetScores()
	j.calibration = calibration{}
}

func (j *judge) code(c *codec.Coder) {
	codec.String(c, &j.lastLabel)
	j.calibration.code(c)
	codec.Slice(c, &j.ofClasses, 20, func(c *codec.Coder, each *calibration) { each.code(c) })
	j.record.code(c)
	codec.Slice(c, &j.standings, 9, func(c *codec.Coder, s *standing) { s.code(c) })
	j.serving.code(c)
	j.referee.code(c)
}
