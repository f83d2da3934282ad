package arrowio

import (
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/decimal256"

	"github.com/hinge/hinge/model"
)

func (f *form) isNumber() bool {
	id := f.dt.ID()
	return arrow.IsInteger(id) || id == arrow.FLOAT16 || id == arrow.FLOAT32 || id == arrow.FLOAT64 || arrow.IsDecimal(id)
}

func (c *column) readNumbers(out *model.Column, lo, hi int) {
	decimal, isDecimal := c.dt.(arrow.DecimalType)
	switch {
	case !arrow.IsInteger(c.dt.ID()) && (!isDecimal || decimal.GetScale() != 0):
		out.Kind, out.Floats = model.Float, c.floats(lo, hi)
	case c.fitInt64(lo, hi):
		out.Kind, out.Ints = model.Int, c.ints(lo, hi)
	default: // as features they may round, but as ids they may not
		out.Kind, out.Floats, out.Texts = model.Float, c.floats(lo, hi), make([]string, hi-lo)
		for i := range out.Texts {
			if isDecimal {
				out.Texts[i] = c.decimalAt(lo + i).BigInt().String()
			} else {
				out.Texts[i] = strconv.FormatUint(uint64(c.intAt(c.data, lo+i)), 10)
			}
		}
	}
}

// fitInt64 reports whether an int64 can hold each of the whole numbers from lo up to hi.
func (c *column) fitInt64(lo, hi int) bool {
	if c.width < 8 || c.width == 8 && !c.unsigned {
		return true
	}
	for i := lo; i < hi; i++ {
		if _, fits := c.wideAt(i); !fits && !c.isNull(i) {
			return false
		}
	}
	return true
}

// wideAt returns a uint64, or the digits of a decimal, if an int64 can hold it.
func (c *column) wideAt(i int) (v int64, fits bool) {
	words := c.data[i*c.width:][:c.width]
	v = int64(pop(&words))
	for len(words) > 0 {
		if int64(pop(&words)) != v>>63 {
			return v, false
		}
	}
	return v, v >= 0 || !c.unsigned
}

func (c *column) decimalAt(i int) decimal256.Num {
	if c.dt.ID() == arrow.DECIMAL128 {
		return decimal256.FromDecimal128(arrow.GetData[decimal128.Num](c.data)[i])
	}
	return arrow.GetData[decimal256.Num](c.data)[i]
}

func (c *column) ints(lo, hi int) []int64 {
	if c.width == 8 {
		return arrow.GetData[int64](c.data)[lo:hi:hi]
	}
	values := make([]int64, hi-lo)
	for i := range values {
		switch {
		case c.shape == bits:
			if bitutil.BitIsSet(c.data, lo+i) {
				values[i] = 1
			}
		case c.width > 8:
			values[i], _ = c.wideAt(lo + i)
		default:
			values[i] = int64(c.intAt(c.data, lo+i))
		}
	}
	return values
}

// floats returns numbers or booleans as float64, and nulls as NaN.
func (c *column) floats(lo, hi int) []float64 {
	var values []float64
	switch c.dt.ID() {
	case arrow.NULL:
		return slices.Repeat([]float64{math.NaN()}, hi-lo)
	case arrow.FLOAT64:
		if values = arrow.GetData[float64](c.data)[lo:hi:hi]; c.validity != nil {
			values = slices.Clone(values)
		}
	case arrow.FLOAT32:
		values = widen(arrow.GetData[float32](c.data)[lo:hi])
	case arrow.UINT64:
		values = widen(arrow.GetData[uint64](c.data)[lo:hi])
	case arrow.FLOAT16:
		for _, half := range arrow.GetData[uint16](c.data)[lo:hi] {
			values = append(values, fromFloat16(half))
		}
	case arrow.DECIMAL128, arrow.DECIMAL256:
		for i := lo; i < hi; i++ {
			values = append(values, c.decimalAsFloat(i))
		}
	default:
		values = widen(c.ints(lo, hi))
	}
	for i := 0; c.validity != nil && i < len(values); i++ {
		if c.isNull(lo + i) {
			values[i] = math.NaN()
		}
	}
	return values
}

func widen[T float32 | int64 | uint64](values []T) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

// decimalAsFloat divides where the Arrow library multiplies, so that the
// decimal 0.3 is the float 0.3.
func (c *column) decimalAsFloat(i int) float64 {
	scale := int(c.dt.(arrow.DecimalType).GetScale())
	digits, fits := c.wideAt(i)
	v := float64(digits)
	if !fits {
		v = c.decimalAt(i).ToFloat64(0)
	}
	if scale < 0 {
		return v * math.Pow10(-scale)
	}
	return v / math.Pow10(scale)
}

// fromFloat16 stands in for the Arrow library's conversion, which misreads
// values below 2⁻¹⁴.
func fromFloat16(half uint16) float64 {
	exponent, fraction := int(half>>10&31), float64(half&1023)
	var v float64
	switch {
	case exponent == 0:
		v = math.Ldexp(fraction, -24)
	case exponent < 31:
		v = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		v = math.Inf(1)
	default:
		return math.NaN()
	}
	if half>>15 == 1 {
		return -v
	}
	return v
}
