package model

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// lapse says why an optional input is missing in some rows, though they were not null there.
type lapse struct {
	input *input
	why   string
}

const absentLapse = "a message lacks it"

// conform returns a column as the input can read it, or nil if it has no values for it. c and frozen may be nil.
func (b *binding) conform(in *input, c *Column, rows Rows, frozen *transform) (*Column, error) {
	switch {
	case c == nil && rows.AbsentIsMissing && in.isList():
		if c = in.objectsIn(rows); c == nil {
			return nil, nil
		}
	case c == nil && rows.AbsentIsMissing:
		return nil, nil
	case c == nil && in.optional:
		b.lapses = append(b.lapses, lapse{in, absentLapse})
		return nil, nil
	case c == nil:
		return nil, fmt.Errorf("there is no column %s, which was a feature in training", quote(in.name))
	}
	if err := c.check(rows.Len); err != nil {
		return nil, err
	}
	switch fits := in.fits(c); {
	case c.Kind == Empty || (!fits && !c.hasValue(rows.Len)):
		return nil, nil
	case rows.AbsentIsMissing && (!fits || (c.isMixed() && !in.isList())):
		c = in.converted(c, rows.Len, frozen)
	case !fits && in.optional:
		b.lapses = append(b.lapses, lapse{in, "it " + in.mismatch(c)})
		return nil, nil
	case !fits:
		return nil, fmt.Errorf("column %s %s; %s", quote(in.name), in.mismatch(c), in.remedy())
	}
	if in.kind == List && (c.Kind == SparseList || c.Kind == List && c.firstIndexIn(in) != in.firstIndex()) {
		if most := maxSpread / (in.width + 1); rows.Len > most {
			return nil, fmt.Errorf("column %s has to be spread over the %d features of training, so send at most %d rows at a time", quote(in.name), in.width, most)
		}
		c = c.spread(in, rows.Len)
	}
	if in.optional {
		c = b.forgive(in, c, rows.Len)
	}
	return c, nil
}

// objectsIn returns the input's column if some rows have an object in its place, which JSON has made columns of, or else nil.
func (in *input) objectsIn(rows Rows) (faulty *Column) {
	for i := range rows.Columns {
		field := &rows.Columns[i]
		if rest, found := strings.CutPrefix(field.Name, in.name); !found || !strings.HasPrefix(rest, ".") || field.check(rows.Len) != nil {
			continue
		}
		if faulty == nil {
			faulty = &Column{Name: in.name, Kind: SparseList, Sparse: true, Entries: &Entries{Starts: make([]int, rows.Len+1)}, Null: slices.Repeat([]bool{true}, rows.Len), Faults: map[int]string{}}
		}
		for row := range rows.Len {
			if !field.isAbsent(row) {
				faulty.Faults[row] = "it is an object, but no vector: that has lists of indices and values, and at most a size and a type"
			}
		}
	}
	return faulty
}

// fits says whether the input can read a column of that kind as it stands.
func (in *input) fits(c *Column) bool {
	switch in.kind {
	case Float, Bool:
		return c.Kind == Int || c.Kind == Float || c.Kind == Bool
	case Text, freeText:
		return c.Kind == Text || c.Kind == Int || c.Kind == Bool // a file of the codes 1 and 2, without the x
	case Timestamp:
		return c.Kind == Timestamp || c.Kind == Float // seconds, as Vectors gives it
	}
	return c.isList() && (c.Width == in.elements() || c.Sparse || (in.growing && c.Width < in.elements()))
}

func (in *input) mismatch(c *Column) string {
	if in.kind == freeText {
		return "is " + c.inWords() + ", but columns.words needs text"
	}
	was := Column{Kind: in.kind, Width: in.elements()}
	return fmt.Sprintf("is %s here but was %s in training", c.inWords(), was.inWords())
}

func (in *input) remedy() string {
	switch in.kind {
	case Text:
		return "cast it or, for a CSV file, add it to columns.text"
	case freeText:
		return "cast it, or take it out of there"
	}
	return "cast it, or add it to columns.ignore"
}

// converted reads a column cell by cell. Where a source has no types, a column's
// kind is only that of its commonest values, and must not decide the fate of a row.
func (in *input) converted(c *Column, rows int, frozen *transform) *Column {
	out := &Column{Name: c.Name, Kind: Float, Floats: make([]float64, rows), Null: make([]bool, rows), Faults: map[int]string{}}
	if in.isText() {
		out.Kind, out.Floats, out.Texts = Text, nil, make([]string, rows)
	}
	mismatch := "it " + in.mismatch(c) + "; if that varies, add it to columns.ignore"
	if c.Kind == Text && !in.isList() {
		mismatch = "it " + in.mismatch(c) + "; if it is text, ignore it for one restart, and list it in columns.text"
	}
	for row := range rows {
		text, ok := c.written(row)
		switch {
		case !ok || text == "":
		case in.isText() && (c.Kind == Text || c.asWritten(row) != ""):
			out.Texts[row] = text
		case in.isText():
			out.Texts[row] = frozen.vocabularyOf(in).spelling(text)
		default:
			out.Floats[row], ok = in.parse(text)
		}
		out.Null[row] = !ok || text == ""
		if why, faulty := c.Faults[row]; !ok && faulty {
			out.Faults[row] = why
		} else if !ok {
			out.Faults[row] = mismatch
		}
	}
	return out
}

// isMixed says whether the column's faults are values of another kind, which Texts has.
func (c *Column) isMixed() bool { return c.Kind != Text && len(c.Faults) > 0 && len(c.Texts) > 0 }

// asWritten returns the source's text for a cell that is not of the kind Text, or "".
func (c *Column) asWritten(row int) string {
	if c.Kind == Text || row >= len(c.Texts) {
		return ""
	}
	return c.Texts[row]
}

// written returns a cell as text, which is empty if it is null. It fails unless the cell is a single value.
func (c *Column) written(row int) (string, bool) {
	text := c.asWritten(row)
	if _, faulty := c.Faults[row]; faulty {
		return text, text != ""
	}
	if text != "" && (c.Kind != Float || !strings.HasSuffix(text, ".0")) { // 1.0 is 1, as it would be alone
		return text, true
	}
	if c.isNull(row) {
		return "", true
	}
	switch c.Kind {
	case Text:
		return c.Texts[row], true
	case Int:
		return formatInt(c.Ints[row]), true
	case Bool:
		return strconv.FormatBool(c.Ints[row] != 0), true
	case Float:
		return formatFloat(c.Floats[row]), true
	case Timestamp:
		return time.Unix(0, c.Ints[row]).UTC().Format(time.RFC3339Nano), true
	}
	return "", false
}

func formatFloat(v float64) string {
	if n, ok := whole(v); ok {
		return formatInt(n)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// parse reads what written gave as the input's one number.
func (in *input) parse(text string) (float64, bool) {
	if in.isList() {
		return 0, false
	}
	if in.kind == Timestamp {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return float64(t.UnixNano()) / float64(time.Second), true
		}
	} else if text == "true" || text == "false" {
		return float64(oneIf(text == "true")), true
	}
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil
}

// asText returns a column of ids or labels whose values of another kind can be read too.
func (c *Column) asText(rows int) *Column { return (&input{kind: Text}).converted(c, rows, nil) }

// forgive makes the cells of an optional input missing, where they would refuse their rows.
func (b *binding) forgive(in *input, c *Column, rows int) *Column {
	_, wild := inspect(c.Floats)
	if len(c.Faults) == 0 && wild < 0 {
		return c
	}
	mended, why := *c, "it has a value that is infinite or too large"
	mended.Faults, mended.Null = nil, make([]bool, rows)
	copy(mended.Null, c.Null)
	for row, width := 0, max(c.Width, 1); wild >= 0 && row < rows; row++ {
		if _, at := inspect(c.Floats[row*width:][:width]); at >= 0 {
			mended.Null[row] = true
		}
	}
	for _, row := range slices.Backward(slices.Sorted(maps.Keys(c.Faults))) {
		if 0 <= row && row < rows {
			mended.Null[row], why = true, c.Faults[row]
		}
	}
	b.lapses = append(b.lapses, lapse{in, why})
	return &mended
}

// hasValue says whether any cell is more than null. A column that has too few cells counts, so that it is refused.
func (c *Column) hasValue(rows int) bool {
	if c.Kind == Empty {
		return false
	}
	if len(c.Faults) > 0 || c.check(rows) != nil {
		return true
	}
	for row := range rows {
		if !c.isBlank(row) {
			return true
		}
	}
	return false
}

// isBlank is isNull, and also true for a list without a number. c may be nil.
func (c *Column) isBlank(row int) bool {
	if c == nil || c.isNull(row) {
		return true
	}
	isNumber := func(v float64) bool { return !math.IsNaN(v) }
	return c.Kind == List && !c.Sparse && (c.Width <= 0 || !slices.ContainsFunc(c.Floats[row*c.Width:][:c.Width], isNumber))
}
