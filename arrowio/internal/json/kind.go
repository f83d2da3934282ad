package json

import (
	"bytes"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
)

// kind is the narrowest type that holds a value. Among numbers, and among
// times, each kind also holds the values of those before it.
type kind uint8

const (
	null    kind = iota
	integer      // of an int64
	decimal      // a whole number of up to maxDecimalDigits
	digits       // a longer one, which can only be an id, and is kept as text
	float
	nearTime // in the years that nanoseconds since 1970 can count
	farTime
	boolean
	list // of numbers or booleans, perhaps nested
	text
	blank  // empty text, which is also how a missing number is often written
	source // any other array
	kinds
)

const maxDecimalDigits = 38

var forms = [kinds]*columnar.Form{
	null:     columnar.NullForm,
	integer:  columnar.IntForm,
	decimal:  columnar.FormOf(&arrow.Decimal128Type{Precision: maxDecimalDigits}, nil),
	digits:   columnar.TextForm,
	float:    columnar.FloatForm,
	nearTime: columnar.FormOf(arrow.FixedWidthTypes.Timestamp_ns, nil),
	farTime:  columnar.FormOf(arrow.FixedWidthTypes.Timestamp_us, nil),
	boolean:  columnar.BoolForm,
	list:     columnar.FormOf(arrow.ListOf(arrow.PrimitiveTypes.Float64), nil).Plain,
	text:     columnar.TextForm,
	blank:    columnar.TextForm,
	source:   columnar.SourceForm,
}

// families are the runs of kinds that one column can hold. A tie between them goes to the first.
var families = []struct {
	first, last kind
	name        string
}{
	{integer, float, "numbers"}, {nearTime, farTime, "times"}, {boolean, boolean, "booleans"},
	{list, list, "lists of numbers"}, {text, text, "text"}, {source, source, "arrays"},
}

func (k kind) family() int {
	for i, f := range families {
		if f.first <= k && k <= f.last {
			return i
		}
	}
	return -1
}

// holds reports whether a column of kind k can take a value of another, if only as missing.
func (k kind) holds(value kind) bool {
	switch {
	case k == value || k == source || value == blank || value == null:
		return true
	case k == text:
		return value != list && value != source
	}
	return value < k && value.family() == k.family()
}

// tally counts a column's values by kind.
type tally [kinds]int

// commonest returns the narrowest kind that holds the family with the most values.
func (t *tally) commonest() kind {
	best, most := null, 0
	if t[blank] > 0 {
		best = blank
	}
	for _, f := range families {
		widest, count := null, 0
		for k := f.first; k <= f.last; k++ {
			if t[k] > 0 {
				widest, count = k, count+t[k]
			}
		}
		if count > most {
			best, most = widest, count
		}
	}
	return best
}

// fits reports whether k holds all the values.
func (t *tally) fits(k kind) bool {
	for value, count := range t {
		if count > 0 && !k.holds(kind(value)) {
			return false
		}
	}
	return true
}

// kindOf classifies a valid JSON value that is not an object.
func kindOf(value []byte) kind {
	switch value[0] {
	case 'n':
		return null
	case 't', 'f':
		return boolean
	case '"':
		return kindOfString(value[1 : len(value)-1])
	case '[':
		if bytes.IndexByte(value, '"') >= 0 || bytes.IndexByte(value, '{') >= 0 {
			return source
		}
		return list
	}
	return kindOfNumber(value)
}

func kindOfString(s []byte) kind {
	if len(s) == 0 {
		return blank
	}
	t, isTime := parseTime(s)
	switch {
	case !isTime:
		return text
	case time.Unix(0, t.UnixNano()).Equal(t):
		return nearTime
	}
	return farTime
}

func parseTime(s []byte) (t time.Time, ok bool) {
	const shortest, date = len("2006-01-02T15:04:05Z"), len("2006-01-02")
	ok = len(s) >= shortest && s[date] == 'T' && t.UnmarshalText(s) == nil
	return t, ok
}

func kindOfNumber(number []byte) kind {
	magnitude, negative := bytes.CutPrefix(number, []byte("-"))
	for _, c := range magnitude {
		if c < '0' || c > '9' {
			return float
		}
	}
	largest := "9223372036854775807"
	if negative {
		largest = "9223372036854775808"
	}
	switch n := len(magnitude); {
	case n < len(largest) || n == len(largest) && string(magnitude) <= largest:
		return integer
	case n <= maxDecimalDigits:
		return decimal
	}
	return digits
}
