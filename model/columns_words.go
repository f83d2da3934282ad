package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hinge/hinge/internal/compute/scratch"
	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model/internal/words"
)

// freeText is the kind of an input that columns.words names. No Column has it.
const freeText = SparseList + 1

// maxTextBytes is how much of such a text is read: some ten thousand words.
const maxTextBytes = 64 << 10

func (c Columns) hasWords(column string) bool { return hasName(c.Words, column) }

// withWords returns the features, among which those with words need no second naming.
func (c Columns) withWords() []string {
	features := slices.Clone(c.Features)
	for _, name := range c.Words {
		if len(features) > 0 && !hasName(features, name) {
			features = append(features, name)
		}
	}
	return features
}

// withWordsIf returns an input that has words just if the config says so.
func (c Columns) withWordsIf(in input) input {
	switch wanted := c.hasWords(in.name); {
	case wanted && in.kind != freeText:
		return input{name: in.name, kind: freeText, optional: in.optional}
	case !wanted && in.kind == freeText:
		return input{name: in.name, optional: true} // its next value decides its kind
	}
	return in
}

func (c Columns) checkWords() error {
	for i, name := range c.Words {
		role := slices.IndexFunc(c.roles(), func(role ColumnUse) bool { return sameName(role.Name, name) })
		switch {
		case strings.TrimSpace(name) == "":
			return setting.Errorf("columns.words", "has an empty name")
		case role >= 0:
			return setting.Errorf("columns.words", "%q is the %s column", name, c.roles()[role].Use)
		case c.ignores(name):
			return setting.Errorf("columns.words", "%q is also in columns.ignore", name)
		case hasName(c.Words[:i], name):
			return setting.Errorf("columns.words", "%q is named twice", name)
		}
	}
	return nil
}

// readSparse returns what an example keeps of a cell that has words or a sparse list, and whether any of it is missing.
// A text is a view of the batch. c may be nil.
func (in *input) readSparse(c *Column, row int) (cell string, missing bool, err error) {
	if in.kind == SparseList {
		list, missing, err := in.readList(c, row)
		if in.optional {
			err = nil
		}
		return string(list), missing, err
	}
	if in.lacks(c, row) {
		return "", true, nil
	}
	text, _ := c.written(row)
	return clip(text, maxTextBytes), false, nil
}

// lacks says whether a row has no value for the input. An empty text has no words, but is not missing. c may be nil.
func (in *input) lacks(c *Column, row int) bool {
	if in.kind == freeText && c != nil && c.Kind == Text {
		return c.Null != nil && c.Null[row]
	}
	return c.isBlank(row)
}

// readSparseCells fills in a row's words and sparse lists, and returns an input that has a gap.
func (in *intake) readSparseCells(r *row, place int) (gap *input, err error) {
	room, textBytes := in.maxFeatures-in.numbers, 0
	for _, i := range in.sparse {
		input := &in.inputs[i]
		cell, missing, err := input.readSparse(in.columns[i], place)
		if err != nil {
			return nil, err
		}
		if missing && gap == nil {
			gap = input
		}
		if input.kind == freeText {
			cell, textBytes = strings.Clone(cell), textBytes+len(cell)
		} else if room -= listCell(cell).len(); room < 0 {
			return nil, errors.New(in.columns[i].fault(fmt.Sprintf("the row has more values than limits.features, which is %d", in.maxFeatures)))
		}
		r.texts[input.at], r.gaps = cell, r.gaps || cell == ""
	}
	const featuresPerByte = 4 // more than any text gives, so that most need not be counted
	if featuresPerByte*textBytes > min(room, maxTextBytes) {
		in.cutTexts(r, place, room)
	}
	return gap, nil
}

// cutTexts shortens a row's texts to so many features between them, and tells of any that were too long.
func (in *intake) cutTexts(r *row, place, room int) {
	set, shortened := scratch.Get[words.Set](), []string(nil)
	defer scratch.Put(set)
	left := len(in.worded)
	for _, i := range in.worded {
		input := &in.inputs[i]
		taken := set.Add(input.column, r.texts[input.at], set.Len()+(room-set.Len())/left)
		if c := in.columns[i]; c != nil && c.Kind == Text && !input.lacks(c, place) && taken != c.Texts[place] {
			r.texts[input.at], shortened = strings.Clone(taken), append(shortened, input.name)
		}
		left--
	}
	set.Drain(nil)
	for _, name := range shortened {
		in.report.warnWhileItLasts("long "+name, fmt.Sprintf(
			"column %s has very long texts, and only their start is learned: %d KiB, or as much as gives limits.features values", quote(name), maxTextBytes>>10))
	}
}

// warnOfWordless tells of the names in columns.words that none of the rows has. In JSON, a slip in one looks like a field that is left out.
func warnOfWordless(s *schema, rows []*row, report *reporter) {
	for _, i := range s.worded {
		in := &s.inputs[i]
		if slices.ContainsFunc(rows, func(r *row) bool { return r.texts[in.at] != "" }) {
			continue
		}
		var others []string
		for _, use := range s.uses(nil) {
			if use.Use != "words" {
				others = append(others, use.Name)
			}
		}
		report.warnWhileItLasts("wordless "+in.name, fmt.Sprintf("columns.words names %s, but no row of the window has a text there; if the name is wrong, %s",
			quote(in.name), clip(setting.Suggest(in.name, others), MaxReasonBytes)))
	}
}

// wordFeatures appends, in rising order, the features of the words among an example's texts.
func (s *schema) wordFeatures(dst []int32, set *words.Set, texts []string) []int32 {
	for _, i := range s.worded {
		set.Add(s.inputs[i].column, texts[s.inputs[i].at], math.MaxInt)
	}
	if set.Len() == 0 { // with no entry it would lie nearer to every text than they do to each other
		set.Put(words.Column(0).Feature(""))
	}
	return set.Drain(dst)
}
