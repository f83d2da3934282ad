package csv

import (
	"regexp"
	"strings"
	"time"
)

// orders is a set of the ways to read a date such as 01/02/2024.
type orders uint8

const (
	dayFirst orders = 1 << iota
	monthFirst
)

var (
	dateAndClock = regexp.MustCompile(`^(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[- ][A-Za-z]{3}[- ]\d{4}|[A-Za-z]{3} \d\d?, \d{4})` +
		`(?:(?:T|,? )(\d\d?:\d\d.{0,26}))?$`)

	// Layouts that can be read only one way come first.
	dateLayouts = map[orders][]string{
		dayFirst:   {"2006-1-2", "2006/1/2", "2.1.2006", "2 Jan 2006", "2-Jan-2006", "Jan 2, 2006", "2/1/2006", "2-1-2006"},
		monthFirst: {"2006-1-2", "2006/1/2", "2.1.2006", "2 Jan 2006", "2-Jan-2006", "Jan 2, 2006", "1/2/2006", "1-2-2006"},
	}
	clockLayouts = []string{
		"15:04:05", "15:04:05Z07:00", "15:04", "15:04Z07:00", "15:04:05Z0700", "15:04:05Z07",
		"15:04:05 Z0700", "15:04:05 Z07:00", "3:04:05 PM", "3:04 PM",
	}
)

// timestamp reads a date, perhaps with a time of day, as nanoseconds since 1970. With no zone it is UTC.
func timestamp(cell string, order orders) (int64, bool) {
	if len(cell) < len("1/1/2000") {
		return 0, false
	}
	parts := dateAndClock.FindStringSubmatch(cell)
	if parts == nil {
		return 0, false
	}
	t, ok := parseTime(dateLayouts[order], parts[1])
	if !ok {
		return 0, false
	}
	if parts[2] != "" {
		clock, ok := parseTime(clockLayouts, strings.TrimSuffix(parts[2], " UTC"))
		if !ok {
			return 0, false
		}
		t = t.Add(clock.Sub(time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)))
	}
	return t.UnixNano(), time.Unix(0, t.UnixNano()).Equal(t)
}

func parseTime(layouts []string, value string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, value); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// dateReadings returns the orders in which a cell is a date, and whether they give different ones.
func dateReadings(cell string) (possible orders, differ bool) {
	a, ok := timestamp(cell, dayFirst)
	if ok {
		possible = dayFirst
		if isDigits(cell[:4]) {
			return dayFirst | monthFirst, false
		}
	}
	b, ok := timestamp(cell, monthFirst)
	if ok {
		possible |= monthFirst
	}
	return possible, possible == dayFirst|monthFirst && a != b
}
