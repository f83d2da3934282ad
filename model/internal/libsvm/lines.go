package libsvm

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// textLine is a line that is not blank, split at its spaces.
type textLine struct {
	number int
	fields []string
}

func splitLines(text []byte) (lines []textLine) {
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		number++
		if fields := strings.Fields(line); len(fields) > 0 {
			lines = append(lines, textLine{number, fields})
		}
	}
	return lines
}

func (l textLine) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", l.number, fmt.Errorf(format, args...))
}

func parseFloat(field string) (float64, error) {
	v, err := strconv.ParseFloat(field, 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, fmt.Errorf("%.40q is not a finite number", field)
	}
	return v, nil
}

func parseInt(field string) (int, error) {
	v, err := strconv.ParseInt(field, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a whole number of 32 bits", field)
	}
	return int(v), nil
}

func parseWord(field string) (string, error) { return field, nil }

// parseValues parses all of a line's fields, of which there must be n.
func parseValues[T any](l textLine, what string, n int, parse func(string) (T, error)) ([]T, error) {
	if len(l.fields) != n {
		return nil, l.errorf("%s has %d values, but needs %d", what, len(l.fields), n)
	}
	values := make([]T, n)
	for i, field := range l.fields {
		var err error
		values[i], err = parse(field)
		if err != nil {
			return nil, l.errorf("%s: %w", what, err)
		}
	}
	return values, nil
}
