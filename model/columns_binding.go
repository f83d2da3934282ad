package model

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/floats"
)

// maxValue bounds the size of a feature, so that sums of squares stay finite.
const maxValue = 1e150

// maxSpread bounds the numbers of a sparse list that is copied at the width of training, however narrow it came.
const maxSpread = 1 << 27

// binding matches a batch's columns to a schema's inputs.
type binding struct {
	*schema
	columns []*Column // one for each input; nil if it has no values in this batch
	lapses  []lapse
	// The first input that is not optional and has had no value, and the first such whose column has a feature's type.
	valueless, typedValueless *input
	// loose says that the batch need not have any of the inputs, so each row is checked for one.
	loose bool
}

// bind finds the inputs among rows, and keeps them in space if that is large
// enough. A text column may be absent if frozen, unless nil, makes no use of it.
func (s *schema) bind(rows Rows, frozen *transform, space []*Column) (binding, error) {
	b := binding{schema: s, columns: slices.Grow(space[:0], len(s.inputs)), loose: true}
	search := finder{rows: rows}
	for i := range s.inputs {
		in := &s.inputs[i]
		c := search.findInput(in)
		b.loose = b.loose && (c == nil || rows.AbsentIsMissing || c.FromSubject)
		if in.kind == Empty {
			b.noteValueless(in, c, rows)
			b.columns = append(b.columns, nil)
			continue
		}
		c, err := b.conform(in, c, rows, frozen)
		if err != nil && !frozen.leavesOut(i) {
			return b, err
		}
		b.columns = append(b.columns, c)
	}
	return b, nil
}

// noteValueless takes note of an input that has no kind, and takes none from this batch. c may be nil.
func (b *binding) noteValueless(in *input, c *Column, rows Rows) {
	switch {
	case c == nil && in.optional && !rows.AbsentIsMissing:
		b.lapses = append(b.lapses, lapse{in, absentLapse})
	case c != nil && c.hasValue(rows.Len):
		b.lapses = append(b.lapses, lapse{in, "its type cannot be learned from, or " + noRoomNote})
	}
	if in.optional {
		return
	}
	b.valueless = cmp.Or(b.valueless, in)
	if c != nil && c.Kind != Empty && c.Kind != Timestamp && !c.isOther() {
		b.typedValueless = cmp.Or(b.typedValueless, in)
	}
}

// lacksAll says whether a row of a loose batch has no value that frozen, which may be nil, makes use of.
// Any message has its subject, so that counts only if the payload gives no feature.
func (b *binding) lacksAll(row int, frozen *transform) bool {
	hasSubject, needsPayload := false, false
	for i := 0; b.loose && i < len(b.columns); i++ {
		switch c := b.columns[i]; {
		case frozen.leavesOut(i):
		case b.inputs[i].lacks(c, row):
			needsPayload = needsPayload || b.inputs[i].kind != Empty
		case c.FromSubject:
			hasSubject = true
		default:
			return false
		}
	}
	return b.loose && (needsPayload || !hasSubject)
}

// requiredGap returns gap, an input that a row is missing, unless that is optional.
// Then it returns another that is not, or nil. frozen may be nil.
func (b *binding) requiredGap(gap *input, row int, frozen *transform) *input {
	if !gap.optional {
		return gap
	}
	for i, c := range b.columns {
		in := &b.inputs[i]
		if in.optional || in.kind == Empty || frozen.leavesOut(i) {
			continue
		}
		if in.lacks(c, row) || c.lacksElement(row) {
			return in
		}
	}
	return nil
}

// lacksElement says whether a row has a list with a null in it.
func (c *Column) lacksElement(row int) bool {
	if c.isList() {
		for _, v := range c.entries(row) {
			if math.IsNaN(v) {
				return true
			}
		}
	}
	return false
}

// view returns the numbers of all the batch's rows, if one list holds them as they are needed.
func (b binding) view() []float64 {
	for i, c := range b.columns {
		if c != nil && c.Kind == List && b.inputs[i].kind == List && c.Width == b.numbers && b.inputs[i].width == b.numbers && c.Null == nil {
			return c.Floats
		}
	}
	return nil
}

// gather writes the numbers of rows lo to hi into dst, one row every stride places.
func (b binding) gather(dst []float64, stride, lo, hi int) {
	for i, c := range b.columns {
		in := &b.inputs[i]
		if in.width == 0 {
			continue
		}
		dst := dst[in.at:]
		if c != nil {
			c.copyNumbers(dst, in.width, stride, lo, hi)
		}
		if c != nil && c.Null == nil {
			continue
		}
		for row := lo; row < hi; row++ {
			if c == nil || c.Null[row] {
				fill(dst[(row-lo)*stride:][:in.width], math.NaN())
			}
		}
	}
}

func (c *Column) copyNumbers(dst []float64, width, stride, lo, hi int) {
	switch c.Kind {
	case Float:
		for i, v := range c.Floats[lo:hi] {
			dst[i*stride] = v
		}
	case Int, Bool:
		for i, v := range c.Ints[lo:hi] {
			dst[i*stride] = float64(v)
		}
	case Timestamp:
		for i, v := range c.Ints[lo:hi] {
			dst[i*stride] = float64(v) / float64(time.Second)
		}
	case List:
		for row := lo; row < hi; row++ {
			cell := dst[(row-lo)*stride:][:width]
			clear(cell[copy(cell, c.Floats[row*c.Width:(row+1)*c.Width]):])
		}
	}
}

// maxCategoryBytes is how much of a text cell tells it from others.
const maxCategoryBytes = 256

// category returns a text cell, or "" if it is missing. A cell that came as a
// number or a boolean gets the spelling that v knows. c and v may be nil.
func (c *Column) category(row int, v *vocabulary) string {
	if c == nil || (c.Null != nil && c.Null[row]) {
		return ""
	}
	switch c.Kind {
	case Int:
		return v.spelling(formatInt(c.Ints[row]))
	case Bool:
		return v.spelling(strconv.FormatBool(c.Ints[row] != 0))
	}
	return clip(c.Texts[row], maxCategoryBytes)
}

// unreadable returns why a cell in use could not be read, by row.
func (b binding) unreadable(frozen *transform) map[int]string {
	var reasons map[int]string
	for i, c := range b.columns {
		if c == nil || len(c.Faults) == 0 || frozen.leavesOut(i) {
			continue
		}
		if reasons == nil {
			reasons = map[int]string{}
		}
		for row, why := range c.Faults {
			if reasons[row] == "" {
				reasons[row] = c.fault(why)
			}
		}
	}
	return reasons
}

// inspect returns the places of a missing number and of one that is too large, or −1.
func inspect(numbers []float64) (missing, wild int) {
	missing = -1
	if floats.Dot(numbers, numbers) < maxValue*maxValue { // several times quicker than the loop
		return missing, -1
	}
	for j, v := range numbers {
		if math.Abs(v) <= maxValue {
			continue
		}
		if !math.IsNaN(v) {
			return missing, j
		}
		if missing < 0 {
			missing = j
		}
	}
	return missing, -1
}

func (in *input) tooLarge() string {
	return "column " + quote(in.name) + " has a value that is infinite or too large"
}

func (in *input) rejected() string { return in.missing + ", and columns.missing is reject" }
