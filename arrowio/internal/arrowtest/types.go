package arrowtest

import (
	"github.com/apache/arrow/go/v17/arrow"
)

var twoWays = []arrow.Field{{Name: "n", Type: Int64, Nullable: true}, {Name: "s", Type: Text, Nullable: true}}

// TypeCases has a column of each type, as the Arrow library's JSON, and what a model gets from it.
var TypeCases = []struct {
	Type       arrow.DataType
	JSON, Want string
}{
	{arrow.Null, `[null, null]`, "empty - -"},
	{arrow.FixedWidthTypes.Boolean, `[true, null, false, true]`, "bool 1 - 0 1"},
	{arrow.PrimitiveTypes.Int8, `[-128, null, 127]`, "int -128 - 127"},
	{arrow.PrimitiveTypes.Int16, `[-32768, 1]`, "int -32768 1"},
	{arrow.PrimitiveTypes.Int32, `[-2147483648, 1]`, "int -2147483648 1"},
	{Int64, `[-9007199254740993, null, 3, 4, 5]`, "int -9007199254740993 - 3 4 5"},
	{arrow.PrimitiveTypes.Uint8, `[255, 0]`, "int 255 0"},
	{arrow.PrimitiveTypes.Uint16, `[65535, 0]`, "int 65535 0"},
	{arrow.PrimitiveTypes.Uint32, `[4294967295, 0]`, "int 4294967295 0"},
	{arrow.PrimitiveTypes.Uint64, `[9223372036854775807, 0]`, "int 9223372036854775807 0"},
	{arrow.PrimitiveTypes.Uint64, `[18446744073709551615, 7]`, "float 18446744073709551615 7"},
	{arrow.FixedWidthTypes.Float16, `[-1.5, null, 65504]`, "float -1.5 - 65504"},
	{arrow.PrimitiveTypes.Float32, `[0.25, null]`, "float 0.25 -"},
	{Float64, `[0.1, null, "-Inf"]`, "float 0.1 - -Inf"},
	{&arrow.Decimal128Type{Precision: 9, Scale: 1}, `["0.3", null, "-12.7"]`, "float 0.3 - -12.7"},
	{&arrow.Decimal256Type{Precision: 50, Scale: 2}, `["-1.25", "100000000000000000000"]`, "float -1.25 1e+20"},
	{&arrow.Decimal128Type{Precision: 38}, `["-5", "6"]`, "int -5 6"},
	{&arrow.Decimal128Type{Precision: 38}, `["-5", "18446744073709551616"]`, "float -5 18446744073709551616"},
	{Text, `["é", null, "", "b"]`, "text é -  b"},
	{arrow.BinaryTypes.LargeString, `["a", null]`, "text a -"},
	{arrow.BinaryTypes.StringView, `["short", null, "longer-than-twelve", "x"]`, "text short - longer-than-twelve x"},
	{DictionaryOf(Text), `["b", "a", null, "b"]`, "text b a - b"},
	{DictionaryOf(Float64), `[2.5, null, 2.5]`, "float 2.5 - 2.5"},
	{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, Text), `["a", "a", null, "b", "b"]`, "text a a - b b"},
	{&arrow.FixedSizeBinaryType{ByteWidth: 16}, `["AAECAwQFBgcICQoLDA0ODw==", null]`, "text 00010203-0405-0607-0809-0a0b0c0d0e0f -"},
	{arrow.FixedWidthTypes.Timestamp_ms, `[1500, null, 253402300800000]`, "timestamp 1500000000 - 9223372036854000000"},
	{arrow.FixedWidthTypes.Date32, `["1970-01-02", "1969-12-31"]`, "timestamp 86400000000000 -86400000000000"},
	{arrow.FixedWidthTypes.Date64, `["1970-01-02"]`, "timestamp 86400000000000"},
	{arrow.FixedWidthTypes.Duration_s, `[2]`, "timestamp 2000000000"},
	{arrow.ListOf(Float64), `[[1, 2], null, [3, null], [5, 6]]`, "list [1 2] - [3 NaN] [5 6]"},
	{arrow.ListOf(arrow.PrimitiveTypes.Int8), `[[1], [2, 3], [], [4, 5], [], []]`, "list ! [2 3] ! [4 5] ! !"},
	{arrow.ListOf(Float64), `[null, []]`, "empty - -"},
	{arrow.LargeListOf(arrow.FixedWidthTypes.Boolean), `[[true, false]]`, "list [1 0]"},
	{arrow.ListViewOf(arrow.PrimitiveTypes.Float32), `[[1, 2], null, [3, 4], [5, 6]]`, "list [1 2] - [3 4] [5 6]"},
	{arrow.LargeListViewOf(Int64), `[[1], [2]]`, "list [1] [2]"},
	{arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Float32), `[[1, 2], null, [3, 4], [5, 6]]`, "list [1 2] - [3 4] [5 6]"},
	{arrow.ListOf(arrow.FixedSizeListOf(2, Float64)), `[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]`, "list [1 2 3 4] [5 6 7 8]"},
	{arrow.BinaryTypes.Binary, `["/w==", null]`, "other ? -"},
	{arrow.ListOf(DictionaryOf(Text)), `[["a"], [], null, ["b", "a"]]`, "other ? ? - ?"},
	{arrow.StructOf(twoWays...), `[{"n": 1, "s": "a"}, null, {"n": null, "s": "b"}, {"n": 2, "s": null}]`, "other ? - ? ?"},
	{arrow.MapOf(Text, Int64), `[[{"key": "a", "value": 1}], null, [], [{"key": "b", "value": null}]]`, "other ? - ? ?"},
	{arrow.DenseUnionOf(twoWays, []arrow.UnionTypeCode{3, 7}), `[[3, 1], [7, "a"], [3, null], [7, "b"]]`, "other ? ? ? ?"},
	{arrow.SparseUnionOf(twoWays, []arrow.UnionTypeCode{3, 7}), `[[7, "a"], [3, 1], [3, 2], [7, "b"]]`, "other ? ? ? ?"},
}
