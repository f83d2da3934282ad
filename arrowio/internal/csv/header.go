package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/hinge/hinge/arrowio/internal/colname"
)

// sampleRows is how many rows decide the separator and which row is the header.
const sampleRows = 200

// findSeparator returns the separator that cuts the most of the first rows into one number of cells,
// and those rows. The comma loses a tie, as it also turns up in numbers and titles.
func findSeparator(head []byte) (separator rune, sample []record) {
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
	return separator, sample
}

func sampleOf(head []byte, separator rune) []record {
	var rows []record
	r := newRecords(bytes.NewReader(head), separator)
	r.csv.LazyQuotes, r.csv.ReuseRecord = true, false
	for len(rows) < sampleRows {
		row, err := r.next()
		if err != nil {
			break // the full reading reports it
		}
		rows = append(rows, row)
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
	if !hasKnown(header) && looksLikeData(header) {
		return 0, fmt.Errorf("line %d holds values such as %s, where the columns' names belong; add a header row",
			header.line, quote(header.cells[slices.IndexFunc(header.cells, isNumber)]))
	}
	return at, checkUTF8(header)
}

// looksLikeData reports whether half of a row is numbers, other than the names 0, 1, 2 that pandas makes up.
func looksLikeData(row record) bool {
	numbers, counting := 0, true
	for _, cell := range row.cells {
		if isNumber(cell) {
			counting = counting && cell == strconv.Itoa(numbers)
			numbers++
		}
	}
	return 2*numbers >= row.filled() && !counting
}

func isNumber(cell string) bool {
	possible, _ := readings(cell)
	return possible != 0
}

// columnNames tidies the header's names, and spells those that the config knows as it does.
func columnNames(header record, known colname.Set) ([]string, error) {
	names := make([]string, len(header.cells))
	for i, cell := range header.cells {
		names[i] = text(cell)
	}
	names = known.Respell(names)
	seen := map[string]int{}
	for i, name := range names {
		if first, ok := seen[name]; ok && name != "" {
			return nil, fmt.Errorf("line %d: columns %d and %d are both named %s; rename one", header.line, first+1, i+1, quote(name))
		}
		seen[name] = i
	}
	return names, nil
}
