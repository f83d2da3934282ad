package model

import (
	"math"
	"slices"

	"github.com/hinge/hinge/solver"
)

// calibrate fits the probabilities of m, which nobody else has yet, to what its members made of the rows that were held out.
func (f *fitting) calibrate(m *Model, all []foldScores, report *reporter) {
	answer := f.answerHeldOut(m, all)
	m.judgeBy(f.judgeOf(answer))
	switch {
	case !m.summary.Calibrated:
		report.warn("there are too few rows, or too little of retrain.budget, to calibrate probabilities, so they are null" + f.spec.Decision.lapse())
	case m.summary.Decides != byVote: // the Metrics are to be those of what it will predict
		m.addProbabilities(&answer.Predictions)
		m.applyRule(&answer)
		m.summary.Metrics = f.judgeOf(answer).metrics(m.summary.LabelKind)
		m.completeSummary()
	}
}

// lapse ends a sentence on missing probabilities.
func (d Decision) lapse() string {
	if d.overrulesVote() {
		return ", and the vote decides in place of decision.costs or decision.threshold"
	}
	return ""
}

// judgeOf returns a judge that has seen an answer for every row.
func (f *fitting) judgeOf(a answer) *judge {
	rows := f.numbering().all()
	j := newJudge(solver.Classify, f.judge.decision, len(rows))
	j.rule, j.costs, j.serving.off = f.judge.rule, f.judge.costs, true
	for i, g := range j.guesses(a, 0, f.numbering().majority()).list {
		if g.repeat = j.lastLabel; g.class == "" {
			j.observe(nil, rows[i].class.label, 0)
		} else {
			j.observe(&g, rows[i].class.label, 0)
		}
	}
	return j
}

// answerHeldOut returns how m would have voted on each row, had it been trained without it.
func (f *fitting) answerHeldOut(m *Model, all []foldScores) answer {
	n, k := f.numbering().len(), len(m.summary.Classes)
	a, scores := m.blankAnswer(n), make([]float64, k)
	for row := range n {
		if a.Class[row] = f.voteHeldOut(m, all, row, scores); a.Class[row] < 0 {
			continue
		}
		if subject := m.subjectOf(a.Class[row]); subject >= 0 {
			a.Score[row] = scores[subject]
		}
		if a.scores != nil {
			copy(a.scores[row*k:], scores)
		}
	}
	return a
}

// voteHeldOut writes the score of each of m's classes, and returns the vote, or −1 if the row's fold gave no Model.
func (f *fitting) voteHeldOut(m *Model, all []foldScores, row int, scores []float64) (vote int) {
	fill(scores, -maxScore)
	for _, svm := range m.each() {
		own := all[slices.IndexFunc(f.members, func(other *member) bool { return other.name == svm.name })][row]
		if svm.weight == 0 {
			continue
		} else if own.classes == nil {
			return -1
		}
		svm.places = placesOf(own.classes, m.summary.Classes)
		if m.pool != nil && !m.pool.alone {
			svm.add(scores, own.scores, false)
			vote = highest(scores, -1)
			continue
		}
		fill(scores, math.Min(slices.Min(own.scores), -maxScore)) // for a class that the fold lacked
		for class, place := range svm.places {
			scores[place] = own.scores[class]
		}
		vote = svm.places[own.class]
	}
	return vote
}
