package csv

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// isMissing reports whether a cell says "no value" in any column.
func isMissing(cell string) bool {
	switch cell {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "NaT", `\N`:
		return true
	}
	return false
}

// isPlaceholder reports whether a cell says "no value" among numbers. Among words it is one of them.
func isPlaceholder(cell string) bool {
	if len(cell) > len("missing") {
		return false
	}
	switch strings.ToLower(cell) {
	case "-", "--", "–", "—", "?", ".", "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing":
		return true
	}
	return false
}

// boolean reads true or false, in any letter case, as 1 or 0.
func boolean(cell string) (int64, bool) {
	if strings.EqualFold(cell, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(cell, "false")
}

// foldWord is what remains of a word without its letter case, width and final period.
func foldWord(cell string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(cell)), ".")
}
