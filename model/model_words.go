package model

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hinge/hinge/model/internal/words"
	"github.com/hinge/hinge/solver"
)

// WordEffects are the words that do most for one outcome.
type WordEffects struct {
	// For is a class. For a regression it is "higher" or "lower". A detector has only "usual", as the strangest words are those that it lacks.
	For string
	// Words has the largest first. Each Size is how far a text of that word alone moves the score or the prediction that way, from that of an unknown word.
	Words []Effect
}

// Only the commonest words of the support vectors are tried, and none that a single row has: that would show its text.
const maxWordsTried = 2000

// Words returns for each outcome up to so many words. It is nil unless the Model reads
// words. It takes as long as scoring a few thousand rows. For a pool they are those of Member("").
func (m *Model) Words(top int) []WordEffects {
	m = m.Member("")
	t := m.frozen
	if len(t.worded) == 0 {
		return nil
	}
	common := m.commonWords()
	decisions := m.decideAlone(common)
	outcomes := [...][]string{solver.Classify: m.summary.Classes, solver.Detect: {"usual"}, solver.Regress: {"higher", "lower"}}[m.summary.Task]
	all := make([]WordEffects, len(outcomes))
	for i, outcome := range outcomes {
		sizes, shown := make([]float64, len(common)), map[string]bool{}
		for w := range common {
			sizes[w] = max(m.leaning(decisions[(w+1)*len(m.functions):], decisions, i), 0)
		}
		all[i].For = outcome
		for _, w := range largest(sizes, top*len(t.worded)) {
			if word := common[w]; sizes[w] > 0 && finite(sizes[w]) && len(shown) < top && !shown[word.word] {
				all[i].Words, shown[word.word] = append(all[i].Words, word.effect(sizes[w])), true
			}
		}
	}
	return all
}

// decideAlone returns the decision values of a text of one unknown word, and then of each of these words alone.
func (m *Model) decideAlone(pieces []piece) []float64 {
	t, usual := m.frozen, m.frozen.usualHead()
	pointOf := func(ids ...int64) []float64 {
		return appendUnit(append(slices.Clone(usual), t.lists.zeroSquares/2), ids, func(id int64) float64 { return t.words.of(int32(id)) })
	}
	points := solver.Rows{pointOf(words.Features)}
	for _, word := range pieces {
		points = append(points, pointOf(t.idsOf(word)...))
	}
	decisions := make([]float64, len(points)*len(m.functions))
	m.decider.Decide(decisions, points)
	return decisions
}

// likeliestPieces returns up to so many of those among an example's texts. Of a long
// text it takes the words that do most alone, which are far quicker to score than the whole.
func (m *Model) likeliestPieces(texts []string, most int) []piece {
	t := m.frozen
	all := t.heaviestPieces(texts)
	if len(all) <= most || t.hasSparseLists() || m.summary.Task == solver.Detect { // whose strangest words are the heaviest
		return all[:min(len(all), most)]
	}
	pairs, decisions, sizes := len(m.functions), m.decideAlone(all), make([]float64, len(all))
	for i, p := range all {
		sizes[i] = t.words.of(p.input.column.Feature(p.word)) * floats.Distance(decisions[(i+1)*pairs:][:pairs], decisions[:pairs], 2)
	}
	var pieces []piece
	for _, i := range largest(sizes, most) {
		pieces = append(pieces, all[i])
	}
	return pieces
}

// leaning is how far some decision values lie from others towards an outcome: for a class, against the rival where that is least.
func (m *Model) leaning(decisions, from []float64, outcome int) float64 {
	if m.summary.Task == solver.Detect {
		outcome = 1
	}
	if !m.classifies() {
		return float64(1-2*outcome) * m.units.factor * (decisions[0] - from[0])
	}
	least := math.Inf(1)
	for i, pair := range classPairs(len(m.summary.Classes)) {
		if pair.a == outcome {
			least = min(least, decisions[i]-from[i])
		} else if pair.b == outcome {
			least = min(least, from[i]-decisions[i])
		}
	}
	return least
}

func (m *Model) commonWords() []piece {
	counts := map[piece]int{}
	for _, i := range m.frozen.worded {
		in := &m.frozen.inputs[i]
		for _, e := range m.vectors {
			for _, word := range words.List(e.texts[in.at]) {
				counts[piece{input: in, word: word}]++
			}
		}
	}
	maps.DeleteFunc(counts, func(p piece, _ int) bool { return m.frozen.words.ids.Number(int64(p.input.column.Feature(p.word))) < 0 })
	common := slices.SortedFunc(maps.Keys(counts), func(a, b piece) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a.word, b.word), a.input.at-b.input.at)
	})
	return common[:min(len(common), maxWordsTried)]
}

// maxSharedWords are enough to show why two texts are alike.
const maxSharedWords = 5

// sharedWords returns the words of most weight that a support vector shares with a row, with spaces between.
func (m *Model) sharedWords(vector int, rows Rows, row int) string {
	t, inRow := m.frozen, map[string]bool{}
	for _, i := range t.worded {
		in := &t.inputs[i]
		text, _, _ := in.readSparse(rows.Column(in.name), row)
		for _, word := range words.List(text) {
			inRow[word] = true
		}
	}
	var shared []string
	for _, p := range t.heaviestPieces(m.vectors[vector].texts) {
		if inRow[p.word] && len(shared) < maxSharedWords {
			shared, inRow[p.word] = append(shared, clip(p.word, maxQuoted)), false
		}
	}
	return strings.Join(shared, " ")
}
