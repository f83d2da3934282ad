package model

import (
	"math"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/model/internal/logistic"
)

// recentRows is how many predictions a Learner's Metrics and calibration look back on.
const recentRows = 1000

// judge is the part beside the others, in which predictions meet their labels.
// It keeps the recent outcomes, and derives Metrics and calibration from them.
type judge struct {
	record      record
	calibration calibration
	lastLabel   string
	standings   []standing // one for each member of a pool
}

// guess is what was said of a row when its features arrived.
type guess struct {
	class            string // "" if there was no prediction
	score            float64
	majority, repeat string   // the baselines' answers
	members          []string // in a pool, the class that each said; "" if none
}

// outcome is a guess and the label that followed.
type outcome struct {
	guess
	label string
}

// newJudge returns a judge that looks back on that many outcomes.
func newJudge(outcomes int) *judge { return &judge{record: newRecord(outcomes)} }

// guesses are those for a batch's rows from first on.
type guesses struct {
	first int
	list  []guess
}

// guesses sets the baselines' answers beside the predictions for a batch's rows from first on.
func (j *judge) guesses(p Predictions, first int, majority string) guesses {
	list := make([]guess, len(p.Class))
	for i, class := range p.Class {
		if class >= 0 {
			list[i] = guess{class: p.Classes[class], score: p.Score[i], majority: majority, repeat: j.lastLabel}
		}
	}
	return guesses{first, list}
}

// note takes what one of a pool's members said of the rows.
func (g guesses) note(member, members int, said Predictions) {
	if len(g.list) > 0 && g.list[0].members == nil {
		all := make([]string, len(g.list)*members)
		for i := range g.list {
			g.list[i].members = all[i*members:][:members:members]
		}
	}
	for i, class := range said.Class {
		if class >= 0 {
			g.list[i].members[member] = said.Classes[class]
		}
	}
}

// attach gives each of the batch's rows its guess, if it has one.
func (g guesses) attach(arrivals []arrival) {
	for n := range arrivals {
		if i := arrivals[n].place - g.first; i >= 0 && i < len(g.list) && g.list[i].class != "" {
			arrivals[n].guess = &g.list[i]
		}
	}
}

// observe takes a row's label, and its guess, which is nil if it had none.
func (j *judge) observe(g *guess, label string) {
	if g != nil {
		rank(j.standings, g, label)
		o := outcome{guess: *g, label: label}
		o.members = nil
		j.record.add(o)
		j.calibration.news++
	}
	j.lastLabel = label
}

// judgeBy gives a Model, which nobody else has yet, its Metrics and its probabilities.
func (m *Model) judgeBy(j *judge) {
	m.summary.Metrics, m.curve = j.metrics(m.summary.LabelKind), j.curve(m.question())
	m.completeSummary()
}

func (j *judge) metrics(labelKind Kind) Metrics { return j.record.metrics(labelKind) }

// curve returns the latest answer to q, which is zero until there is enough evidence.
func (j *judge) curve(q question) logistic.Curve {
	j.calibration.refresh(q, j.record.outcomes)
	return j.calibration.curve
}

// forgetScores drops the scores that spoke of another positive class, and their curve.
func (j *judge) forgetScores() {
	for i := range j.record.outcomes {
		j.record.outcomes[i].score = math.NaN()
	}
	j.calibration = calibration{}
}

func (j *judge) code(c *codec.Coder) {
	codeStrings(c, &j.lastLabel, &j.calibration.class, &j.calibration.rival)
	codec.Int(c, &j.calibration.news)
	codeCurve(c, &j.calibration.curve)
	j.codeOutcomes(c)
	codec.Slice(c, &j.standings, 9, func(c *codec.Coder, s *standing) { s.code(c) })
}

func (j *judge) codeOutcomes(c *codec.Coder) {
	outcomes := j.record.outcomes
	codec.Slice(c, &outcomes, 12, func(c *codec.Coder, o *outcome) {
		o.code(c)
		codeClass(c, &o.label)
		if c.Reading() {
			j.record.add(*o)
		}
	})
}

func (g *guess) code(c *codec.Coder) {
	codeStrings(c, &g.class, &g.majority, &g.repeat)
	c.Float(&g.score)
	c.Check(!math.IsInf(g.score, 0), "score")
}

// codeMembers takes how many there are. Version 1 of the checkpoint has no pools.
func (g *guess) codeMembers(c *codec.Coder, members int) {
	if c.Version() != 1 {
		codec.Slice(c, &g.members, 1, codeClass)
		c.Check(g.members == nil || len(g.members) == members, "number of members")
	}
}
