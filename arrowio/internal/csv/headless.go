package csv

import (
	"slices"
	"strconv"
)

// looksLikeData returns a cell which shows that a row is like the rows below it, and so no header.
func looksLikeData(row record, below []record) (evidence string, found bool) {
	var values, repeated []string
	words, named := 0, false
	for i, cell := range row.cells {
		switch {
		case isMissing(cell) || isPlaceholder(cell):
		case isValue(cell):
			values = append(values, cell)
		case 2*countInColumn(below, i, isValue) > countInColumn(below, i, func(c string) bool { return !isMissing(c) && !isPlaceholder(c) }):
			named = true // a word above numbers
		default:
			words++
			if slices.ContainsFunc(below, func(r record) bool { return i < len(r.cells) && r.cells[i] == cell && !isSeam(r, row) }) {
				repeated = append(repeated, cell)
			}
		}
	}
	switch {
	case len(values) > 0 && !areNames(values, row, below) && (!named || 2*len(values) >= row.filled()):
		return values[0], true
	case len(repeated) > 0 && !named && 2*len(repeated) >= words:
		return repeated[0], true
	}
	return "", false
}

// areNames reports whether a row's numbers are the names 0, 1, 2 that pandas makes up, or years above other numbers.
func areNames(values []string, row record, below []record) bool {
	counting := true
	for i, cell := range values {
		counting = counting && cell == strconv.Itoa(i)
	}
	for i, cell := range row.cells {
		if isValue(cell) && (!isYear(cell) || len(below) == 0 || countInColumn(below, i, isYear) > 0) {
			return counting
		}
	}
	return true
}

func isYear(cell string) bool {
	return len(cell) == 4 && isDigits(cell) && "1900" <= cell && cell <= "2100"
}

func isValue(cell string) bool {
	_, list := listItems(cell)
	if list {
		_, list = appendList(nil, cell)
	}
	return list || isNumber(cell) || isDate(cell)
}

func isNumber(cell string) bool {
	possible, _ := readings(cell)
	return possible != 0
}

func countInColumn(rows []record, column int, match func(cell string) bool) int {
	n := 0
	for _, row := range rows {
		if column < len(row.cells) && match(row.cells[column]) {
			n++
		}
	}
	return n
}
