package model

import (
	"maps"
	"slices"

	"github.com/hinge/hinge/model/internal/codec"
	"github.com/hinge/hinge/model/internal/logistic"
	"github.com/hinge/hinge/solver"
)

// rule is how a Model turns scores into predictions, where that is more than a vote.
// A Model that has one gives probabilities as its curves say, even against its prediction.
type rule struct {
	costs     costs
	threshold float64
	curves    []logistic.Curve // for each class, from its score; only with costs and over two classes
}

// The values of Summary.Decides.
const (
	byVote      = "vote"
	byCosts     = "costs"
	byThreshold = "threshold"
)

// ruleOf returns nil if the vote decides, and is a fair guide to the likelier class.
func (p *parts) ruleOf() *rule {
	serving := slices.DeleteFunc(slices.Clone(p.members), func(m *member) bool { return m.shadow })
	if p.spec.Task != solver.Classify || len(serving) == 1 && !serving[0].skewsVote() && !p.spec.Decision.overrulesVote() {
		return nil
	}
	return &rule{threshold: float64(p.spec.Decision.Threshold)}
}

// describeRule completes the summary.
func (m *Model) describeRule() {
	s := &m.summary
	if s.Decides = m.decides(); !m.classifies() {
		return
	}
	s.Positive, s.Costs, s.Threshold = m.positive, nil, 0
	if m.rule != nil {
		s.Costs, s.Threshold = m.rule.costs, m.rule.threshold
	}
}

// decides says what chooses the Model's predictions. The vote does until there are the curves that its rule needs.
func (m *Model) decides() string {
	switch r := m.rule; {
	case r == nil || !m.summary.Calibrated:
	case r.costs != nil && (len(m.summary.Classes) == 2 && m.speaksOfOwnClass() || r.curves != nil):
		return byCosts
	case r.threshold > 0 && m.positiveAt >= 0:
		return byThreshold
	}
	return byVote
}

func (m *Model) speaksOfOwnClass() bool { return m.positive == "" || m.positiveAt >= 0 }

// WithDecision returns a Model that decides by d's costs or threshold, or m itself if d has neither. If m
// lacks the probabilities that they need, the vote decides, and Summary.Decides says so.
func (m *Model) WithDecision(d Decision) *Model {
	if !d.overrulesVote() || !m.classifies() {
		return m
	}
	decided := *m
	decided.rule = &rule{costs: d.costsFor(m.summary.LabelKind), threshold: float64(d.Threshold)}
	if m.rule != nil {
		decided.rule.curves = m.rule.curves
	}
	decided.describeRule()
	decided.keys = m.keys.withDecision(d)
	return &decided
}

// answer is a Model's predictions, with what lay behind them.
type answer struct {
	Predictions
	scores  []float64     // of each class, row by row; nil unless the rule needs them
	votes   []int         // Class as it was before the rule; nil if the vote decided
	members []Predictions // what each member of a pool said, if that was asked
}

// blankAnswer is for n rows.
func (m *Model) blankAnswer(n int) answer {
	a := answer{Predictions: m.blankPredictions(n)}
	if r := m.rule; r != nil && (r.costs != nil || r.threshold > 0) {
		a.scores = make([]float64, n*len(m.summary.Classes))
	}
	return a
}

// applyRule replaces the votes with the predictions that costs or a threshold give.
func (m *Model) applyRule(a *answer) {
	if m.summary.Decides == byVote {
		return
	}
	classes := m.summary.Classes
	k := len(classes)
	costs, probabilities, stakes := make([]float64, k), make([]float64, k), make([]float64, k)
	for c, class := range classes {
		costs[c] = m.rule.costs.of(class)
	}
	a.votes = slices.Clone(a.Class)
	for i, class := range a.votes {
		if class < 0 {
			continue
		}
		scores := a.scores[i*k:][:k]
		if m.summary.Decides == byThreshold {
			a.Class[i] = m.chooseByThreshold(a.Probability[i], class, scores)
			continue
		}
		m.classProbabilities(probabilities, scores)
		// Predicting a class saves its cost if it is right, so the highest stake has the least expected cost.
		for c, p := range probabilities {
			stakes[c] = p * costs[c]
		}
		a.Class[i] = highest(stakes, -1)
		if subject := m.subjectOf(a.Class[i]); subject >= 0 {
			a.Score[i], a.Probability[i] = scores[subject], probabilities[subject]
		}
	}
}

func (m *Model) chooseByThreshold(probability float64, vote int, scores []float64) int {
	switch {
	case probability >= m.rule.threshold:
		return m.positiveAt
	case vote == m.positiveAt:
		return highest(scores, vote)
	}
	return vote
}

// code is for version 2 of the model file.
func (r *rule) code(c *codec.Coder) {
	classes := slices.Sorted(maps.Keys(r.costs))
	codec.Slice(c, &classes, 9, func(c *codec.Coder, class *string) {
		codec.String(c, class)
		cost := r.costs[*class]
		if c.Float(&cost); c.Reading() && c.Check(leastCost <= cost && cost <= mostCost, "cost") {
			if r.costs == nil {
				r.costs = costs{}
			}
			r.costs[*class] = cost
		}
	})
	c.Float(&r.threshold)
	c.Check(0 <= r.threshold && r.threshold < 1, "threshold")
	codec.Slice(c, &r.curves, 16, codeCurve)
}
