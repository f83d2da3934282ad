package parquet

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
)

var le = binary.LittleEndian

// The most digits of each of Arrow's decimals.
const maxDecimal128Digits, maxDecimal256Digits = 38, 76

var (
	timeUnits = map[schema.TimeUnitType]arrow.TimeUnit{
		schema.TimeUnitMillis: arrow.Millisecond, schema.TimeUnitMicros: arrow.Microsecond, schema.TimeUnitNanos: arrow.Nanosecond,
	}
	signedTypes = map[int8]arrow.DataType{
		8: arrow.PrimitiveTypes.Int8, 16: arrow.PrimitiveTypes.Int16, 32: arrow.PrimitiveTypes.Int32, 64: arrow.PrimitiveTypes.Int64,
	}
	unsignedTypes = map[int8]arrow.DataType{
		8: arrow.PrimitiveTypes.Uint8, 16: arrow.PrimitiveTypes.Uint16, 32: arrow.PrimitiveTypes.Uint32, 64: arrow.PrimitiveTypes.Uint64,
	}
	physicalTypes = map[parquet.Type]arrow.DataType{
		parquet.Types.Boolean:   arrow.FixedWidthTypes.Boolean,
		parquet.Types.Int32:     arrow.PrimitiveTypes.Int32,
		parquet.Types.Int64:     arrow.PrimitiveTypes.Int64,
		parquet.Types.Int96:     arrow.FixedWidthTypes.Timestamp_ns,
		parquet.Types.Float:     arrow.PrimitiveTypes.Float32,
		parquet.Types.Double:    arrow.PrimitiveTypes.Float64,
		parquet.Types.ByteArray: arrow.BinaryTypes.Binary,
	}
)

// arrowType returns the type of a leaf's values, or nil. Durations and time zones,
// which Parquet lacks, come from the type that the writer stored.
func arrowType(n *schema.PrimitiveNode, stored arrow.DataType) arrow.DataType {
	if duration, ok := stored.(*arrow.DurationType); ok && n.PhysicalType() == parquet.Types.Int64 {
		return duration
	}
	switch logical := n.LogicalType().(type) {
	case schema.NullLogicalType:
		return arrow.Null
	case schema.StringLogicalType, schema.JSONLogicalType:
		return arrow.BinaryTypes.String
	case schema.Float16LogicalType:
		return arrow.FixedWidthTypes.Float16
	case schema.DateLogicalType:
		return arrow.FixedWidthTypes.Date32
	case schema.IntLogicalType:
		if logical.IsSigned() {
			return signedTypes[logical.BitWidth()]
		}
		return unsignedTypes[logical.BitWidth()]
	case schema.DecimalLogicalType:
		switch digits := logical.Precision(); {
		case digits < 1 || digits > maxDecimal256Digits || logical.Scale() < 0 || logical.Scale() > digits:
			return nil
		case digits > maxDecimal128Digits:
			return &arrow.Decimal256Type{Precision: digits, Scale: logical.Scale()}
		}
		return &arrow.Decimal128Type{Precision: logical.Precision(), Scale: logical.Scale()}
	case schema.TimeLogicalType:
		if n.PhysicalType() == parquet.Types.Int32 {
			return arrow.FixedWidthTypes.Time32ms
		}
		return &arrow.Time64Type{Unit: timeUnits[logical.TimeUnit()]}
	case schema.TimestampLogicalType:
		dt := &arrow.TimestampType{Unit: timeUnits[logical.TimeUnit()]}
		if zoned, ok := stored.(*arrow.TimestampType); ok {
			dt.TimeZone = zoned.TimeZone
		} else if logical.IsAdjustedToUTC() {
			dt.TimeZone = "UTC"
		}
		return dt
	}
	if n.PhysicalType() == parquet.Types.FixedLenByteArray {
		return &arrow.FixedSizeBinaryType{ByteWidth: n.TypeLength()}
	}
	return physicalTypes[n.PhysicalType()]
}

// The functions below each add one value to the data of a column, of any type that arrowType gives for it.

func putBool(c *columnar.Column, v bool) {
	if v {
		c.Data[c.Len/8] |= 1 << (c.Len % 8)
	}
}

func putInt[T int32 | int64](c *columnar.Column, v T) {
	end := len(c.Data) + c.Width
	c.Data = le.AppendUint64(c.Data, uint64(v))
	for len(c.Data) < end { // a decimal's higher words repeat the sign
		c.Data = le.AppendUint64(c.Data, uint64(int64(v)>>63))
	}
	c.Data = c.Data[:end]
}

func putFloat32(c *columnar.Column, v float32) { c.Data = le.AppendUint32(c.Data, math.Float32bits(v)) }

func putFloat64(c *columnar.Column, v float64) { c.Data = le.AppendUint64(c.Data, math.Float64bits(v)) }

// putInt96 holds a time to the years that nanoseconds can count, where pyarrow lets it wrap around.
func putInt96(c *columnar.Column, v parquet.Int96) {
	const julianDayOf1970, day = 2440588, int64(24 * time.Hour)
	days, nanoseconds := int64(le.Uint32(v[8:]))-julianDayOf1970, int64(le.Uint64(v[:]))
	switch {
	case days >= math.MaxInt64/day:
		putInt(c, int64(math.MaxInt64))
	case days < math.MinInt64/day:
		putInt(c, int64(-math.MaxInt64))
	default:
		putInt(c, days*day+nanoseconds)
	}
}

func putBytes[T ~[]byte](c *columnar.Column, v T) {
	start := len(c.Data)
	c.Data = append(c.Data, v...)
	if !arrow.IsDecimal(c.Type.ID()) {
		return
	}
	slices.Reverse(c.Data[start:]) // Parquet's decimals are big-endian, and only as long as they need be
	for len(c.Data) < start+c.Width {
		c.Data = append(c.Data, byte(int8(v[0])>>7))
	}
	c.Data = c.Data[:start+c.Width]
}
