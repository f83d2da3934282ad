package csv

import "strings"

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
	numbers, bools, dates, placeholders, missing occurrences
	withUnits                                    occurrences // numbers with a unit or the like
	notNumbers, notDates                         occurrences // neither counts missing cells

	pointOnly, commaOnly, eitherMark occurrences // 1.5; 1,5; 1.500 or 1,500
	dayOnly, monthOnly, eitherOrder  occurrences // 31/01; 01/31; 01/02

	fractions int // numbers that are not whole
	integers  int // numbers written as an int64 prints
	pointZero int // integers followed by .0, as pandas writes ids beside a missing one
	codes     int // see isCode

	words     map[string]bool   // which need no second look
	spellings map[string]string // each folded word's first spelling
	variant   occurrences       // the first word that was seen before in another spelling
}

func (t *tally) add(line int, cell string) {
	switch {
	case cell == "":
		return
	case isInteger(cell):
		t.integers++
		t.numbers.add(line, cell)
		t.notDates.add(line, cell)
		return
	case t.words[cell]:
		t.notNumbers.count++
		t.notDates.count++
		return
	case isMissing(cell):
		t.missing.add(line, cell)
		return
	}
	if possible, v := readings(cell); possible != 0 {
		t.addNumber(line, cell, possible, v)
		t.notDates.add(line, cell)
		return
	}
	if isPlaceholder(cell) {
		t.placeholders.add(line, cell)
		return
	}
	t.notNumbers.add(line, cell)
	if possible, differ := dateReadings(cell); possible != 0 {
		t.addDate(line, cell, possible, differ)
		return
	}
	t.notDates.add(line, cell)
	if _, ok := boolean(cell); ok {
		t.bools.add(line, cell)
	} else if strings.ContainsAny(cell, "0123456789") && hasUnit(cell) {
		t.withUnits.add(line, cell)
	} else {
		t.addWord(line, cell)
	}
}

func (t *tally) addNumber(line int, cell string, possible marks, v float64) {
	t.numbers.add(line, cell)
	switch {
	case possible == point:
		t.pointOnly.add(line, cell)
	case possible == comma:
		t.commaOnly.add(line, cell)
	case strings.ContainsAny(cell, ".,"):
		t.eitherMark.add(line, cell)
	}
	if !isWhole(v) {
		t.fractions++
	}
	if isCode(cell) {
		t.codes++
	} else if integer, ok := strings.CutSuffix(cell, ".0"); ok && isWhole(v) && isInteger(integer) {
		t.pointZero++
	}
}

func (t *tally) addDate(line int, cell string, possible orders, differ bool) {
	t.dates.add(line, cell)
	switch {
	case possible == dayFirst:
		t.dayOnly.add(line, cell)
	case possible == monthFirst:
		t.monthOnly.add(line, cell)
	case differ:
		t.eitherOrder.add(line, cell)
	}
}

func (t *tally) addWord(line int, cell string) {
	if len(t.words) >= wordsKept || len(cell) > 64 {
		return
	}
	if t.spellings == nil {
		t.words, t.spellings = map[string]bool{}, map[string]string{}
	}
	t.words[strings.Clone(cell)] = true
	cell = text(cell)
	key := foldWord(cell)
	if first, ok := t.spellings[key]; !ok {
		t.spellings[strings.Clone(key)] = strings.Clone(cell)
	} else if first != cell {
		t.variant.add(line, cell)
	}
}

// values counts the cells that are not missing.
func (t *tally) values() int { return t.numbers.count + t.notNumbers.count }

// isNumeric reports whether the column is meant as numbers, whatever strays it holds.
func (t *tally) isNumeric() bool {
	n := t.numbers.count + t.withUnits.count
	return n > 0 && 2*n >= t.values()
}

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
