package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// usable returns an error if the cell is null or could not be read.
func (c *Column) usable(row int, what string) error {
	if why, bad := c.Faults[row]; bad {
		return errors.New(c.fault(why))
	}
	if c.isNull(row) {
		return fmt.Errorf("the %s in column %s is missing", what, quote(c.Name))
	}
	return nil
}

// isAbsent says whether a cell is null, and not because it could not be read.
func (c *Column) isAbsent(row int) bool {
	_, faulty := c.Faults[row]
	return !faulty && c.isNull(row)
}

func (c *Column) fault(why string) string {
	if strings.Contains(why, strconv.Quote(c.Name)) {
		return why
	}
	return "column " + quote(c.Name) + ": " + why
}

var errNotWhole = errors.New("a label is a whole number, a boolean or text")

// ownLabel spells a cell as a label of the column's own kind.
func (c *Column) ownLabel(row int) (string, error) {
	if err := c.usable(row, "label"); err != nil {
		return "", err
	}
	switch c.Kind {
	case Int:
		return formatInt(c.Ints[row]), nil
	case Bool:
		return strconv.FormatBool(c.Ints[row] != 0), nil
	case Float:
		if n, ok := whole(c.Floats[row]); ok {
			return formatInt(n), nil
		}
		return "", fmt.Errorf("the label %v in column %s is not whole; %w; to predict a quantity, set task: regress", c.Floats[row], quote(c.Name), errNotWhole)
	case Text:
		if text := c.Texts[row]; len(text) <= MaxLabelBytes && utf8.ValidString(text) {
			return text, nil
		}
		return "", fmt.Errorf("the label in column %s is not UTF-8 text of at most %d bytes", quote(c.Name), MaxLabelBytes)
	}
	return "", fmt.Errorf("column %s is %s; %w", quote(c.Name), c.inWords(), errNotWhole)
}

// labelKind is the kind that labels have if c is the first to bring any.
func (c *Column) labelKind() Kind {
	if c.Kind == Bool || c.Kind == Text {
		return c.Kind
	}
	return Int
}

// Label returns a cell as it would be written among classes of the given kind,
// so that true is 1 among Int classes, or says why it is no such label. The
// kind Empty stands for the column's own, and Float for the numbers of a regression.
func (c *Column) Label(row int, kind Kind) (string, error) {
	if kind == Float {
		number, err := c.Number(row)
		if err != nil {
			return "", err
		}
		return formatFloat(number), nil
	}
	label, err := c.ownLabel(row)
	if err != nil || kind == Empty || c.labelKind() == kind {
		return label, err
	}
	if converted, ok := convertLabel(label, kind); ok {
		return converted, nil
	}
	were := "whole numbers"
	if kind == Bool {
		were = "booleans"
	}
	return "", fmt.Errorf("column %s has the label %s, but the first labels were %s", quote(c.Name), quote(label), were)
}

// Number returns a cell as the label of a regression, or says why it is none.
func (c *Column) Number(row int) (number float64, err error) {
	if err := c.usable(row, "label"); err != nil {
		return 0, err
	}
	switch c.Kind {
	case Int:
		number = float64(c.Ints[row])
	case Float:
		number = c.Floats[row]
	case Text:
		if number, err = strconv.ParseFloat(strings.TrimSpace(c.Texts[row]), 64); err != nil {
			return 0, fmt.Errorf("the label %s in column %s is not a number, which task regress needs", quote(c.Texts[row]), quote(c.Name))
		}
	default:
		return 0, fmt.Errorf("column %s is %s, and task regress needs a number", quote(c.Name), c.inWords())
	}
	if !(math.Abs(number) <= maxLabel) {
		return 0, fmt.Errorf("the label in column %s is not finite, or is too large", quote(c.Name))
	}
	return number, nil
}

// maxLabel leaves room for the sums of a regression's squared errors.
const maxLabel = 1e100

// convertLabel spells text as a class of the given kind: "+1" is 1, and 1 is true.
func convertLabel(text string, kind Kind) (string, bool) {
	if kind == Text {
		return text, true
	}
	n, err := strconv.ParseInt(text, 10, 64)
	ok := err == nil
	if v, err := strconv.ParseFloat(text, 64); !ok && err == nil {
		n, ok = whole(v)
	}
	if strings.EqualFold(text, "true") {
		n, ok = 1, true
	} else if strings.EqualFold(text, "false") {
		n, ok = 0, true
	}
	if kind == Bool {
		return strconv.FormatBool(n == 1), ok && (n == 0 || n == 1)
	}
	return formatInt(n), ok
}

// compareLabels orders classes: whole numbers by value, the rest as text.
func compareLabels(kind Kind, a, b string) int {
	if kind != Int {
		return strings.Compare(a, b)
	}
	x, _ := strconv.ParseInt(a, 10, 64)
	y, _ := strconv.ParseInt(b, 10, 64)
	return cmp.Compare(x, y)
}

func whole(v float64) (int64, bool) { return int64(v), v == math.Trunc(v) && math.Abs(v) < 1<<63 }

func formatInt(n int64) string {
	if n == -1 {
		return "-1" // the one common label that strconv would allocate
	}
	return strconv.FormatInt(n, 10)
}

// rowID is an id by value: 7, 7.0 and "7" are the same. The zero rowID is none.
type rowID struct {
	text     string
	number   int64
	numbered bool
	owner    string // with columns.key, its row's: an id is known only within a key
}

// bare returns the id without its key.
func (id rowID) bare() rowID { id.owner = ""; return id }

func (id rowID) isNone() bool { return !id.numbered && id.text == "" }

func (id rowID) String() string {
	if id.numbered {
		return formatInt(id.number)
	}
	return id.text
}

const maxIDBytes = 256

func (c *Column) id(row int) (rowID, error) {
	if err := c.usable(row, "id"); err != nil {
		return rowID{}, err
	}
	switch c.exactKind() {
	case Int, Timestamp:
		return rowID{number: c.Ints[row], numbered: true}, nil
	case Float:
		if n, ok := whole(c.Floats[row]); ok {
			return rowID{number: n, numbered: true}, nil
		}
		return rowID{text: strconv.FormatFloat(c.Floats[row], 'g', -1, 64)}, nil
	case Text:
		text := c.Texts[row]
		if len(text) > maxIDBytes {
			return rowID{}, fmt.Errorf("the id in column %s is longer than %d bytes", quote(c.Name), maxIDBytes)
		}
		if strings.TrimLeft(text, "-0123456789") == "" {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil && formatInt(n) == text {
				return rowID{number: n, numbered: true}, nil
			}
		}
		return rowID{text: strings.Clone(text)}, nil
	}
	return rowID{}, fmt.Errorf("column %s is %s; an id is a number or text", quote(c.Name), c.inWords())
}

// exactKind is Text for whole numbers too large for Ints, which come with their digits.
func (c *Column) exactKind() Kind {
	if c.Kind == Float && len(c.Texts) > 0 && len(c.Texts) >= len(c.Floats) {
		return Text
	}
	return c.Kind
}

// idKind is the kind in which ids are reported if c is the first to bring any.
func (c *Column) idKind() Kind {
	switch c.exactKind() {
	case Int, Float, Timestamp:
		return Int
	case Text:
		return Text
	}
	return Empty
}

func (c *Column) weight(row int) (float64, error) {
	if err := c.usable(row, "weight"); err != nil {
		return 0, err
	}
	var weight float64
	switch c.Kind {
	case Int, Bool:
		weight = float64(c.Ints[row])
	case Float:
		weight = c.Floats[row]
	default:
		return 0, fmt.Errorf("column %s is %s; a weight is a number", quote(c.Name), c.inWords())
	}
	if weight < 0 || weight > maxValue {
		return 0, fmt.Errorf("the weight %v in column %s is negative or too large", weight, quote(c.Name))
	}
	return weight, nil
}

// instant returns a cell as nanoseconds since 1970. A number counts seconds,
// and text without a zone is UTC.
func (c *Column) instant(row int) (int64, error) {
	if err := c.usable(row, "time"); err != nil {
		return 0, err
	}
	const latest = math.MaxInt64 / int64(time.Second)
	switch c.Kind {
	case Timestamp:
		return c.Ints[row], nil
	case Int:
		if s := c.Ints[row]; -latest < s && s < latest {
			return s * int64(time.Second), nil
		}
	case Float:
		if s := c.Floats[row]; math.Abs(s) < float64(latest) {
			return int64(s * float64(time.Second)), nil
		}
	case Text:
		text := strings.Replace(strings.TrimSpace(c.Texts[row]), " ", "T", 1)
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
			if t, err := time.Parse(layout, text); err == nil && -latest < t.Unix() && t.Unix() < latest {
				return t.UnixNano(), nil
			}
		}
	}
	return 0, fmt.Errorf("column %s must hold a time before the year 2262: a timestamp, seconds since 1970 (not milliseconds), or text such as 2024-05-31T14:30:00Z", quote(c.Name))
}
