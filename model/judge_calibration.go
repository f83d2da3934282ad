package model

import (
	"math"

	"github.com/hinge/hinge/model/internal/logistic"
)

// question says which event a curve gives the probability of, and from which score:
//
//   - with a positive class: that the row is of it, from its score;
//   - else with two classes: that the row is of the first, from their decision value;
//   - else: that the prediction is right, from its score.
type question struct{ class, rival string }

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

// calibration is a Learner's latest curve.
type calibration struct {
	question
	curve logistic.Curve // zero until there is enough evidence
	news  int            // outcomes since it was fitted
}

// refresh fits the curve again once a tenth of the evidence is new.
func (c *calibration) refresh(q question, outcomes []outcome) {
	const leastTrials, leastOfEach = 30, 3 // with fewer, the curve would be mostly noise
	if q != c.question {
		*c = calibration{question: q, news: len(outcomes)}
	}
	if c.news == 0 || (c.curve != logistic.Curve{} && c.news*10 < len(outcomes)) {
		return
	}
	c.news = 0
	trials, hits := make([]logistic.Trial, 0, len(outcomes)), 0
	for i := range outcomes {
		if t, ok := q.trial(&outcomes[i]); ok {
			trials = append(trials, t)
			if t.Hit {
				hits++
			}
		}
	}
	// A long run of one class says nothing of the other, so the old curve stays.
	if len(trials) >= leastTrials && (q.class == "" || min(hits, len(trials)-hits) >= leastOfEach) {
		c.curve = logistic.Fit(trials)
	}
}
