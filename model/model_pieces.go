package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/hinge/hinge/model/internal/words"
)

// piece is a part of a row that users can name, and that it could be without: a word, or an entry of a sparse list.
type piece struct {
	input *input
	word  string
	index int
	value float64
}

// heaviestPieces returns up to so many of those among an example's texts, the largest in the point first.
func (t *transform) heaviestPieces(texts []string, most int) []piece {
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
	pieces := make([]piece, min(len(all), most))
	for i := range pieces {
		pieces[i] = all[i].piece
	}
	return pieces
}

// without returns an example's texts less a piece, which may have been found under another schema.
func (s *schema) without(texts []string, p piece) []string {
	at, used := s.places[p.input.name]
	if !used || at >= len(s.inputs) || s.inputs[at].kind != p.input.kind {
		return texts
	}
	texts = slices.Clone(texts)
	if cell := &texts[s.inputs[at].at]; p.input.kind == freeText {
		*cell = words.Without(*cell, p.word)
	} else {
		*cell = string(listCell(*cell).without(p.index))
	}
	return texts
}

func (p piece) effect(size float64) Effect {
	if p.input.kind == freeText {
		return Effect{Feature: p.input.name, Value: clip(p.word, maxCategoryBytes), Size: size}
	}
	return Effect{Feature: p.input.elementName(p.index - p.input.firstIndex()), Value: plainFloat(p.value), Size: size}
}
