package arrowio

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"

	"github.com/hinge/hinge/model"
)

// numberColumn wraps values without copying them. null may be nil.
func numberColumn[T int64 | float64](f *form, values []T, null func(int) bool) column {
	return column{form: f, n: len(values), data: arrow.GetBytes(values), validity: validityOf(len(values), null)}
}

func boolColumn(n int, value, null func(int) bool) column {
	c := column{form: boolForm, n: n, data: make([]byte, bitmapBytes(n)), validity: validityOf(n, null)}
	for i := range n {
		bitutil.SetBitTo(c.data, i, value(i))
	}
	return c
}

// textColumn holds texts, which must be valid UTF-8.
func textColumn(texts []string, null func(int) bool) column {
	c := column{form: textForm, n: len(texts), offsets: make([]byte, 4, 4*(len(texts)+1)), validity: validityOf(len(texts), null)}
	for _, text := range texts {
		c.data = append(c.data, text...)
		c.offsets = le.AppendUint32(c.offsets, uint32(len(c.data)))
	}
	return c
}

// pickedColumn holds the text that each of picks points to; a negative pick is null.
func pickedColumn[P int | model.RowStatus](texts []string, picks []P) column {
	c, size := column{form: textForm, n: len(picks)}, 0
	for i, pick := range picks {
		if pick >= 0 {
			size += len(texts[pick])
		} else {
			c.setNull(i)
		}
	}
	both := make([]byte, 4*(c.n+1)+size)
	offsets, data, end := both[:4*(c.n+1)], both[4*(c.n+1):], 0
	for i, pick := range picks {
		if pick >= 0 {
			end += copy(data[end:], texts[pick])
		}
		le.PutUint32(offsets[4*(i+1):], uint32(end))
	}
	c.offsets, c.data = offsets, data
	return c
}

// floatColumn wraps values without copying them, and makes each NaN a null.
func floatColumn(values []float64) column {
	c := numberColumn(floatForm, values, nil)
	for i, v := range values {
		if math.IsNaN(v) {
			c.setNull(i)
		}
	}
	return c
}

func (c *column) setNull(i int) {
	if c.validity == nil {
		c.validity = appendBits(nil, 0, c.n, true)
	}
	c.validity[i/8] &^= 1 << (i % 8)
}

func validityOf(n int, null func(int) bool) []byte {
	c := column{n: n}
	for i := 0; null != nil && i < n; i++ {
		if null(i) {
			c.setNull(i)
		}
	}
	return c.validity
}
