package model

import (
	"slices"
	"sync"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
)

// Answerer is the Model that answers for a key.
type Answerer struct {
	Model     *Model
	Partition int
	Own       bool // it is the key's own, and not a shared one
}

// Predict is Model.PredictWithEffects with an Answerer for each of k.Keys. A row
// that has no key is a BadRow, in the name of another.
func (k *KeyedRows) Predict(answerers []Answerer, other Answerer, top int) Predictions {
	groups, keyless := k.group(answerers)
	a := keyedAnswer{rows: k.Rows, top: top, out: other.Model.blankPredictions(k.Rows.Len)}
	a.describe(k, answerers, other, groups)
	for _, row := range keyless {
		a.out.Class[row], a.out.Status[row] = -1, BadRow
		a.setReason(int(row), clip(k.whyNoKey(int(row)).Error(), MaxReasonBytes))
	}

	few, rest := groups[:0], []rowGroup(nil)
	for _, g := range groups {
		if top == 0 && len(g.places) < fewRows && g.model.scoresPlainly() {
			few = append(few, g)
		} else {
			rest = append(rest, g)
		}
	}
	const cyclesOfFew, cyclesOfRest = 1500, 20_000 // rough costs of a group, by which the work is shared out
	cores.Split(len(few), cyclesOfFew, cores.Count(), func(from, to int) { a.scoreTogether(few[from:to]) })
	cores.Split(len(rest), cyclesOfRest, cores.Count(), func(from, to int) {
		for _, g := range rest[from:to] {
			p := g.model.PredictWithEffects(a.rows.pick(g.places), top)
			a.take(&p, 0, g)
			a.takeNotes(&p, g.places)
		}
	})
	return a.out
}

// rowGroup is the rows that one Model answers.
type rowGroup struct {
	model  *Model
	places []int32
}

// group sorts the rows by their Model.
func (k *KeyedRows) group(answerers []Answerer) (groups []rowGroup, keyless []int32) {
	groupOf, shared := make([]int32, len(answerers)), map[*Model]int32{}
	groups = make([]rowGroup, 0, len(answerers))
	for i, answerer := range answerers {
		at, known := int32(0), false
		if !answerer.Own {
			at, known = shared[answerer.Model]
		}
		if !known {
			at, groups = int32(len(groups)), append(groups, rowGroup{model: answerer.Model})
		}
		if groupOf[i] = at; !known && !answerer.Own {
			shared[answerer.Model] = at
		}
	}
	sizes, places := make([]int, len(groups)), make([]int32, k.Rows.Len)
	for _, key := range k.of {
		if key != noKey {
			sizes[groupOf[key]]++
		}
	}
	for at, size := range sizes {
		groups[at].places, places = places[:0:size], places[size:]
	}
	for row, key := range k.of {
		if key == noKey {
			keyless = append(keyless, int32(row))
		} else {
			g := &groups[groupOf[key]]
			g.places = append(g.places, int32(row))
		}
	}
	return groups, keyless
}

// keyedAnswer is a batch on its way through several Models.
type keyedAnswer struct {
	rows Rows
	top  int
	out  Predictions

	notes sync.Mutex // guards out.Reasons and out.Unseen
}

// describe gives the output the classes of all the Models, and says which answers each row.
func (a *keyedAnswer) describe(k *KeyedRows, answerers []Answerer, other Answerer, groups []rowGroup) {
	out := &a.out
	for _, g := range groups {
		s := &g.model.summary
		if s.LabelKind != out.LabelKind { // as when a user has put a model that learned from other labels
			out.LabelKind = Text
		}
		for _, class := range s.Classes {
			if !slices.Contains(out.Classes, class) {
				out.Classes = append(slices.Clip(out.Classes), class)
			}
		}
	}
	if out.MaxEffects = a.top; a.top > 0 {
		out.Effects = make([][]Effect, k.Rows.Len)
	}
	out.Answers = make([]Answer, k.Rows.Len)
	for row, key := range k.of {
		by := other
		if key != noKey {
			by = answerers[key]
		}
		version := by.Model.summary.Version
		out.Answers[row] = Answer{k.keyOf(row), version, by.Partition, by.Own}
		if row == 0 {
			out.Version = version
		} else if version != out.Version {
			out.Version = 0
		}
	}
}

// fewRows are not worth a binding and an output of their own.
const fewRows = 64

// scoresPlainly says whether a Model needs only a vote, and reads a batch as any other with its schema does.
func (m *Model) scoresPlainly() bool {
	return m.pool == nil && m.keys == nil && m.frozen.texts == 0 && m.summary.Decides == byVote
}

// scoreTogether puts the groups' rows end to end, and hands one job from Model to Model.
func (a *keyedAnswer) scoreTogether(groups []rowGroup) {
	for len(groups) > 0 {
		layout, places := groups[0].model.frozen.schema, make([]int32, 0, 2*len(groups))
		same := 0
		for ; same < len(groups) && groups[same].model.frozen.schema == layout; same++ {
			places = append(places, groups[same].places...)
		}
		job, lo := groups[0].model.newScoring(a.rows.pick(places), 0), 0
		job.out.scores = nil
		if job.err == nil {
			job.space.values = scratch.Resized(job.space.values, len(places)*layout.numbers)
			job.batch.gather(job.space.values, layout.numbers, 0, len(places))
		}
		for _, g := range groups[:same] {
			if job.Model, job.out.Classes = g.model, g.model.summary.Classes; job.err == nil {
				job.scoreGathered(lo, lo+len(g.places))
			}
			a.take(&job.out.Predictions, lo, g)
			lo += len(g.places)
		}
		a.takeNotes(&job.out.Predictions, places)
		job.release()
		groups = groups[same:]
	}
}

// scoreGathered is score for a few rows whose numbers are among those of the whole job, in its space.
func (job *scoring) scoreGathered(lo, hi int) {
	space, width := &job.space, job.frozen.width
	space.points, space.decisions = scratch.Resized(space.points, hi-lo), scratch.Resized(space.decisions, (hi-lo)*len(job.functions))
	for i := lo; i < hi; i++ {
		x := space.values[i*width:][:width]
		space.points[i-lo] = job.scaleRow(i, x, x)
	}
	if lazy, ok := job.decider.(*lazyDecider); ok {
		lazy.decideEach(space.decisions, space.points, &space.compact)
	} else {
		job.decider.Decide(space.decisions, space.points)
	}
	job.fadeTails(space.decisions, lo, hi)
	job.count(space, space.decisions, lo, hi)
}

// take copies a group's predictions, which start at a row of p, to their places.
func (a *keyedAnswer) take(p *Predictions, first int, g rowGroup) {
	out := &a.out
	for i, row := range g.places {
		class := p.Class[first+i]
		if class >= 0 && (class >= len(out.Classes) || out.Classes[class] != p.Classes[class]) {
			class = slices.Index(out.Classes, p.Classes[class])
		}
		out.Class[row], out.Status[row] = class, p.Status[first+i]
		out.Score[row], out.Probability[row] = p.Score[first+i], p.Probability[first+i]
		if p.Effects != nil {
			out.Effects[row] = p.Effects[first+i]
		}
	}
}

func (a *keyedAnswer) takeNotes(p *Predictions, places []int32) {
	a.notes.Lock()
	defer a.notes.Unlock()
	for i, reason := range p.Reasons {
		a.setReason(int(places[i]), reason)
	}
	for column, rows := range p.Unseen {
		if a.out.Unseen == nil {
			a.out.Unseen = map[string]int{}
		}
		a.out.Unseen[column] += rows
	}
}

func (a *keyedAnswer) setReason(row int, reason string) {
	if a.out.Reasons == nil {
		a.out.Reasons = map[int]string{}
	}
	a.out.Reasons[row] = reason
}
