package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/model/internal/words"
)

// piece is a part of a row that users can name, and that it could be without: a word, or an entry of a sparse list.
type piece struct {
	input *input
	word  string
	index int
	value float64
}

// heaviestPieces returns those among an example's texts, the largest in the point first.
func (t *transform) heaviestPieces(texts []string) []piece {
	type weighed struct {
		piece
		weight float64
	}
	var all []weighed
	for _, i := range t.sparse {
		in := &t.inputs[i]
		if in.kind == freeText {
			for _, word := range words.List(texts[in.at]) {
				all = append(all, weighed{piece{input: in, word: word}, t.words.of(in.column.Feature(word)) / t.words.rare})
			}
			continue
		}
		for index, v := range listCell(texts[in.at]).all {
			entry, _ := t.lists.scale(t.idOf(in, index), v)
			all = append(all, weighed{piece{input: in, index: index, value: v}, math.Abs(entry)})
		}
	}
	slices.SortStableFunc(all, func(a, b weighed) int { return cmp.Compare(b.weight, a.weight) })
	pieces := make([]piece, len(all))
	for i := range pieces {
		pieces[i] = all[i].piece
	}
	return pieces
}

// idsOf returns those of a piece's entries, in rising order. It may have been found under another schema, and then have none.
func (s *schema) idsOf(p piece) (ids []int64) {
	at, used := s.places[p.input.name]
	if !used || at >= len(s.inputs) || s.inputs[at].kind != p.input.kind {
		return nil
	}
	if p.input.kind == SparseList {
		return []int64{s.idOf(&s.inputs[at], p.index)}
	}
	space := scratch.Get[wordSpace]()
	defer scratch.Put(space)
	space.set.AddWord(p.input.column, p.word)
	space.features = space.set.Drain(space.features[:0])
	for _, f := range space.features {
		ids = append(ids, int64(f))
	}
	return ids
}

// without returns a point less a piece. The other words keep their size, or each new one of several would seem to do nothing.
func (t *transform) without(point []float64, p piece) []float64 {
	rest, ids := append(make([]float64, 0, len(point)), point[:t.width+1]...), t.idsOf(p)
	for entry := range slices.Chunk(point[t.width+1:], 2) {
		id := int64(entry[0])
		for len(ids) > 0 && ids[0] < id {
			ids = ids[1:]
		}
		if len(ids) == 0 || ids[0] != id {
			rest = append(rest, entry...)
		} else {
			_, zero := t.lists.scale(id, 0)
			rest[t.width] -= entry[1] * zero
		}
	}
	return rest
}

func (p piece) effect(size float64) Effect {
	if p.input.kind == freeText {
		return Effect{Feature: p.input.name, Value: clip(p.word, maxCategoryBytes), Size: size}
	}
	return Effect{Feature: p.input.elementName(p.index - p.input.firstIndex()), Value: plainFloat(p.value), Size: size}
}
