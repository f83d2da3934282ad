"""Writes the same three rows to a folder, in the ways that pyarrow, pandas and polars do."""
import pathlib
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

folder = pathlib.Path(sys.argv[1])
rows = {"id": [1, 2, 3], "temp": [0.5, None, 2.0], "state": ["ok", "a-fault-with-a-long-name", None],
        "kind": ["b", "a", "b"], "vector": [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]}


def write(name, table, new=pa.ipc.new_stream, **options):
    with new(str(folder / name), table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=2)


table = pa.table(rows)
write("pyarrow_file", table, pa.ipc.new_file, compression="zstd")
write("pyarrow_legacy", table, use_legacy_format=True, metadata_version=pa.ipc.MetadataVersion.V4)
tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.array(rows["vector"], dtype="float32").reshape(3, 1, 2))
write("pyarrow_tensor", table.set_column(4, "vector", tensors))
backwards = pa.ListViewArray.from_arrays([4, 2, 0], [2, 2, 2], [5.0, 6.0, 3.0, 4.0, 1.0, 2.0])
runs = pa.RunEndEncodedArray.from_arrays([1, 2, 3], rows["kind"])
write("pyarrow_views_and_runs", table.set_column(4, "vector", backwards).set_column(3, "kind", runs))

frame = pd.DataFrame(rows).astype({"kind": "category"})
write("pandas_index", pa.Table.from_pandas(frame.set_index("id"), preserve_index=True))
frame.to_feather(folder / "pandas_feather")

frame = pl.DataFrame(rows, schema_overrides={"kind": pl.Categorical, "vector": pl.Array(pl.Float32, 2)})
frame.write_ipc(folder / "polars_file")
for codec in ("uncompressed", "lz4", "zstd"):
    frame.write_ipc_stream(folder / f"polars_{codec}", compression=codec)
