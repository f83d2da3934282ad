package model

import (
	"maps"

	"github.com/hinge/hinge/model/internal/codec"
)

// recentRows is how many predictions a Learner's Metrics and calibration look back on.
const recentRows = 1000

// judge is the part beside the others, in which predictions meet their labels.
// It keeps the recent outcomes, and derives Metrics, calibration, a pool's weights and Findings from them.
type judge struct {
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
func newJudge(outcomes int) *judge { return &judge{record: newRecord(outcomes)} }

func (j *judge) blank(outcomes int) *judge {
	b := &judge{decision: j.decision, rule: j.rule, record: newRecord(outcomes)}
	if j.standings != nil {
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
func (j *judge) observe(g *guess, label string, at int64) {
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

// judgeBy gives a Model, which nobody else has yet, its Metrics, its probabilities and its rule.
func (m *Model) judgeBy(j *judge) {
	j.spellCosts(m.summary.LabelKind)
	m.summary.Metrics, m.curve, m.rule = j.metrics(m.summary.LabelKind), j.curve(m.question()), nil
	if j.rule != nil {
		m.rule = &rule{costs: j.costs, threshold: j.rule.threshold}
	}
	if j.costs != nil && len(m.summary.Classes) > 2 {
		m.rule.curves = j.classCurves(m.summary.Classes)
	} else {
		j.ofClasses = nil
	}
	m.completeSummary()
}

// outdates says whether a restored Model, which may be nil, has another rule than the next one will.
func (j *judge) outdates(m *Model) bool {
	if m == nil || m.rule == nil || j.rule == nil {
		return m != nil && m.rule != j.rule
	}
	return m.rule.threshold != j.rule.threshold || !maps.Equal(m.rule.costs, j.decision.costsFor(m.summary.LabelKind))
}

func (j *judge) metrics(labelKind Kind) Metrics { return j.record.metrics(labelKind) }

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
}
