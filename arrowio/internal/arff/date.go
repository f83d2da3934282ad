package arff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/input"
)

const defaultDateFormat = "yyyy-MM-dd'T'HH:mm:ss"

// dateFields gives the time package's name for the fields of Java's SimpleDateFormat. It
// lacks z, since an abbreviation such as CST names several zones.
var dateFields = map[string]string{
	"yyyy": "2006", "yy": "06", "y": "2006", "MMMM": "January", "MMM": "Jan", "MM": "01", "M": "01", "dd": "02", "d": "02",
	"EEEE": "Monday", "EEE": "Mon", "E": "Mon", "HH": "15", "H": "15", "hh": "03", "h": "03", "a": "PM", "aa": "PM",
	"mm": "04", "m": "04", "ss": "05", "s": "05", "Z": "Z0700", "X": "Z07", "XX": "Z0700", "XXX": "Z07:00",
}

var (
	// datePart matches a fraction of a second, a quoted literal, a run of one letter, or any other character.
	datePart       = regexp.MustCompile(`[.,]S+|'[^']*'|y+|M+|d+|E+|H+|h+|a+|m+|s+|X+|(?s:.)`)
	dateSeparators = []string{"-", "/", ".", ":", ",", " ", "'T'"}
	// safeLiteral matches text that a Go layout cannot take for a field.
	safeLiteral = regexp.MustCompile(`^[^\dJMP]*$`)
)

// layoutOf translates a SimpleDateFormat pattern into a layout for time.Parse.
func layoutOf(format string) (string, error) {
	var layout strings.Builder
	parts := datePart.FindAllString(format, -1)
	isSeparator := func(i int) bool { return i < 0 || i == len(parts) || slices.Contains(dateSeparators, parts[i]) }
	for i, part := range parts {
		field, known := dateFields[part]
		letter := 'a' <= part[0] && part[0] <= 'z' || 'A' <= part[0] && part[0] <= 'Z'
		switch {
		case known && field != "06" && isSeparator(i-1) && isSeparator(i+1): // Java then reads 5 as well as 05
			layout.WriteString(strings.TrimPrefix(field, "0"))
		case known:
			layout.WriteString(field)
		case strings.HasSuffix(part, "S") && !letter && i > 0 && parts[i-1][0] == 's': // time.Parse takes a fraction after seconds unasked
		case letter || strings.HasSuffix(part, "S") || !safeLiteral.MatchString(part):
			return "", fmt.Errorf("%s in the date format %s cannot be read", input.Quote(part), input.Quote(format))
		default:
			layout.WriteString(strings.Trim(part, "'"))
		}
	}
	return layout.String(), nil
}
