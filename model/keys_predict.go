package model

import (
	"slices"
	"sync"

	"github.com/hinge/hinge/internal/compute/cores"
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
	if a.out.Answers = make([]Answer, k.Rows.Len); top > 0 {
		a.out.Effects = make([][]Effect, k.Rows.Len)
	}
	a.out.MaxEffects = top
	for _, row := range keyless {
		a.out.Class[row], a.out.Status[row], a.out.Answers[row].Version = -1, BadRow, other.Model.summary.Version
		a.setReason(int(row), clip(k.whyNoKey(int(row)).Error(), MaxReasonBytes))
	}
	if top == 0 {
		groups = a.scoreFew(groups)
	}
	a.scoreRest(groups)
	a.describe(k, answerers, other)
	return a.out
}

// rowGroup is the rows that one Model answers.
type rowGroup struct {
	model  *Model
	places []int32

	scored       bool // by scoreFew
	otherClasses bool // it numbered the classes as its Model does, which is not as the output does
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

// describe says whose Model answered each row. Its version is known already.
func (a *keyedAnswer) describe(k *KeyedRows, answerers []Answerer, other Answerer) {
	out := &a.out
	for row, key := range k.of {
		by, answer := &other, &out.Answers[row]
		if key != noKey {
			by, answer.Key = &answerers[key], k.Keys[key]
		}
		answer.Partition, answer.Own = by.Partition, by.Own
		if row == 0 {
			out.Version = answer.Version
		} else if answer.Version != out.Version {
			out.Version = 0
		}
	}
}

// scoreRest gives each group a batch of its own.
func (a *keyedAnswer) scoreRest(groups []rowGroup) {
	const groupCycles = 20_000 // a rough cost, by which the work is shared out
	for _, g := range groups {
		if g.model.summary.Task == a.out.Task {
			a.addClasses(g.model)
		}
	}
	cores.Split(len(groups), groupCycles, cores.Count(), func(from, to int) {
		for _, g := range groups[from:to] {
			p := g.model.PredictWithEffects(a.rows.pick(g.places), a.top)
			if p.Task != a.out.Task { // as when a user has put such a model for one key
				p.refuseAll(otherTask(p.Task, a.out.Task))
			}
			a.take(&p, g)
			a.takeNotes(&p, g.places)
		}
	})
}

// addClasses gives the output those of a Model that it lacks.
func (a *keyedAnswer) addClasses(m *Model) {
	out := &a.out
	if m.summary.LabelKind != out.LabelKind { // as when a user has put a model that learned from other labels
		out.LabelKind = Text
	}
	for _, class := range m.summary.Classes {
		if !slices.Contains(out.Classes, class) {
			out.Classes = append(slices.Clip(out.Classes), class)
		}
	}
}

// classOf returns the output's number for one of a Model's classes, or −1 for none.
func (a *keyedAnswer) classOf(classes []string, class int) int {
	if class < 0 || class < len(a.out.Classes) && a.out.Classes[class] == classes[class] {
		return class
	}
	return slices.Index(a.out.Classes, classes[class])
}

// take copies a group's predictions to their places.
func (a *keyedAnswer) take(p *Predictions, g rowGroup) {
	out := &a.out
	for i, row := range g.places {
		out.Class[row], out.Status[row], out.Answers[row].Version = a.classOf(p.Classes, p.Class[i]), p.Status[i], g.model.summary.Version
		if p.Class[i] < 0 {
			continue
		}
		out.Score[row], out.Probability[row] = p.Score[i], p.Probability[i]
		if p.Value != nil {
			out.Value[row], out.Low[row], out.High[row] = p.Value[i], p.Low[i], p.High[i]
		}
		if p.Effects != nil {
			out.Effects[row] = p.Effects[i]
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
