"""Writes Parquet files and folders, in the ways that pyarrow, pandas and polars can."""
import datetime as dt
import os
import sys
import uuid
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

os.chdir(sys.argv[1])
noon = dt.datetime(2024, 5, 31, 12)
columns = {
    "bool": [True, None, False], "text": ["é", None, ""], "bytes": [b"\xff", None, b"a"], "nothing": [None] * 3,
    "uuid": pa.array([uuid.UUID(int=7).bytes, None, bytes(16)], pa.uuid()),
    "category": pa.array(["a", "b", None]).dictionary_encode(),
    "date": [noon.date(), None, dt.date(1, 1, 1)], "duration": pa.array([1, None, -5], pa.duration("s")),
    "zoned": pa.array([noon, None, noon], pa.timestamp("us", "Europe/Paris")),
    "list": [[1.5, None], None, []], "lists": [[[1], [], None], [], [[2, 3]]],
    "fixed": pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.float32(), 2)),
    "struct": [{"a": [{"b": 1, "c": "x"}, None], "d": 2}, None, {"a": None, "d": None}],
    "map": pa.array([[("k", 1), ("l", None)], None, []], pa.map_(pa.string(), pa.int8())),
}
for name in "int8 int16 int32 int64 float16 float32 float64".split():
    columns[name] = pa.array([-128, None, 127]).cast(name)
for bits in 8, 16, 32, 64:
    columns[f"uint{bits}"] = pa.array([2**bits - 1, None, 0], f"uint{bits}")
for kind in pa.decimal128(5, 2), pa.decimal128(15, 2), pa.decimal128(30, 2), pa.decimal256(50, 2):
    columns[str(kind)] = pa.array([Decimal("-1.25"), None, Decimal("999.99")], kind)
for kind in pa.time32("ms"), pa.time64("us"), pa.time64("ns"), pa.timestamp("ms"), pa.timestamp("ns"):
    columns[str(kind)] = pa.array([1, None, 86399], kind)
types = pa.table(columns)

for codec in "none snappy zstd gzip brotli lz4".split():
    pq.write_table(types, codec, compression=codec, row_group_size=2)
pq.write_table(types, "v2", data_page_version="2.0", use_dictionary=False, store_decimal_as_integer=True)
pq.write_table(types, "split", use_dictionary=False, use_byte_stream_split=["float32", "float64", "int64"])
pq.write_table(types.slice(0, 0), "no_rows")
pq.write_table(pa.table({"t": [noon, None, dt.datetime(9999, 12, 31)]}), "int96", use_deprecated_int96_timestamps=True)
pl.from_arrow(types.select(["bool", "text", "category", "duration", "lists", "fixed", "struct"])).write_parquet("polars")

n = 5000
long = pa.table({"n": [i * i * (-1)**i for i in range(n)], "word": [f"word {i // 3}" for i in range(n)],
                 "note": ["x" * (i % 9) or None for i in range(n)], "list": [list(range(i % 7)) for i in range(n)]})
deltas = {"n": "DELTA_BINARY_PACKED", "word": "DELTA_BYTE_ARRAY", "note": "DELTA_LENGTH_BYTE_ARRAY"}
pq.write_table(long, "delta", use_dictionary=False, column_encoding=deltas)
pq.write_table(long, "small_pages", use_dictionary=False, column_encoding=deltas, data_page_version="2.0", data_page_size=500)

keyed = pa.table({"x": [1.5, 2.5, 3.5, 4.5], "year": [2023, 2023, 2024, 2024], "city": ["a/b", "São Paulo", "a/b", "c d"]})
pq.write_to_dataset(keyed, "hive", partition_cols=["year", "city"])
