package model

import (
	"math"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/model/internal/logistic"
)

// question says which event a curve gives the probability of, and from which score:
//
//   - with a positive class, or for one of several classes' own curves: that the row is of it, from its score;
//   - else with two classes: that the row is of the first, from their decision value;
//   - else: that the prediction is right, from its score.
type question struct {
	class, rival string
	ofEach       bool // it is one of the curves that costs need, and reads the scores of all classes
}

func (m *Model) question() question {
	switch classes := m.summary.Classes; {
	case m.positive != "":
		return question{class: m.positive}
	case len(classes) == 2:
		return question{class: classes[0], rival: classes[1]}
	}
	return question{}
}

// trial reads an outcome as evidence on the question, if it is any.
func (q question) trial(o *outcome) (logistic.Trial, bool) {
	switch {
	case q.ofEach:
		score, known := o.scoreOf(q.class)
		return logistic.Trial{Score: score, Hit: o.label == q.class}, known
	case math.IsNaN(o.score):
		return logistic.Trial{}, false
	case q.class == "":
		return logistic.Trial{Score: o.score, Hit: o.label == o.class}, true
	case q.rival == "":
		return logistic.Trial{Score: o.score, Hit: o.label == q.class}, true
	case o.class == q.rival:
		return logistic.Trial{Score: -o.score, Hit: o.label != q.rival}, true
	}
	return logistic.Trial{Score: o.score, Hit: o.label == q.class}, o.class == q.class
}

// A rare class needs a longer look back than the judge's record gives. A Model with a rule
// gets up to olderTrials more, until there are enoughOfEach of both results.
const olderTrials, enoughOfEach = 4000, 100

// calibration is a Learner's latest curve for one question.
type calibration struct {
	question
	curve logistic.Curve   // zero until there is enough evidence
	news  int              // outcomes since it was fitted
	older []logistic.Trial // that have left the record, oldest first
}

// retire keeps the evidence of an outcome that leaves the record.
func (c *calibration) retire(o *outcome) {
	if t, ok := c.trial(o); ok {
		c.older = append(c.older[max(len(c.older)+1-olderTrials, 0):], t)
	}
}

// refresh fits the curve again once a tenth of the evidence is new.
func (c *calibration) refresh(q question, outcomes *record) {
	const leastTrials, leastOfEach = 30, 3 // with fewer, the curve would be mostly noise
	if q != c.question {
		*c = calibration{question: q, news: outcomes.len()}
	}
	if c.news == 0 || (c.curve != logistic.Curve{} && c.news*10 < outcomes.len()) {
		return
	}
	c.news = 0
	trials, hits := c.evidence(outcomes)
	// A long run of one class says nothing of the other, so the old curve stays.
	if len(trials) >= leastTrials && (q.class == "" || min(hits, len(trials)-hits) >= leastOfEach || q.ofEach && c.curve == logistic.Curve{}) {
		c.curve = logistic.Fit(trials)
	}
}

// evidence returns the trials to fit, and lets go of the older ones that are not needed.
func (c *calibration) evidence(outcomes *record) (trials []logistic.Trial, hits int) {
	trials = make([]logistic.Trial, 0, outcomes.len()+len(c.older))
	for i := range outcomes.len() {
		o := outcomes.at(i)
		if t, ok := c.trial(&o); ok {
			trials, hits = append(trials, t), hits+oneIf(t.Hit)
		}
	}
	from := len(c.older)
	for ; from > 0 && min(hits, len(trials)-hits) < enoughOfEach; from-- {
		trials, hits = append(trials, c.older[from-1]), hits+oneIf(c.older[from-1].Hit)
	}
	c.older = c.older[from:]
	return trials, hits
}

// curve returns the latest answer to q, which is zero until there is enough evidence.
func (j *judge) curve(q question) logistic.Curve {
	j.calibration.refresh(q, &j.record)
	return j.calibration.curve
}

// untriedCurve serves for a class that is too new to have one of its own.
var untriedCurve = logistic.Curve{Slope: 3}

// classCurves returns a curve for each class, or nil until some have enough evidence.
func (j *judge) classCurves(classes []string) []logistic.Curve {
	old, curves, tried := j.ofClasses, make([]logistic.Curve, len(classes)), false
	j.ofClasses = make([]calibration, len(classes))
	for i, class := range classes {
		c, q := &j.ofClasses[i], question{class: class, ofEach: true}
		if at := slices.IndexFunc(old, func(c calibration) bool { return c.question == q }); at >= 0 {
			*c = old[at]
		}
		c.refresh(q, &j.record)
		if curves[i] = untriedCurve; c.curve != (logistic.Curve{}) {
			curves[i], tried = c.curve, true
		}
	}
	if !tried {
		return nil
	}
	return curves
}

func (c *calibration) code(coder *codec.Coder) {
	codeStrings(coder, &c.class, &c.rival)
	coder.Bool(&c.ofEach)
	codec.Int(coder, &c.news)
	codeCurve(coder, &c.curve)
	codec.Slice(coder, &c.older, 9, func(coder *codec.Coder, t *logistic.Trial) {
		coder.Float(&t.Score)
		coder.Bool(&t.Hit)
		coder.Check(finite(t.Score), "score")
	})
}
