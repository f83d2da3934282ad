package model

import (
	"slices"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
)

// Among many keys, most have a row or two in a batch. So the batch is bound and gathered once for all
// the Models that have one schema, and a job goes from Model to Model and writes straight to the output.

// fewRows are not worth a binding and an output of their own.
const fewRows = 64

// maxLayouts bounds the schemas for which a batch is gathered, as each costs a pass over all its rows.
const maxLayouts = 4

// layout returns the schema by which scoreFew can read the group's rows, or nil. Its
// Model must need only a vote, and read a batch as any other with that schema does.
func (g *rowGroup) layout() *schema {
	if m := g.model; len(g.places) < fewRows && m.pool == nil && m.keys == nil && m.frozen.texts == 0 && m.summary.Decides == byVote && m.isSmall() {
		return m.frozen.schema
	}
	return nil
}

// isSmall is false for a large Model, whose rows are quicker taken together.
func (m *Model) isSmall() bool {
	_, lazy := m.decider.(*lazyDecider)
	return lazy && len(m.points)*m.frozen.width <= maxSmallCells
}

// scoreFew returns the groups that it has left unscored.
func (a *keyedAnswer) scoreFew(groups []rowGroup) []rowGroup {
	for range maxLayouts {
		first := slices.IndexFunc(groups, func(g rowGroup) bool { return g.layout() != nil })
		if first < 0 || !a.scoreLayout(groups[first].model.frozen, groups[first:]) {
			break
		}
		for _, g := range groups {
			if g.otherClasses {
				a.renumber(g)
			}
		}
		groups = slices.DeleteFunc(groups, func(g rowGroup) bool { return g.scored })
	}
	return groups
}

// scoreLayout scores the groups that have the schema of a transform. It reports false if the batch does not fit that.
func (a *keyedAnswer) scoreLayout(like *transform, groups []rowGroup) bool {
	const groupCycles = 1500 // a rough cost, by which the work is shared out
	batch, err := like.bind(a.rows, like, nil)
	if err != nil {
		return false
	}
	space := scratch.Get[workspace]()
	defer scratch.Put(space)
	space.values = scratch.Resized(space.values, a.rows.Len*like.numbers)
	batch.gather(space.values, like.numbers, 0, a.rows.Len)
	unreadable := batch.unreadable(like)
	cores.Split(len(groups), groupCycles, cores.Count(), func(from, to int) {
		job := scorings.Get().(*scoring)
		own := job.batch
		job.batch, job.first, job.err = batch, 0, nil
		job.out.Class, job.out.Status, job.out.Score, job.out.Probability = a.out.Class, a.out.Status, a.out.Score, a.out.Probability
		job.out.Value, job.out.Low, job.out.High = a.out.Value, a.out.Low, a.out.High
		a.choose(groups[from:to], like.schema)
		for _, g := range groups[from:to] {
			if g.scored {
				job.scoreGroup(g, space.values, unreadable)
			}
		}
		a.takeReasons(job.out.Reasons)
		job.batch = own
		job.release()
	})
	return true
}

// choose marks the groups of a schema as scored. It is a loop of its own so that the
// processor fetches several Models from memory at once, which takes as long as scoring them.
func (a *keyedAnswer) choose(groups []rowGroup, layout *schema) {
	for i := range groups {
		g := &groups[i]
		if g.layout() != layout || g.model.summary.Task != a.out.Task {
			continue
		}
		s := &g.model.summary
		g.scored, g.otherClasses = true, s.LabelKind != a.out.LabelKind || !slices.Equal(g.model.answers(), a.out.Classes)
		for _, row := range g.places {
			a.out.Answers[row].Version = s.Version
		}
	}
}

// scoreGroup is score for a group's rows. It scales them where they are, among the numbers of the whole batch.
func (job *scoring) scoreGroup(g rowGroup, numbers []float64, unreadable map[int]string) {
	job.Model = g.model
	space, width := &job.space, job.frozen.width
	space.points, space.decisions = scratch.Resized(space.points, 1), scratch.Resized(space.decisions, len(job.functions))
	lazy := job.decider.(*lazyDecider)
	for _, place := range g.places {
		row := int(place)
		if reason, bad := unreadable[row]; bad {
			job.mark(row, BadRow, reason)
		}
		x := numbers[row*width:][:width]
		space.points[0] = job.scaleRow(row, x, x)
		lazy.decideOne(space.decisions, space.points, &space.compact)
		job.fadeTails(space.decisions, row, row+1)
		job.count(space, space.decisions, row, row+1)
	}
	space.points[0] = nil
}

// renumber turns a group's classes from its Model's into the output's.
func (a *keyedAnswer) renumber(g rowGroup) {
	a.addClasses(g.model)
	for _, row := range g.places {
		a.out.Class[row] = a.classOf(g.model.summary.Classes, a.out.Class[row])
	}
}

func (a *keyedAnswer) takeReasons(reasons map[int]string) {
	a.notes.Lock()
	defer a.notes.Unlock()
	for row, reason := range reasons {
		a.setReason(row, reason)
	}
}
