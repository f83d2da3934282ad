package model

import (
	"math"
	"slices"

	"github.com/hinge/hinge/internal/compute/scratch"
)

// maxScore bounds a member's score for a class, so that one sure member cannot
// outvote the rest. A class that the member lacks gets the least.
const maxScore = 1.25

// bounded leaves a score inside the margin as it is, and squeezes one beyond it below
// maxScore. Cutting it off would tie most rows, which could then not be ranked.
func bounded(score float64) float64 {
	const room = maxScore - 1
	beyond := math.Abs(score) - 1
	if beyond <= 0 {
		return score
	}
	return math.Copysign(1+room*beyond/(room+beyond), score)
}

// blending is one batch on its way through a pool. Rows are counted from first.
type blending struct {
	*Model
	members []pooled
	jobs    []*scoring // one for each of them, which has its classes once it is scored
	out     answer
}

// votePool is vote for a pool.
func (m *Model) votePool(rows Rows, first int, testing bool) answer {
	p := m.pool
	members := p.serving
	if testing {
		members = p.members
	}
	if p.alone && m.classifies() {
		return m.voteAlone(members, rows, first, testing)
	}
	b := m.newBlending(members, rows, first)
	defer b.release()
	for _, job := range b.jobs {
		job.testing = testing
	}
	score := b.score
	if !m.classifies() {
		score = b.blendValues
	}
	p.lead.eachChunk(rows.Len-first, &b.jobs[0].space, score)
	b.gatherStatuses()
	for _, job := range b.jobs {
		b.out.members = append(b.out.members, job.out.Predictions)
	}
	m.addProbabilities(&b.out.Predictions)
	return b.out
}

// voteAlone has the one member that serves answer as it would with no pool.
func (m *Model) voteAlone(members []pooled, rows Rows, first int, testing bool) answer {
	lead := *m.pool.lead
	lead.curve, lead.rule, lead.summary.Calibrated, lead.summary.Version = m.curve, m.rule, m.summary.Calibrated, m.summary.Version
	a := lead.vote(rows, first, testing)
	for _, member := range members {
		said := Predictions{Classes: a.Classes, Class: slices.Clone(a.Class)} // a rule may change the answer's own
		if member.shadow {
			said = member.vote(rows, first, testing).Predictions
		}
		a.members = append(a.members, said)
	}
	return a
}

// addProbabilities gives each score its probability, if the Model has a curve.
func (m *Model) addProbabilities(p *Predictions) {
	for i, class := range p.Class {
		if m.summary.Calibrated && !math.IsNaN(p.Score[i]) {
			p.Probability[i] = m.probability(m.subjectOf(class), class, p.Score[i], nil)
		}
	}
}

func (m *Model) newBlending(members []pooled, rows Rows, first int) *blending {
	b := &blending{Model: m, members: members, jobs: make([]*scoring, len(members)), out: m.blankAnswer(rows.Len - first)}
	for i, member := range members {
		b.jobs[i] = member.newScoring(rows, first)
	}
	return b
}

func (b *blending) release() {
	for _, job := range b.jobs {
		job.release()
	}
}

// totals returns the pool's score for each class, row by row, from lo to hi. It is
// NaN in a row that a serving member cannot use.
func (b *blending) totals(space *workspace, lo, hi int) []float64 {
	k := len(b.summary.Classes)
	space.totals = scratch.Resized(space.totals, (hi-lo)*k)
	fill(space.totals, -maxScore)
	for m, job := range b.jobs {
		member := &b.members[m]
		var decisions []float64
		if job.err == nil {
			decisions = job.decide(space, lo, hi)
			clear(space.points)
		}
		pairs := len(job.functions)
		space.scores = scratch.Resized(space.scores, len(member.places))
		for i := lo; i < hi; i++ {
			if job.out.Status[i] != BadRow {
				job.out.Class[i] = ballot{len(member.places), decisions[(i-lo)*pairs:][:pairs]}.scoreAll(space.scores)
			}
			if job.out.Class[i] < 0 {
				job.mark(i, BadRow, overflowReason)
			}
			if member.weight > 0 {
				member.add(space.totals[(i-lo)*k:][:k], space.scores, job.out.Class[i] < 0)
			}
		}
	}
	return space.totals
}

// add puts a member's scores into a row's totals, which start from the least.
func (p *pooled) add(totals, scores []float64, failed bool) {
	if failed {
		totals[0] = math.NaN()
		return
	}
	for class, place := range p.places {
		totals[place] += p.weight * (bounded(scores[class]) + maxScore)
	}
}

func (b *blending) score(space *workspace, lo, hi int) {
	totals, k := b.totals(space, lo, hi), len(b.summary.Classes)
	if b.out.scores != nil {
		copy(b.out.scores[lo*k:], totals)
	}
	for i := lo; i < hi; i++ {
		scores := totals[(i-lo)*k:][:k]
		if b.out.Class[i] = -1; math.IsNaN(scores[0]) {
			continue
		}
		b.out.Class[i] = highest(scores, -1)
		if subject := b.subjectOf(b.out.Class[i]); subject >= 0 {
			b.out.Score[i] = scores[subject]
		}
	}
}

// highest returns the place of the first highest score, but for one place.
func highest(scores []float64, except int) int {
	best := oneIf(except == 0)
	for i, score := range scores {
		if score > scores[best] && i != except {
			best = i
		}
	}
	return best
}

// gatherStatuses gives each row the worst status that a serving member gave it.
func (b *blending) gatherStatuses() {
	out := &b.out
	for m, job := range b.jobs {
		if b.members[m].weight == 0 {
			continue
		}
		if job.Model == b.pool.lead {
			out.Unseen = job.out.Unseen
		}
		for i, reason := range job.out.Reasons {
			if out.Reasons == nil {
				out.Reasons = make(map[int]string, len(job.out.Reasons))
			}
			if job.out.Status[i] > out.Status[i] {
				out.Status[i], out.Reasons[i] = job.out.Status[i], reason
			}
		}
	}
}
