package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/hinge/hinge/arrowio/internal/colname"
	"github.com/hinge/hinge/arrowio/internal/input"
)

// sampleRows is how many rows decide the separator and which row is the header.
const sampleRows = 200

// findSeparator returns the separator that cuts the most of the first rows into one number of cells,
// and those rows. The comma loses a tie, as it also turns up in numbers and titles.
func findSeparator(head []byte, known colname.Set) (separator rune, sample []record) {
	best := -1
	for _, candidate := range "\t;,|" {
		rows := sampleOf(head, candidate)
		widths, score := map[int]int{}, 0
		for _, row := range rows {
			if n := len(row.cells); n > 1 {
				widths[n]++
				score = max(score, widths[n])
			}
		}
		if score > best || best == 0 && candidate == ',' {
			separator, sample, best = candidate, rows, score
		}
	}
	if len(sample) > 0 && len(sample[0].cells) == 1 && !known.Has(sample[0].cells[0]) {
		if rows := sampleOf(head, ' '); isSpaced(rows, known) {
			return ' ', rows
		}
	}
	return separator, sample
}

// isSpaced reports whether rows that were cut at spaces are a table, as R's write.table
// writes one, and not a single column of text.
func isSpaced(rows []record, known colname.Set) bool {
	if len(rows) < 2 || rows[0].filled() < 2 {
		return false
	}
	width := rows[1].filled()
	even := 0
	for _, row := range rows[1:] {
		if row.filled() == width {
			even++
		}
	}
	extra := width - rows[0].filled() // a row name
	return (extra == 0 || extra == 1) && commonOneIn*(len(rows)-1-even) <= len(rows) &&
		(slices.ContainsFunc(rows[0].cells, known.Has) || slices.ContainsFunc(rows[1].cells[extra:], isNumber))
}

func sampleOf(head []byte, separator rune) []record {
	var rows []record
	r := newRecords(bytes.NewReader(head), separator)
	r.csv.LazyQuotes = true
	for len(rows) < sampleRows {
		row, err := r.next()
		if err != nil {
			break // the full reading reports it
		}
		rows = append(rows, record{row.line, slices.Clone(row.cells)})
	}
	return rows
}

// findHeader returns the position in sample of the row of names. Rows above it are a title.
func findHeader(sample []record, known colname.Set) (int, error) {
	if len(sample) == 0 {
		return 0, errors.New("the file is empty")
	}
	var counts []int
	for _, row := range sample[len(sample)/2:] {
		counts = append(counts, row.filled())
	}
	slices.Sort(counts)
	usual := counts[len(counts)/2]

	hasKnown := func(row record) bool { return slices.ContainsFunc(row.cells, known.Has) }
	isTitle := func(i int) bool {
		row, filled := sample[i], sample[i].filled()
		switch {
		case filled >= usual, filled == usual-1 && row.cells[0] == "": // a data frame's index has no name
			return false
		case len(row.cells) < len(sample[len(sample)/2].cells) && filled >= usual-1 && hasRowNames(row, sample[i+1:], known):
			return false
		case hasKnown(row):
			return 2*filled <= usual && slices.ContainsFunc(sample[i+1:], hasKnown)
		}
		return 2*filled <= usual || len(row.cells) < usual || slices.ContainsFunc(sample[i+1:], hasKnown)
	}
	at := 0
	for isTitle(at) { // ends, as some row is as full as usual
		at++
	}
	header := sample[at]
	if !hasKnown(header) {
		if cell, found := looksLikeData(header, sample[at+1:]); found {
			return 0, fmt.Errorf("no header row: line %d holds values such as %s, where the columns' names belong; add a first line that names them",
				header.line, input.Quote(cell))
		}
	}
	return at, checkUTF8(header)
}

// hasRowNames reports whether each row has one cell more than the header, and starts with a name of its own, as R writes them.
func hasRowNames(header record, below []record, known colname.Set) bool {
	width, named := len(header.cells), header.filled()
	if len(below) == 0 || named < 2 || slices.Contains(header.cells[:named], "") || slices.ContainsFunc(below[0].cells, known.Has) {
		return false
	}
	if first := below[0].cells[0]; isNumber(first) && !isDigits(first) { // a measurement, so the header just lacks a name
		return false
	}
	names, rows := map[string]bool{}, 0
	for _, row := range below {
		if isSeam(row, header) {
			break
		}
		if rows++; len(row.cells) == width+1 && row.cells[0] != "" {
			if names[row.cells[0]] {
				return false
			}
			names[row.cells[0]] = true
		}
	}
	// A row of words below unknown names may itself be the header, under a title.
	isData := slices.ContainsFunc(header.cells, known.Has) || slices.ContainsFunc(below[0].cells, isValue)
	return isData && len(below[0].cells) == width+1 && 2*len(names) > rows && !endsEmpty(below, named)
}

// endsEmpty reports whether nearly all rows just end in a separator.
func endsEmpty(rows []record, column int) bool {
	empty := countInColumn(rows, column, func(cell string) bool { return cell == "" })
	return commonOneIn*(len(rows)-empty) < len(rows)
}

// isUnits reports whether a row holds nothing but dashes, and words above columns of numbers.
func isUnits(row record, below []record) bool {
	for i, cell := range row.cells {
		isUnit := func() bool {
			return !isValue(cell) && !isMissing(cell) && !isPlaceholder(cell) && !hasUnit(cell) && shapeOf(cell) != sheetError &&
				2*countInColumn(below, i, isNumber) > len(below)
		}
		if cell != "" && cell != "-" && !isUnit() {
			return false
		}
	}
	return len(row.cells) > 1 && len(below) > 0
}

// columnNames tidies the header's names, and spells those that the config knows as it does.
func columnNames(header record, known colname.Set) ([]string, error) {
	names := make([]string, len(header.cells))
	for i, cell := range header.cells {
		names[i] = input.Normalize(cell)
	}
	names = known.Respell(names)
	seen := map[string]int{}
	for i, name := range names {
		if first, ok := seen[name]; ok && name != "" {
			return nil, fmt.Errorf("line %d: columns %d and %d are both named %s; rename one", header.line, first+1, i+1, input.Quote(name))
		}
		seen[name] = i
	}
	return names, nil
}
