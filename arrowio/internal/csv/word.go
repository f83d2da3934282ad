package csv

import (
	"strconv"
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

// text gives equal-looking cells equal bytes: macOS stores accents apart from their letters, and
// web pages use no-break spaces.
func text(cell string) string {
	if isASCII(cell) {
		return cell
	}
	return strings.ReplaceAll(norm.NFC.String(cell), "\u00a0", " ")
}

// foldWord is what remains of a word without its letter case, width and final period.
func foldWord(cell string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(cell)), ".")
}

// quote shows a cell in a message.
func quote(cell string) string {
	const most = 60
	if len(cell) > most {
		cell = strings.ToValidUTF8(cell[:most], "") + "…"
	}
	return strconv.Quote(cell)
}
