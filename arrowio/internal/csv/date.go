package csv

import (
	"strings"
	"time"
)

// orders is a set of the ways to read a date such as 01/02/2024.
type orders uint8

const (
	dayFirst orders = 1 << iota
	monthFirst
)

// firstShortYear is where POSIX starts the century of two-digit years: 69 is 1969, and 68 is 2068.
const firstShortYear = 1969

// date is a cell's date and time of day, before the order of day and month is known.
// It is parsed by hand, as trying layouts with time.Parse takes ten times as long.
type date struct {
	year, month, day int  // as if the day came first
	swappable        bool // the day and month may be the other way round
	shortYear        bool
	clock            time.Duration // since midnight UTC
}

// timestamp reads a date, perhaps with a time of day, as nanoseconds since 1970. With no zone it is UTC.
func timestamp(cell string, order orders) (int64, bool) {
	d, ok := parseDate(cell)
	if !ok {
		return 0, false
	}
	return d.in(order)
}

// in returns the nanoseconds since 1970, if the date exists in that order.
func (d date) in(order orders) (int64, bool) {
	if d.swappable && order == monthFirst {
		d.day, d.month = d.month, d.day
	}
	if d.month < 1 || d.month > 12 || d.day < 1 {
		return 0, false
	}
	t := time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC)
	const daysInEveryMonth = 28
	if d.day > daysInEveryMonth && t.Day() != d.day {
		return 0, false
	}
	t = t.Add(d.clock)
	return t.UnixNano(), time.Unix(0, t.UnixNano()).Equal(t)
}

// readings returns the orders in which the date exists, and whether they give different ones.
func (d date) readings() (possible orders, differ bool) {
	a, ok := d.in(dayFirst)
	if ok {
		possible = dayFirst
	}
	b := a
	if d.swappable {
		b, ok = d.in(monthFirst)
	}
	if ok {
		possible |= monthFirst
	}
	return possible, possible == dayFirst|monthFirst && a != b
}

func isDate(cell string) bool {
	d, ok := parseDate(cell)
	possible, _ := d.readings()
	return ok && possible != 0
}

func parseDate(cell string) (d date, ok bool) {
	if len(cell) < len("1/1/24") {
		return d, false
	}
	s := cursor{rest: cell}
	if d, ok = s.date(); !ok || s.rest == "" {
		return d, ok
	}
	if !s.skip(" ") && !s.skip("T") && !s.skip(", ") {
		return d, false
	}
	d.clock = s.clock()
	s.skip(" UTC")
	return d, !s.failed && s.rest == ""
}

// cursor reads a cell from left to right. Once it has failed, what it returns means nothing.
type cursor struct {
	rest   string
	failed bool
}

func (s *cursor) require(ok bool) { s.failed = s.failed || !ok }

func (s *cursor) skip(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

// digits reads a number of so many digits.
func (s *cursor) digits(least, most int) (value, count int) {
	for ; count < min(most, len(s.rest)) && isDigit(s.rest[count]); count++ {
		value = 10*value + int(s.rest[count]-'0')
	}
	s.require(count >= least)
	s.rest = s.rest[count:]
	return value, count
}

// monthName reads Jan or January as 1. It returns 0 if there is neither.
func (s *cursor) monthName() int {
	const short = 3
	letters := 0
	for letters < len(s.rest) && isLetter(s.rest[letters]) {
		letters++
	}
	for month := time.January; letters >= short && month <= time.December; month++ {
		name := month.String()
		if (letters == short || letters == len(name)) && strings.EqualFold(s.rest[:letters], name[:letters]) {
			s.rest = s.rest[letters:]
			return int(month)
		}
	}
	return 0
}

func (s *cursor) date() (d date, ok bool) {
	if d.month = s.monthName(); d.month > 0 { // Jan 31, 2024
		s.require(s.skip(" "))
		d.day, _ = s.digits(1, 2)
		s.require(s.skip(", "))
		d.year, _ = s.digits(4, 4)
		return d, !s.failed
	}
	first, firstDigits := s.digits(1, 4)
	if s.failed || s.rest == "" || strings.IndexByte("-/. ", s.rest[0]) < 0 {
		return d, false
	}
	between := s.rest[:1]
	s.skip(between)
	if d.month = s.monthName(); d.month > 0 { // 31 Jan 2024
		s.require(firstDigits <= 2 && s.skip(between))
		d.day = first
		s.year(&d)
		return d, !s.failed
	}
	var monthDigits int
	d.month, monthDigits = s.digits(1, 2)
	s.require(between != " " && s.skip(between))
	if firstDigits > 2 { // 2024-01-31
		s.require(firstDigits == 4 && between != ".")
		d.year = first
		d.day, _ = s.digits(1, 2)
		return d, !s.failed
	}
	d.day, d.swappable = first, between != "."
	s.year(&d)
	s.require(d.swappable || !d.shortYear || firstDigits+monthDigits == 4) // 1.2.10 is a version
	return d, !s.failed
}

func (s *cursor) year(d *date) {
	year, count := s.digits(2, 4)
	s.require(count != 3)
	if d.year, d.shortYear = year, count == 2; d.shortYear {
		d.year = firstShortYear + (year+100-firstShortYear%100)%100
	}
}

// clock reads 14:30, 14:30:00.25+02:00 or 2:30 PM.
func (s *cursor) clock() time.Duration {
	hour, _ := s.digits(1, 2)
	s.require(s.skip(":"))
	minute, _ := s.digits(2, 2)
	clock := time.Duration(minute) * time.Minute
	if s.skip(":") {
		clock += s.seconds()
	}
	s.require(hour < 24 && minute < 60)
	switch {
	case s.rest == "":
	case strings.EqualFold(s.rest, " AM"), strings.EqualFold(s.rest, " PM"):
		s.require(hour <= 12)
		if hour %= 12; strings.EqualFold(s.rest, " PM") {
			hour += 12
		}
		s.rest = ""
	case !s.skip("Z") && !s.skip(" Z"):
		clock -= s.offset()
	}
	return clock + time.Duration(hour)*time.Hour
}

func (s *cursor) seconds() time.Duration {
	seconds, _ := s.digits(2, 2)
	s.require(seconds < 60)
	if !s.skip(".") && !s.skip(",") {
		return time.Duration(seconds) * time.Second
	}
	const nanoDigits = 9
	nanos, count := s.digits(1, nanoDigits)
	for ; count < nanoDigits; count++ {
		nanos *= 10
	}
	s.digits(0, len(s.rest)) // finer than a nanosecond
	return time.Duration(seconds)*time.Second + time.Duration(nanos)
}

// offset reads +02, +0200 or +02:00, if there is one.
func (s *cursor) offset() time.Duration {
	sign := time.Duration(1)
	if s.skip("-") || s.skip(" -") {
		sign = -1
	} else if !s.skip("+") && !s.skip(" +") {
		return 0
	}
	hours, _ := s.digits(2, 2)
	minutes := 0
	if s.skip(":") || s.rest != "" && isDigit(s.rest[0]) {
		minutes, _ = s.digits(2, 2)
	}
	s.require(hours <= 24 && minutes < 60)
	return sign * (time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute)
}
