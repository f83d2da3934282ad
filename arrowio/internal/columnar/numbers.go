package columnar

import (
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/decimal256"

	"github.com/hinge/hinge/model"
)

func (f *Form) isNumber() bool {
	id := f.Type.ID()
	return arrow.IsInteger(id) || id == arrow.FLOAT16 || id == arrow.FLOAT32 || id == arrow.FLOAT64 || arrow.IsDecimal(id)
}

func (c *Column) readNumbers(out *model.Column, lo, hi int) {
	decimal, isDecimal := c.Type.(arrow.DecimalType)
	switch {
	case !arrow.IsInteger(c.Type.ID()) && (!isDecimal || decimal.GetScale() != 0):
		out.Kind, out.Floats = model.Float, c.floats(lo, hi)
	case c.fitInt64(lo, hi):
		out.Kind, out.Ints = model.Int, c.ints(lo, hi)
	default: // as features they may round, but as ids they may not
		out.Kind, out.Floats, out.Texts = model.Float, c.floats(lo, hi), make([]string, hi-lo)
		for i := range out.Texts {
			if isDecimal {
				out.Texts[i] = c.decimalAt(lo + i).BigInt().String()
			} else {
				out.Texts[i] = strconv.FormatUint(uint64(c.intAt(c.Data, lo+i)), 10)
			}
		}
	}
}

// fitInt64 reports whether an int64 can hold each of the whole numbers from lo up to hi.
func (c *Column) fitInt64(lo, hi int) bool {
	if c.Width < 8 || c.Width == 8 && !c.unsigned {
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
func (c *Column) wideAt(i int) (v int64, fits bool) {
	words := c.Data[i*c.Width:][:c.Width]
	v = int64(le.Uint64(words))
	for at := 8; at < len(words); at += 8 {
		if int64(le.Uint64(words[at:])) != v>>63 { // the higher words only repeat the sign
			return v, false
		}
	}
	return v, v >= 0 || !c.unsigned
}

func (c *Column) decimalAt(i int) decimal256.Num {
	if c.Type.ID() == arrow.DECIMAL128 {
		return decimal256.FromDecimal128(arrow.GetData[decimal128.Num](c.Data)[i])
	}
	return arrow.GetData[decimal256.Num](c.Data)[i]
}

func (c *Column) ints(lo, hi int) []int64 {
	if c.Width == 8 {
		return arrow.GetData[int64](c.Data)[lo:hi:hi]
	}
	values := make([]int64, hi-lo)
	for i := range values {
		switch {
		case c.Shape == Bits:
			if bitutil.BitIsSet(c.Data, lo+i) {
				values[i] = 1
			}
		case c.Width > 8:
			values[i], _ = c.wideAt(lo + i)
		default:
			values[i] = int64(c.intAt(c.Data, lo+i))
		}
	}
	return values
}

// floats returns numbers or booleans as float64, and nulls as NaN.
func (c *Column) floats(lo, hi int) []float64 {
	var values []float64
	switch c.Type.ID() {
	case arrow.NULL:
		return slices.Repeat([]float64{math.NaN()}, hi-lo)
	case arrow.FLOAT64:
		values = arrow.GetData[float64](c.Data)[lo:hi:hi]
		// A payload may start at any byte, and gonum's assembly faults on a misaligned slice.
		if c.Validity != nil || uintptr(unsafe.Pointer(unsafe.SliceData(values)))%unsafe.Alignof(0.0) != 0 {
			values = slices.Clone(values)
		}
	case arrow.FLOAT32:
		values = widen(arrow.GetData[float32](c.Data)[lo:hi])
	case arrow.UINT64:
		values = widen(arrow.GetData[uint64](c.Data)[lo:hi])
	case arrow.FLOAT16:
		for _, half := range arrow.GetData[uint16](c.Data)[lo:hi] {
			values = append(values, fromFloat16(half))
		}
	case arrow.DECIMAL128, arrow.DECIMAL256:
		for i := lo; i < hi; i++ {
			values = append(values, c.decimalAsFloat(i))
		}
	default:
		values = widen(c.ints(lo, hi))
	}
	for i := 0; c.Validity != nil && i < len(values); i++ {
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
func (c *Column) decimalAsFloat(i int) float64 {
	scale := int(c.Type.(arrow.DecimalType).GetScale())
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
