package parquet

import (
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	pqfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// noID stands for a node's field id, which only table formats use.
const noID = -1

// Parquet has no seconds, so they are written as milliseconds.
var parquetUnits = map[arrow.TimeUnit]schema.TimeUnitType{
	arrow.Second: schema.TimeUnitMillis, arrow.Millisecond: schema.TimeUnitMillis,
	arrow.Microsecond: schema.TimeUnitMicros, arrow.Nanosecond: schema.TimeUnitNanos,
}

// nodeOf describes a plain Arrow type to Parquet, or panics with why it cannot.
func nodeOf(name string, dt arrow.DataType, repetition parquet.Repetition) schema.Node {
	optional := parquet.Repetitions.Optional
	switch dt := dt.(type) {
	case *arrow.StructType:
		var members schema.FieldList
		for _, f := range dt.Fields() {
			members = append(members, nodeOf(f.Name, f.Type, optional))
		}
		if len(members) > 0 {
			return schema.Must(schema.NewGroupNode(name, repetition, members, noID))
		}
	case *arrow.MapType:
		key := nodeOf("key", dt.KeyType(), parquet.Repetitions.Required)
		return schema.Must(schema.MapOf(name, key, nodeOf("value", dt.ItemType(), optional), repetition, noID))
	case arrow.ListLikeType:
		return schema.Must(schema.ListOfWithName(name, nodeOf("element", dt.Elem(), optional), repetition, noID))
	}
	physical, logical := storageOf(dt)
	length := -1
	if physical == parquet.Types.FixedLenByteArray {
		length = dt.(arrow.FixedWidthDataType).Bytes()
	}
	return schema.Must(schema.NewPrimitiveNodeLogical(name, repetition, logical, physical, length, noID))
}

func storageOf(dt arrow.DataType) (parquet.Type, schema.LogicalType) {
	types, none := parquet.Types, schema.NoLogicalType{}
	switch dt := dt.(type) {
	case *arrow.NullType:
		return types.Int32, schema.NullLogicalType{}
	case *arrow.BooleanType:
		return types.Boolean, none
	case *arrow.Float16Type:
		return types.FixedLenByteArray, schema.Float16LogicalType{}
	case *arrow.Float32Type:
		return types.Float, none
	case *arrow.Float64Type:
		return types.Double, none
	case *arrow.StringType:
		return types.ByteArray, schema.StringLogicalType{}
	case *arrow.BinaryType:
		return types.ByteArray, none
	case *arrow.FixedSizeBinaryType:
		return types.FixedLenByteArray, none
	case arrow.DecimalType:
		return types.FixedLenByteArray, schema.NewDecimalLogicalType(dt.GetPrecision(), dt.GetScale())
	case *arrow.Date32Type, *arrow.Date64Type:
		return types.Int32, schema.DateLogicalType{}
	case *arrow.Time32Type:
		return types.Int32, schema.NewTimeLogicalType(true, schema.TimeUnitMillis)
	case *arrow.Time64Type:
		return types.Int64, schema.NewTimeLogicalType(true, parquetUnits[dt.Unit])
	case *arrow.TimestampType:
		return types.Int64, schema.NewTimestampLogicalTypeForce(dt.TimeZone != "", parquetUnits[dt.Unit])
	case *arrow.DurationType, *arrow.Int64Type:
		return types.Int64, schema.NewIntLogicalType(64, true)
	case *arrow.Uint64Type:
		return types.Int64, schema.NewIntLogicalType(64, false)
	}
	if !arrow.IsInteger(dt.ID()) {
		panic(fmt.Errorf("it has no type like %s", dt))
	}
	return types.Int32, schema.NewIntLogicalType(int8(dt.(arrow.FixedWidthDataType).BitWidth()), arrow.IsSignedInteger(dt.ID()))
}

// writeValues writes the entries of a leaf, as the type that storageOf gave.
func writeValues(chunk pqfile.ColumnChunkWriter, a arrow.Array, entries []entry) error {
	switch chunk := chunk.(type) {
	case *pqfile.BooleanColumnChunkWriter:
		return writeBatch(chunk.WriteBatch, entries, a.(*array.Boolean).Value)
	case *pqfile.Float32ColumnChunkWriter:
		return writeBatch(chunk.WriteBatch, entries, a.(*array.Float32).Value)
	case *pqfile.Float64ColumnChunkWriter:
		return writeBatch(chunk.WriteBatch, entries, a.(*array.Float64).Value)
	case *pqfile.Int32ColumnChunkWriter:
		return writeBatch(chunk.WriteBatch, entries, func(i int) int32 { return int32(wholeAt(a, i)) })
	case *pqfile.Int64ColumnChunkWriter:
		return writeBatch(chunk.WriteBatch, entries, func(i int) int64 { return wholeAt(a, i) })
	case *pqfile.ByteArrayColumnChunkWriter:
		return writeBatch(chunk.WriteBatch, entries, func(i int) parquet.ByteArray {
			if texts, ok := a.(*array.String); ok {
				return []byte(texts.Value(i))
			}
			return a.(*array.Binary).Value(i)
		})
	}
	return writeBatch(chunk.(*pqfile.FixedLenByteArrayColumnChunkWriter).WriteBatch, entries, func(i int) parquet.FixedLenByteArray {
		value := slices.Clone(bytesAt(a, i))
		if arrow.IsDecimal(a.DataType().ID()) {
			slices.Reverse(value)
		}
		return value
	})
}

func writeBatch[T any](write func(values []T, definitions, repetitions []int16) (int64, error), entries []entry, value func(int) T) error {
	values, definitions, repetitions := make([]T, 0, len(entries)), make([]int16, len(entries)), make([]int16, len(entries))
	for i, e := range entries {
		definitions[i], repetitions[i] = e.definition, e.repetition
		if e.cell != noCell {
			values = append(values, value(e.cell))
		}
	}
	_, err := write(values, definitions, repetitions)
	return err
}

// bytesAt returns a cell of fixed width.
func bytesAt(a arrow.Array, i int) []byte {
	width := a.DataType().(arrow.FixedWidthDataType).Bytes()
	return a.Data().Buffers()[1].Bytes()[(a.Data().Offset()+i)*width:][:width]
}

// wholeAt returns a whole number, a date or a time, in the unit that it is stored in.
func wholeAt(a arrow.Array, i int) int64 {
	var word [8]byte
	unused := 64 - 8*copy(word[:], bytesAt(a, i))
	v := int64(le.Uint64(word[:]))
	if !arrow.IsUnsignedInteger(a.DataType().ID()) {
		v = v << unused >> unused
	}
	switch dt := a.DataType().(type) {
	case *arrow.Date64Type:
		v /= (24 * time.Hour).Milliseconds()
	case *arrow.DurationType:
	case arrow.TemporalWithUnit:
		if dt.TimeUnit() == arrow.Second {
			v *= time.Second.Milliseconds()
		}
	}
	return v
}
