package output

import (
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// CellText spells one cell: nothing for a null, a UUID for 16 bytes of fixed size, base64 for other bytes,
// and JSON for a list or a struct.
func CellText(column arrow.Array, i int) string {
	if IsNull(column, i) {
		return ""
	}
	switch c := column.(type) {
	case *array.Float64:
		return floatText(c.Value(i), 64)
	case *array.Float32:
		return floatText(float64(c.Value(i)), 32)
	case *array.Timestamp:
		unit := c.DataType().(*arrow.TimestampType).Unit
		return c.Value(i).ToTime(unit).UTC().Format(time.RFC3339Nano)
	case *array.Decimal128:
		return decimalText(c.Value(i).BigInt(), c.DataType())
	case *array.Decimal256:
		return decimalText(c.Value(i).BigInt(), c.DataType())
	case *array.FixedSizeBinary:
		if IsUUID(c.DataType()) {
			return uuid.UUID(c.Value(i)).String()
		}
	case *array.Struct, array.ListLike:
		return string(AppendJSON(nil, column, i))
	}
	return column.ValueStr(i)
}

// maxPlainScale is the most digits that a decimal can have. The library's own spelling panics on a larger scale.
const maxPlainScale = 76

func decimalText(unscaled *big.Int, t arrow.DataType) string {
	scale := int64(t.(arrow.DecimalType).GetScale())
	if scale < 0 || scale > maxPlainScale {
		return unscaled.String() + "e" + strconv.FormatInt(-scale, 10)
	}
	return new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(scale), nil)).FloatString(int(scale))
}

// IsUUID reports whether cells of a type are written as UUIDs.
func IsUUID(t arrow.DataType) bool {
	fixed, ok := t.(*arrow.FixedSizeBinaryType)
	return ok && fixed.ByteWidth == len(uuid.Nil)
}

// IsNull reports whether a cell is null. It also covers the null type, which has no bitmap to ask.
func IsNull(column arrow.Array, i int) bool {
	return column.DataType().ID() == arrow.NULL || column.IsNull(i)
}

// Between these a float is written with no exponent, as encoding/json does.
const minPlainFloat, maxPlainFloat = 1e-6, 1e21

// floatText is the shortest spelling that reads back the same, with an exponent only at the extremes.
func floatText(v float64, bits int) string { return string(appendFloat(nil, v, bits)) }

func appendFloat(dst []byte, v float64, bits int) []byte {
	if size := math.Abs(v); size != 0 && (size < minPlainFloat || size >= maxPlainFloat) {
		return strconv.AppendFloat(dst, v, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, bits)
}

// AppendJSONFloat adds a number, or null for NaN and infinity.
func AppendJSONFloat(dst []byte, v float64) []byte {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return append(dst, "null"...)
	}
	return appendFloat(dst, v, 64)
}

// IsNumber reports whether cells of a type are written as numbers.
func IsNumber(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || arrow.IsDecimal(t.ID())
}

// AppendJSON adds one cell as JSON, which can write NaN and infinity only as null.
func AppendJSON(dst []byte, column arrow.Array, i int) []byte {
	if IsNull(column, i) {
		return append(dst, "null"...)
	}
	switch c := column.(type) {
	case *array.Struct:
		fields := c.DataType().(*arrow.StructType)
		dst = append(dst, '{')
		for f := range c.NumField() {
			dst = AppendJSONMember(dst, f, fields.Field(f).Name, c.Field(f), i)
		}
		return append(dst, '}')
	case array.ListLike:
		start, end := c.ValueOffsets(i)
		dst = append(dst, '[')
		for j := start; j < end; j++ {
			if j > start {
				dst = append(dst, ',')
			}
			dst = AppendJSON(dst, c.ListValues(), int(j))
		}
		return append(dst, ']')
	}
	text := CellText(column, i)
	switch t := column.DataType(); {
	case t.ID() != arrow.BOOL && !IsNumber(t):
		return AppendJSONString(dst, text)
	case text == "NaN" || text == "+Inf" || text == "-Inf":
		return append(dst, "null"...)
	}
	return append(dst, text...)
}

// AppendJSONMember adds an object's member at a position.
func AppendJSONMember(dst []byte, position int, name string, column arrow.Array, i int) []byte {
	if position > 0 {
		dst = append(dst, ',')
	}
	return AppendJSON(append(AppendJSONString(dst, name), ':'), column, i)
}

// AppendJSONString adds text in quotes.
func AppendJSONString[T string | []byte](dst []byte, text T) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // it replaces what is not UTF-8
	return dst
}
