package model

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"gonum.org/v1/gonum/floats"
)

// maxValue bounds the size of a feature, so that sums of squares stay finite.
const maxValue = 1e150

// maxRealigned bounds the numbers of a sparse list that is copied at the width of training, however narrow it came.
const maxRealigned = 1 << 27

// binding matches a batch's columns to a schema's inputs.
type binding struct {
	*schema
	columns []*Column // one for each input; nil if it has no values in this batch
}

// bind finds the inputs among rows, and keeps them in space if that is large
// enough. A text column may be absent if frozen, unless nil, makes no use of it.
func (s *schema) bind(rows Rows, frozen *transform, space []*Column) (binding, error) {
	b := binding{schema: s, columns: space[:0]}
	search := finder{rows: rows}
	for i := range s.inputs {
		in := &s.inputs[i]
		c := search.find(in.name)
		if c != nil && in.twinned && c.Name != in.name {
			c = nil
		}
		err := in.accepts(c, rows)
		if err != nil && in.kind != Empty && !frozen.leavesOut(i) {
			return b, err
		}
		if err != nil || c.Kind == Empty || in.kind == Empty {
			c = nil
		} else if c.Sparse && c.Kind == List && c.FromZero != in.fromZero {
			if rows.Len > maxRealigned/(in.width+1) {
				return b, fmt.Errorf("column %s starts at another index than in training, so send at most %d rows at a time", quote(in.name), maxRealigned/(in.width+1))
			}
			c = c.realigned(in, rows.Len)
		}
		b.columns = append(b.columns, c)
	}
	return b, nil
}

func (in *input) accepts(c *Column, rows Rows) error {
	if c == nil {
		return fmt.Errorf("there is no column %s, which was a feature in training", quote(in.name))
	}
	fits := c.Kind == in.kind || c.Kind == Empty
	switch in.kind {
	case Float, Bool:
		fits = fits || c.Kind == Int || c.Kind == Float || c.Kind == Bool
	case Text:
		fits = fits || c.Kind == Int || c.Kind == Bool // a file of the codes 1 and 2, without the x
	case Timestamp:
		fits = fits || c.Kind == Float // seconds, as Vectors gives it
	case List:
		fits = fits && (c.Kind == Empty || c.Width == in.width || c.Sparse || (in.sparse && c.Width < in.width))
	}
	if !fits {
		was, remedy := Column{Kind: in.kind, Width: in.width}, "cast it, or add it to columns.ignore"
		if in.kind == Text {
			remedy = "cast it or, for a CSV file, add it to columns.text"
		}
		return fmt.Errorf("column %s is %s here but was %s in training; %s", quote(in.name), c.inWords(), was.inWords(), remedy)
	}
	return c.check(rows.Len)
}

// realigned copies a sparse list whose first index is not the input's. An index
// 0 that the input lacks goes to the end, among the others that it lacks.
func (c *Column) realigned(in *input, rows int) *Column {
	moved := *c
	moved.Width = max(c.Width, in.width) + 1
	moved.Floats = make([]float64, rows*moved.Width)
	for row := 0; row < rows && c.Width > 0; row++ {
		from, to := c.Floats[row*c.Width:][:c.Width], moved.Floats[row*moved.Width:][:moved.Width]
		if in.fromZero {
			copy(to[1:], from)
		} else {
			copy(to, from[1:])
			to[len(to)-1] = from[0]
		}
	}
	return &moved
}

// view returns the numbers of all the batch's rows, if one list holds them as they are needed.
func (b binding) view() []float64 {
	for i, c := range b.columns {
		if c != nil && c.Kind == List && c.Width == b.numbers && b.inputs[i].width == b.numbers && c.Null == nil {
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
