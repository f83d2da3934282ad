package csv

import (
	"math/bits"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/input"
)

// wordsKept bounds the words of a column that are remembered. One with more is free text, not categories.
const wordsKept = 512

// occurrences counts the cells of one sort, and remembers the first for a message.
type occurrences struct {
	count int
	line  int
	cell  string
}

func (s *occurrences) add(line int, cell string) {
	s.count++
	if s.count == 1 {
		s.line, s.cell = line, strings.Clone(cell)
	}
}

// tally is what a survey saw in one column.
type tally struct {
	numbers, dates, placeholders, missing occurrences
	lists                                 listTally
	shapes                                [shapes]occurrences // of all other cells
	notNumbers, notDates                  occurrences         // neither counts missing cells
	notLists                              occurrences         // nor numbers

	pointOnly, commaOnly, eitherMark occurrences // 1.5; 1,5; 1.500 or 1,500
	dayOnly, monthOnly, eitherOrder  occurrences // 31/01; 01/31; 01/02

	shortYears shortYears

	// decimalMark is set once a fraction has proved it. Ordinary numbers then tell
	// nothing new, so they are counted in numbers and notDates alone.
	decimalMark marks
	longNumbers bool // some number is more than one digit

	fractions int         // numbers that are not whole
	integers  int         // numbers written as an int64 prints
	pointZero int         // integers followed by .0, as pandas writes ids beside a missing one
	codes     occurrences // see isCode

	words     map[string]shape  // which need no second look
	spellings map[string]string // each folded word's first spelling
	variant   occurrences       // the first word that was seen before in another spelling
}

func (t *tally) add(line int, cell string) {
	switch {
	case cell == "":
		return
	case t.decimalMark != 0 && isDecimal(cell, t.decimalMark) && !isCode(cell):
		t.numbers.count++
		t.notDates.count++
		return
	case isInteger(cell):
		t.integers++
		t.longNumbers = t.longNumbers || len(cell) > 1
		t.numbers.add(line, cell)
		t.notDates.add(line, cell)
		return
	}
	if shape, ok := t.words[cell]; ok {
		t.addText(line, cell, shape)
		return
	}
	if isMissing(cell) {
		t.missing.add(line, cell)
	} else if d, ok := parseDate(cell); ok && t.addDate(line, cell, d) {
		t.notNumbers.add(line, cell)
		t.notLists.add(line, cell)
	} else if possible, v := readings(cell); possible != 0 {
		t.addNumber(line, cell, possible, v)
		t.notDates.add(line, cell)
	} else if isPlaceholder(cell) {
		t.placeholders.add(line, cell)
	} else if shape := shapeOf(cell); shape != withUnit && t.lists.add(line, cell) { // accountants write (3) for -3
		t.notNumbers.add(line, cell)
		t.notDates.add(line, cell)
	} else {
		t.addText(line, cell, shape)
		t.remember(line, cell, shape)
	}
}

func (t *tally) addText(line int, cell string, shape shape) {
	t.shapes[shape].add(line, cell)
	t.notNumbers.add(line, cell)
	t.notDates.add(line, cell)
	t.notLists.add(line, cell)
}

func (t *tally) addNumber(line int, cell string, possible marks, v float64) {
	t.numbers.add(line, cell)
	switch {
	case possible == point:
		t.pointOnly.add(line, cell)
	case possible == comma:
		t.commaOnly.add(line, cell)
	case hasMark(cell):
		t.eitherMark.add(line, cell)
	}
	if !isWhole(v) {
		t.fractions++
		if possible != point|comma {
			t.decimalMark = possible
		}
	}
	t.longNumbers = true
	if isCode(cell) {
		t.codes.add(line, cell)
	} else if integer, ok := strings.CutSuffix(cell, ".0"); ok && isWhole(v) && isInteger(integer) {
		t.pointZero++
	}
}

// addDate reports whether the date exists.
func (t *tally) addDate(line int, cell string, d date) bool {
	possible, differ := d.readings()
	if possible == 0 {
		return false
	}
	t.dates.add(line, cell)
	t.shortYears.add(d)
	switch {
	case possible == dayFirst:
		t.dayOnly.add(line, cell)
	case possible == monthFirst:
		t.monthOnly.add(line, cell)
	case differ:
		t.eitherOrder.add(line, cell)
	}
	return true
}

// shortYears watches for dates such as 24/05/13 whose first number is the year.
type shortYears struct {
	firsts, lasts uint32 // a bit for each value of those numbers
	yearLast      bool   // some cell proves it
}

func (s *shortYears) add(d date) {
	const longestMonth = 31
	last := d.year % 100
	s.yearLast = s.yearLast || !d.shortYear || !d.swappable || d.month > 12 || last < 1 || last > longestMonth
	if !s.yearLast {
		s.firsts, s.lasts = s.firsts|1<<d.day, s.lasts|1<<last
	}
}

// mayComeFirst reports whether the last number varies more than the first, as days do beside years.
func (s *shortYears) mayComeFirst() bool {
	return !s.yearLast && bits.OnesCount32(s.lasts) > bits.OnesCount32(s.firsts)
}

// remember keeps a word for its next occurrence, and to compare spellings.
func (t *tally) remember(line int, cell string, look shape) {
	if len(t.words) >= wordsKept || len(cell) > 64 {
		return
	}
	if t.spellings == nil {
		t.words, t.spellings = map[string]shape{}, map[string]string{}
	}
	t.words[strings.Clone(cell)] = look
	if look == truthWord {
		return
	}
	cell = input.Normalize(cell)
	key := foldWord(cell)
	if first, ok := t.spellings[key]; !ok {
		t.spellings[strings.Clone(key)] = strings.Clone(cell)
	} else if first != cell {
		t.variant.add(line, cell)
	}
}

// values counts the cells that are not missing.
func (t *tally) values() int { return t.numbers.count + t.notNumbers.count }

// marks returns the decimal marks that some cell proves.
func (t *tally) marks() (proved marks) {
	if t.pointOnly.count > 0 {
		proved |= point
	}
	if t.commaOnly.count > 0 {
		proved |= comma
	}
	return proved
}
