package csv

import (
	"fmt"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/input"
)

// shape is the look of a cell that is no number, date or list. It tells categories,
// some of which are written as numbers, from numbers with bad cells among them.
type shape uint8

const (
	plainWord  shape = iota // unknown, about 3
	truthWord               // true, FALSE
	withUnit                // $5, 12 kg, (3.5)
	letterCode              // B/7 1001, A14
	span                    // 10-20, 3+
	bound                   // < 50 EUR
	sheetError              // #DIV/0!
	shapes
)

func shapeOf(cell string) shape {
	if _, ok := boolean(cell); ok {
		return truthWord
	}
	if cell[0] == '#' {
		return sheetError
	}
	var digits, upper, lower bool
	for i := range len(cell) {
		c := cell[i]
		digits, upper, lower = digits || isDigit(c), upper || 'A' <= c && c <= 'Z', lower || 'a' <= c && c <= 'z'
	}
	switch {
	case !digits:
		return plainWord
	case cell[0] == '<' || cell[0] == '>' || strings.HasPrefix(cell, "≤") || strings.HasPrefix(cell, "≥"):
		return bound
	case hasUnit(cell):
		return withUnit
	case upper && !lower:
		return letterCode
	case !lower && isDigit(cell[0]) && strings.ContainsAny(cell, "-–+"):
		return span
	}
	return plainWord
}

const (
	// Cells of one sort are common from one in so many. Slips are rarer.
	commonOneIn = 20
	// So many codes are no slips, however long the file.
	manyCodes = 20
	// It takes so many plain words, and so many different ones, to outweigh a majority of numbers.
	// A single word, such as "unknown", more likely stands for a missing number.
	manyWords, variedWords = 5, 3
)

func (t *tally) isCommon(count int) bool { return count > 0 && commonOneIn*count >= t.values() }

// isNumeric reports whether the column is meant as numbers, whatever strays it holds.
func (t *tally) isNumeric() bool { return t.mostlyNumbers() && !t.hasCategories() }

func (t *tally) mostlyNumbers() bool {
	n := t.numbers.count + t.shapes[withUnit].count
	return n > 0 && 2*n >= t.values()
}

// hasCategories reports whether the cells that are no numbers are too many, and of the wrong shape, for slips.
func (t *tally) hasCategories() bool {
	count := func(s shape) int { return t.shapes[s].count }
	switch {
	case count(letterCode) >= manyCodes && count(letterCode) > count(withUnit):
		return true
	case t.fractions > 0 || count(sheetError) > 0:
		return false
	case t.isCommon(count(bound) + count(span)):
		return true
	case !t.longNumbers && t.numbers.count > t.notNumbers.count && t.notNumbers.count >= manyWords: // 2, 3, 4, 5more
		return t.isCommon(t.notNumbers.count)
	case count(withUnit) >= count(letterCode)+count(plainWord):
		return false
	}
	return t.isCommon(count(letterCode)) || t.isCommon(count(plainWord)) && count(plainWord) >= manyWords && len(t.words) >= variedWords
}

// doubtText says why a column that is read as text may have been meant otherwise, or returns "".
func (c *column) doubtText(t *tally) string {
	const advice = "so it is read as text; add it to columns.text if that is right"
	name, quote := input.Quote(c.name), input.Quote
	switch numbers, words, bounds := t.numbers, t.notNumbers, t.shapes[bound]; {
	case t.mostlyNumbers() && numbers.count > 0:
		return fmt.Sprintf("column %s has numbers (line %d: %s) and other values (line %d: %s), %s, or else correct those cells",
			name, numbers.line, quote(numbers.cell), words.line, quote(words.cell), advice)
	case t.fractions > 0 || t.isCommon(numbers.count):
		return fmt.Sprintf("column %s has numbers (line %d: %s) but more words (line %d: %s), so it is read as text; "+
			"empty the cells that mean \"no value\", or add it to columns.text",
			name, numbers.line, quote(numbers.cell), words.line, quote(words.cell))
	case !c.role.label && (t.mostlyNumbers() || t.isCommon(bounds.count)):
		if bounds.count == 0 {
			bounds = words
		}
		return fmt.Sprintf("column %s has values such as %s (line %d), which are not plain numbers, %s", name, quote(bounds.cell), bounds.line, advice)
	case t.variant.count > 0 && len(t.words) < wordsKept:
		return fmt.Sprintf("line %d: column %s has %s, and earlier %s; they count as different values",
			t.variant.line, name, quote(t.variant.cell), quote(t.spellings[foldWord(t.variant.cell)]))
	}
	return ""
}
