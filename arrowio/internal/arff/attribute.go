package arff

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

// attribute says how to read one column's cells.
type attribute struct {
	name       string
	kind       model.Kind        // Float, Text, Timestamp, or Int for a numeric id
	categories map[string]string // of a nominal attribute, each under itself so that rows share it
	dateFormat string            // Java's
	dateLayout string            // Go's
	omitted    value             // what a sparse row means by leaving it out

	unused  bool // nothing is learned from it
	lenient bool // nor is it copied, so no cell of it is worth refusing the file for
}

// value is a cell, in the field that its attribute's kind calls for.
type value struct {
	null   bool
	number float64
	whole  int64
	text   string
}

// declare makes the attribute nominal. A sparse row leaves out its first category.
func (a *attribute) declare(categories []token) {
	a.kind, a.categories = model.Text, map[string]string{}
	for i, t := range categories {
		category := input.Normalize(t.text)
		a.categories[category] = category
		if i == 0 {
			a.omitted.text = category
		}
	}
	a.omitted.null = a.omitted.text == ""
}

// configure applies what the config says of the column.
func (a *attribute) configure(c model.Columns) (err error) {
	named := a.name == c.Label || a.name == c.Weight || a.name == c.Time || slices.Contains(c.Features, a.name)
	a.unused = !named && (len(c.Features) > 0 || slices.Contains(c.Ignore, a.name))
	a.lenient = a.unused && a.name != c.ID && !slices.Contains(c.Keep, a.name)
	switch asText := slices.Contains(c.Text, a.name); {
	case a.kind == model.Float && asText:
		a.kind, a.omitted.text = model.Text, "0"
	case a.kind == model.Float && a.name == c.ID:
		a.kind = model.Int
	case a.kind == model.Timestamp:
		a.dateLayout, err = layoutOf(a.dateFormat)
		if asText || err != nil && a.unused {
			a.kind, a.omitted.null = model.Text, true
		} else if err != nil {
			return fmt.Errorf("attribute %s: %w; use %s, or add it to columns.ignore", input.Quote(a.name), err, defaultDateFormat)
		}
	}
	return nil
}

// read returns a cell's value. Its text may share memory with the line.
func (a *attribute) read(t token) (value, error) {
	if t.text == "" || t.text == "?" && (!t.quoted || a.kind != model.Text) {
		return value{null: true}, nil
	}
	v, err := a.parse(t.text)
	if err != nil && a.lenient {
		return value{null: true}, nil
	}
	return v, err
}

func (a *attribute) parse(cell string) (value, error) {
	switch a.kind {
	case model.Float:
		if v, ok := parseNumber(cell); ok {
			return value{number: v, null: math.IsNaN(v)}, nil
		}
		return value{}, a.mismatch("is numeric", cell, "write the number alone, or ? for a missing one")
	case model.Int:
		if n, err := strconv.ParseInt(cell, 10, 64); err == nil {
			return value{whole: n}, nil
		}
		if v, ok := parseNumber(cell); ok && v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			return value{whole: int64(v)}, nil
		}
		return value{}, a.mismatch("is a numeric id", cell, "write a whole number, or add it to columns.text")
	case model.Timestamp:
		if t, err := time.Parse(a.dateLayout, cell); err == nil && time.Unix(0, t.UnixNano()).Equal(t) {
			return value{whole: t.UnixNano()}, nil
		}
		return value{}, a.mismatch("is a date of the form "+input.Quote(a.dateFormat)+" from 1678 to 2261", cell, "correct it, or write ? for a missing one")
	}
	if !utf8.ValidString(cell) {
		return value{}, notUTF8(cell)
	}
	cell = input.Normalize(cell)
	if a.categories == nil {
		return value{text: cell}, nil
	}
	if category, ok := a.categories[cell]; ok {
		return value{text: category}, nil
	}
	return value{}, fmt.Errorf("%s is not among the values of attribute %s; correct it, or add it to the @attribute line", input.Quote(cell), input.Quote(a.name))
}

func (a *attribute) mismatch(is, cell, advice string) error {
	return fmt.Errorf("attribute %s %s, but here it has %s; %s", input.Quote(a.name), is, input.Quote(cell), advice)
}

func parseNumber(cell string) (float64, bool) {
	v, err := strconv.ParseFloat(cell, 64)
	return v, err == nil || errors.Is(err, strconv.ErrRange)
}

func notUTF8(text string) error {
	return fmt.Errorf("%s is not UTF-8; save the file in that encoding", input.Quote(text))
}

// appendTo adds a value to the attribute's column.
func (a *attribute) appendTo(c *model.Column, v value) {
	switch {
	case v.null:
		input.AppendNull(c)
		return
	case a.kind == model.Float:
		c.Floats = append(c.Floats, v.number)
	case a.categories != nil:
		c.Texts = append(c.Texts, v.text)
	case a.kind == model.Text: // a window must not keep the whole line alive
		c.Texts = append(c.Texts, strings.Clone(v.text))
	default:
		c.Ints = append(c.Ints, v.whole)
	}
	c.Null = append(c.Null, false)
}
