package model

import (
	"math"
	"slices"
	"strconv"

	"github.com/hinge/hinge/internal/compute/cores"
	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/solver"
)

// Effect is how far one feature moved a row's score.
type Effect struct {
	Feature string // a column, or an element of a list: "amount" or "embedding[3]"
	Value   string // the row's, in the user's own units, or one of its words
	// Size is the score, less what it would be if the value were the window's mean, or without the word or the entry of a sparse list.
	// It is above 0 if the value speaks for the class that the score speaks of. For a regression it is of the prediction, in the label's units.
	Size float64
}

const (
	// maxTried bounds the work of a wide row. Only the features that lie furthest from their means are tried.
	maxTried = 128
	// Each piece of a long text costs as much as scoring it, so fewer are tried: about maxTriedValues of points in all.
	maxTriedValues, minTriedPieces = 1 << 19, 20
	// leastPieceEffect is above what rounding gives a word that does nothing.
	leastPieceEffect = 1e-9
	// triedPerTask keeps a task's points in cache, and fills the panels of the vector path.
	triedPerTask = 512
)

// PredictWithEffects is Predict, and also names for each row the top features that moved its score most.
// It scores each row once more for each of its features, up to 128.
func (m *Model) PredictWithEffects(rows Rows, top int) Predictions {
	if m.keys != nil {
		return m.predictByKey(rows, top)
	}
	p := m.answer(rows, 0, false).Predictions
	if top <= 0 {
		return p
	}
	p.MaxEffects, p.Effects = top, make([][]Effect, rows.Len)
	if !slices.ContainsFunc(p.Class, func(class int) bool { return class >= 0 }) {
		return p
	}
	o := m.newOcclusion(rows)
	defer o.release()
	cores.Chunks(rows.Len, max(triedPerTask/min(len(o.cells)+o.typicalPieces(), maxTried), 1), func(lo, hi int) { o.explain(&p, lo, hi) })
	return p
}

// occlusion measures effects, by scoring rows again with one value at a time replaced by its mean.
type occlusion struct {
	*Model
	cells []cell
	svms  []occludedSVM
}

// cell is a feature as users know it: a column, or an element of a list.
type cell struct {
	input   *input
	element int
	column  *Column // nil if the batch has no values for it
}

// occludedSVM is one of the SVMs that serve.
type occludedSVM struct {
	*scoring
	weight float64
	usual  []float64 // the point of a row whose values are all missing
	spans  []span    // of each cell in a point; empty if the SVM does not use it
}

type span struct{ from, to int }

func (m *Model) newOcclusion(rows Rows) *occlusion {
	o, firstCells := &occlusion{Model: m}, map[string]int{}
	for _, member := range m.each() {
		if member.weight == 0 {
			continue
		}
		t := member.frozen
		svm := occludedSVM{scoring: member.newScoring(rows, 0), weight: member.weight, usual: t.usualHead()}
		for i := range t.inputs {
			in := &t.inputs[i]
			spans := t.spansOf(in)
			if len(spans) == 0 {
				continue
			}
			first, known := firstCells[in.name]
			if !known {
				first, firstCells[in.name] = len(o.cells), len(o.cells)
				for element := range spans {
					o.cells = append(o.cells, cell{in, element, svm.batch.columns[i]})
				}
			}
			svm.spans = append(svm.spans, make([]span, len(o.cells)-len(svm.spans))...)
			copy(svm.spans[first:], spans)
		}
		o.svms = append(o.svms, svm)
	}
	for i := range o.svms {
		o.svms[i].spans = append(o.svms[i].spans, make([]span, len(o.cells)-len(o.svms[i].spans))...)
	}
	return o
}

// usualHead returns the dense part of the point of a row whose values are all missing.
func (t *transform) usualHead() []float64 {
	head := make([]float64, t.width)
	t.point(head, &example{numbers: slices.Repeat([]float64{math.NaN()}, t.numbers), texts: make([]string, t.texts)})
	return head
}

func (o *occlusion) typicalPieces() int { return oneIf(o.isSparse()) * maxTried / 4 }

// trials are the ways in which one row is scored again.
type trials struct {
	cells  []int
	pieces []piece
}

func (t trials) len() int { return len(t.cells) + len(t.pieces) }

// spansOf returns where in a point each of an input's cells lies.
func (t *transform) spansOf(in *input) (spans []span) {
	if in.kind == Text {
		if v := t.vocabularyOf(in); len(v.values) > 0 {
			return []span{{v.at, v.at + len(v.values)}}
		}
		return nil
	}
	for j := in.at; j < in.at+in.width; j++ {
		spans = append(spans, span{j, j + 1})
	}
	return spans
}

func (o *occlusion) release() {
	for _, svm := range o.svms {
		svm.release()
	}
}

// explain fills in the effects of the rows from lo to hi.
func (o *occlusion) explain(p *Predictions, lo, hi int) {
	spaces := make([]*workspace, len(o.svms))
	for s, svm := range o.svms {
		spaces[s] = scratch.Get[workspace]()
		defer func() { clear(spaces[s].points); scratch.Put(spaces[s]) }()
		svm.encode(spaces[s], lo, hi)
	}
	tried, sizes, subjects := make([]trials, hi-lo), make([][]float64, hi-lo), make([]string, hi-lo)
	for i := range tried {
		if !math.IsNaN(p.value(lo + i)) {
			tried[i], subjects[i] = trials{o.furthest(spaces, i), o.heaviest(spaces, lo, i)}, p.Classes[o.subjectOf(p.Class[lo+i])]
			sizes[i] = make([]float64, tried[i].len())
		}
	}
	for s, svm := range o.svms {
		decisions := svm.decideOccluded(spaces[s].points, tried)
		for i, subject := range subjects {
			own := decisions[:(1+tried[i].len())*len(svm.functions)]
			svm.addEffects(sizes[i], own, subject, lo+i, tried[i].cells, len(o.svms) > 1 || o.pool != nil && !o.pool.alone)
			decisions = decisions[len(own):]
		}
	}
	for i, subject := range subjects {
		if subject != "" {
			p.Effects[lo+i] = o.largestEffects(lo+i, tried[i], sizes[i], p.MaxEffects)
		}
	}
}

// furthest returns the cells of a workspace's ith row that are worth trying.
func (o *occlusion) furthest(spaces []*workspace, i int) (cells []int) {
	distances := make([]float64, len(o.cells))
	for s, svm := range o.svms {
		x := spaces[s].points[i]
		for c, at := range svm.spans {
			for j := at.from; j < at.to; j++ {
				distances[c] += svm.weight * (x[j] - svm.usual[j]) * (x[j] - svm.usual[j])
			}
		}
	}
	least := 0.0
	if len(distances) > maxTried {
		least = slices.Sorted(slices.Values(distances))[len(distances)-maxTried]
	}
	for c, distance := range distances {
		if distance > least {
			cells = append(cells, c)
		}
	}
	for c := 0; least > 0 && len(cells) < maxTried; c++ {
		if distances[c] == least {
			cells = append(cells, c)
		}
	}
	return cells
}

// heaviest returns the pieces of a workspace's ith row that are worth trying: those of the first SVM to read each column.
func (o *occlusion) heaviest(spaces []*workspace, first, i int) (pieces []piece) {
	for s, svm := range o.svms {
		if !svm.frozen.isSparse() {
			continue
		}
		earlier, most := pieces, min(max(maxTriedValues/len(spaces[s].points[i]), minTriedPieces), maxTried)
		for _, p := range svm.likeliestPieces(svm.sparseCells(first+i), most) {
			if !slices.ContainsFunc(earlier, func(other piece) bool { return other.input.name == p.input.name }) {
				pieces = append(pieces, p)
			}
		}
	}
	return pieces
}

// decideOccluded returns the decision values of each point, followed by those of a copy for each of its trials.
func (svm occludedSVM) decideOccluded(points solver.Rows, tried []trials) []float64 {
	t, count, values := svm.frozen, len(points), 0
	for i, own := range tried {
		count, values = count+own.len(), values+len(own.cells)*len(points[i])
	}
	space := scratch.Get[workspace]()
	defer scratch.Put(space)
	space.values = scratch.Resized(space.values, values)
	all, free := make(solver.Rows, 0, count), space.values
	for i, x := range points {
		all = append(all, x)
		for _, c := range tried[i].cells {
			occluded, at := free[:len(x):len(x)], svm.spans[c]
			copy(occluded, x)
			copy(occluded[at.from:at.to], svm.usual[at.from:])
			all, free = append(all, occluded), free[len(x):]
		}
		for _, p := range tried[i].pieces {
			if t.isSparse() {
				all = append(all, t.without(x, p))
			} else {
				all = append(all, x)
			}
		}
	}
	decisions := make([]float64, count*len(svm.functions))
	svm.decider.Decide(decisions, all)
	return decisions
}

// addEffects adds the SVM's share of a row's effects, given what decideOccluded made of it.
func (svm occludedSVM) addEffects(sizes, decisions []float64, subject string, row int, tried []int, pooled bool) {
	class, pairs := slices.Index(svm.answers(), subject), len(svm.functions)
	if class < 0 {
		return
	}
	fade := svm.fadeOf(row)
	scoreOf := func(trial int, fade float64) float64 {
		own := decisions[trial*pairs:][:pairs]
		if svm.applyFade(own, fade); !svm.classifies() {
			return svm.units.of(own[0])
		}
		score, _ := ballot{len(svm.summary.Classes), own}.score(class)
		if pooled {
			return bounded(score)
		}
		return score
	}
	score := scoreOf(0, fade)
	for i := range sizes {
		own := fade
		if i < len(tried) {
			own = svm.fadeWithout(row, svm.spans[tried[i]], fade)
		}
		sizes[i] += svm.weight * (score - scoreOf(1+i, own))
	}
}

// fadeWithout returns a row's fade, once the cell at a span has its usual value in place of a new text.
func (svm occludedSVM) fadeWithout(row int, cell span, fade float64) float64 {
	if t := svm.frozen; t.novelty != nil && cell.from >= t.numbers && cell.to > cell.from {
		return svm.fadeBut(row, slices.IndexFunc(t.inputs, func(in input) bool {
			return in.kind == Text && t.spansOf(&in) != nil && t.vocabularies[in.at].at == cell.from
		}))
	}
	return fade
}

func (o *occlusion) largestEffects(row int, tried trials, sizes []float64, top int) []Effect {
	for i, size := range sizes {
		if !finite(size) {
			sizes[i] = 0
		}
	}
	effects := make([]Effect, 0, min(top, len(sizes)))
	for _, i := range largest(sizes, top) {
		switch {
		case sizes[i] == 0:
		case i < len(tried.cells):
			c := o.cells[tried.cells[i]]
			effects = append(effects, Effect{Feature: c.name(), Value: c.value(row), Size: sizes[i]})
		case math.Abs(sizes[i]) > leastPieceEffect:
			effects = append(effects, tried.pieces[i-len(tried.cells)].effect(sizes[i]))
		}
	}
	return effects
}

func (c cell) name() string {
	if c.input.kind == List {
		return c.input.elementName(c.element)
	}
	return c.input.name
}

func (c cell) value(row int) string {
	switch column := c.column; {
	case column == nil:
		return ""
	case column.Kind == Float && column.asWritten(row) == "":
		return plainFloat(column.Floats[row])
	case column.Kind != List:
		text, _ := column.written(row) // the row was scored, so the cell is a single value
		return text
	case c.element < column.Width:
		return plainFloat(column.Floats[row*column.Width+c.element])
	}
	return "0" // a sparse list goes on with zeros
}

// plainFloat has an exponent only at the extremes, as JSON does.
func plainFloat(v float64) string {
	if size := math.Abs(v); size < 1e-6 || size >= 1e21 {
		return formatFloat(v)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}
