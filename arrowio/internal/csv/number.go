package csv

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/hinge/hinge/arrowio/internal/input"
)

// marks is a set of decimal marks.
type marks uint8

const (
	point marks = 1 << iota // 1,234.5
	comma                   // 1.234,5
)

// groupers are the signs that may stand between thousands, besides the mark that is not the decimal one.
const groupers = " '’\u00a0\u202f\u2009"

// number reads a cell under one decimal mark.
func number(cell string, mark marks) (float64, bool) {
	if v, ok := shortDecimal(cell, mark); ok {
		return v, true
	}
	decimal, other := ".", ","
	if mark == comma {
		decimal, other = other, decimal
	}
	if !input.IsASCII(cell) {
		cell = strings.ReplaceAll(width.Fold.String(cell), "−", "-")
	}
	if !isPlain(cell, decimal[0]) {
		if strings.EqualFold(unsigned(cell), "inf") || strings.EqualFold(unsigned(cell), "infinity") {
			v, err := strconv.ParseFloat(cell, 64)
			return v, err == nil
		}
		cell = ungroup(cell, decimal, other)
		if !isPlain(cell, decimal[0]) {
			return 0, false
		}
	}
	if mark == comma {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v, err == nil || errors.Is(err, strconv.ErrRange)
}

// sign is the character of a single mark.
func (m marks) sign() byte {
	if m == comma {
		return ','
	}
	return '.'
}

// exactDigits is how many decimal digits a float64 always holds exactly.
const exactDigits = 15

var powersOfTen = [exactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// shortDecimal is a fast path for the commonest cells, such as -12.5. The digits and the
// power of ten are both exact, so their quotient is rounded as ParseFloat would round it.
func shortDecimal(cell string, mark marks) (float64, bool) {
	digits := strings.TrimPrefix(cell, "-")
	if digits == "" || len(digits) > exactDigits {
		return 0, false
	}
	var n int64
	decimals := 0
	for i := range len(digits) {
		switch c := digits[i]; {
		case isDigit(c):
			n = 10*n + int64(c-'0')
		case c != mark.sign() || decimals > 0 || i == len(digits)-1:
			return 0, false
		default:
			decimals = len(digits) - 1 - i
		}
	}
	v := float64(n) / powersOfTen[decimals]
	if len(digits) < len(cell) {
		v = -v
	}
	return v, true
}

// isDecimal reports whether a cell is like -12.5 or 1.25e+01, without working out its value.
func isDecimal(cell string, mark marks) bool {
	rest, ok := cutDigits(unsigned(cell))
	if ok && rest != "" && rest[0] == mark.sign() {
		rest, ok = cutDigits(rest[1:])
	}
	if ok && rest != "" && (rest[0] == 'e' || rest[0] == 'E') {
		rest, ok = cutDigits(unsigned(rest[1:]))
	}
	return ok && rest == ""
}

func cutDigits(s string) (rest string, found bool) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[i:], i > 0
}

// readings returns the decimal marks under which a cell is a number, and its value under the first of them.
func readings(cell string) (marks, float64) {
	v, ok := number(cell, point)
	switch {
	case !hasMark(cell):
		if ok {
			return point | comma, v
		}
		return 0, 0
	case ok:
		if _, also := number(cell, comma); also {
			return point | comma, v
		}
		return point, v
	}
	if v, ok := number(cell, comma); ok {
		return comma, v
	}
	return 0, 0
}

func hasMark(cell string) bool {
	return strings.IndexByte(cell, '.') >= 0 || strings.IndexByte(cell, ',') >= 0
}

// whole reads a cell such as 12, +12 or 12.0 without passing a large one through a float.
func whole(cell string, mark marks) (int64, bool) {
	if v, ok := shortDecimal(cell, mark); ok {
		return int64(v), isWhole(v)
	}
	if n, err := strconv.ParseInt(cell, 10, 64); err == nil {
		return n, true
	}
	v, ok := number(cell, mark)
	return int64(v), ok && isWhole(v)
}

// isWhole reports whether v is an integer that no other integer rounds to.
func isWhole(v float64) bool { return v == math.Trunc(v) && math.Abs(v) < 1<<53 }

// isInteger reports whether a cell is an int64 written the one way that it prints.
func isInteger(cell string) bool {
	digits := strings.TrimPrefix(cell, "-")
	if !isDigits(digits) || digits[0] == '0' && cell != "0" {
		return false
	}
	if len(digits) < 19 {
		return true
	}
	_, err := strconv.ParseInt(cell, 10, 64)
	return err == nil
}

// isCode reports whether reading a cell as a number would lose some of it: 007, +4930123, or 25 digits.
func isCode(cell string) bool { return isDigits(strings.TrimPrefix(cell, "+")) && !isInteger(cell) }

// isPlain is a quick test for digits, signs, an exponent and the decimal mark.
// It also keeps Go's own spellings, such as 0x1p3, from ParseFloat.
func isPlain(cell string, decimal byte) bool {
	digits := false
	for i := range len(cell) {
		switch c := cell[i]; {
		case '0' <= c && c <= '9':
			digits = true
		case c != decimal && c != '-' && c != '+' && c != 'e' && c != 'E':
			return false
		}
	}
	return digits
}

// ungroup removes the signs between thousands. It returns "" unless they stand every three digits.
func ungroup(cell, decimal, other string) string {
	integer, _, _ := strings.Cut(unsigned(cell), decimal)
	rest, _ := cutDigits(integer)
	first := len(integer) - len(rest)
	if first < 1 || first > 3 || len(integer) < first+4 || integer[0] == '0' {
		return ""
	}
	_, size := utf8.DecodeRuneInString(integer[first:])
	grouper := integer[first : first+size]
	if grouper != other && !strings.Contains(groupers, grouper) {
		return ""
	}
	groups := 0
	for group := range strings.SplitSeq(integer[first+size:], grouper) {
		if len(group) != 3 || !isDigits(group) {
			return ""
		}
		groups++
	}
	return strings.Replace(cell, grouper, "", groups)
}

// dressing matches a number with a currency, a unit, accountants' brackets or a trailing minus.
var dressing = regexp.MustCompile(`^(?:[-+(~\p{Sc}\p{Zs}]*|(?:USD|EUR|GBP|CHF|R\$)\p{Zs}?-?)` +
	`(\d(?:[\d.,'\p{Zs}]*\d)?)` +
	`(\p{Zs}?[-)%‰\p{Sc}]{1,2}|\p{Zs}[\pL°/²³]{1,6}|[\p{Ll}°][\pL/²³]{0,4})?$`)

// hasUnit reports whether a cell that is no number is plainly meant as one.
func hasUnit(cell string) bool {
	if !mayHaveUnit(cell) {
		return false
	}
	parts := dressing.FindStringSubmatch(cell)
	if parts == nil {
		return false
	}
	switch parts[2] {
	case "st", "nd", "rd", "th":
		return false
	}
	possible, _ := readings(parts[1])
	return possible != 0
}

// mayHaveUnit spares most ids and sentences the pattern: it allows no word before the digits but a currency, and none among them.
func mayHaveUnit(cell string) bool {
	first, last := strings.IndexAny(cell, "0123456789"), strings.LastIndexAny(cell, "0123456789")
	if first < 0 || isLetter(cell[0]) && strings.IndexByte("UEGCR", cell[0]) < 0 {
		return false
	}
	for i := first; i < last; i++ {
		if isLetter(cell[i]) || cell[i] == '-' {
			return false
		}
	}
	return true
}

func unsigned(cell string) string {
	if cell != "" && (cell[0] == '-' || cell[0] == '+') {
		return cell[1:]
	}
	return cell
}

func isDigits(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return s != ""
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
