// Package present writes figures, tables and summaries for people to read.
package present

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Unknown stands for a figure that is NaN, or a count that is negative.
const Unknown = "-"

// Count writes 12,345.
func Count[T int | int64 | uint64](n T) string {
	if n < 0 {
		return Unknown
	}
	return humanize.Comma(int64(n))
}

// Of writes a count with its noun: "1 row", "2 rows", "3 classes".
func Of[T int | int64 | uint64](n T, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Percent writes a fraction as 86.7%.
func Percent(fraction float64) string {
	if math.IsNaN(fraction) {
		return Unknown
	}
	return fmt.Sprintf("%.1f%%", 100*fraction)
}

// Number writes a value to so many significant digits.
func Number(value float64, digits int) string {
	if math.IsNaN(value) {
		return Unknown
	}
	return strconv.FormatFloat(value, 'g', digits, 64)
}

// Seconds writes a time in the unit that suits it.
func Seconds(seconds float64) string {
	switch {
	case math.IsNaN(seconds):
		return Unknown
	case seconds < 0.9995:
		return Number(math.Round(seconds*1e6)/1e3, 3) + " ms"
	case seconds < 60:
		return Number(seconds, 3) + " s"
	}
	return (time.Duration(math.Round(seconds)) * time.Second).String()
}

// Text escapes control characters, so that users' text cannot steer a terminal or break a table.
func Text(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	quoted := strconv.QuoteToGraphic(text)
	return quoted[1 : len(quoted)-1]
}

// List joins the first few of the items, and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(items[:most], ", "), Count(len(items)-most))
}
