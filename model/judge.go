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
}

// guess is what was said of a row when its features arrived.
type guess struct {
	class            string // "" if there was no prediction
	score            float64
	majority, repeat string // the baselines' answers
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
		j.record.add(outcome{guess: *g, label: label})
		j.calibration.news++
	}
	j.lastLabel = label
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
