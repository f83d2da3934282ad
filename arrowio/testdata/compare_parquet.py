"""Checks what hinge read of Parquet against pyarrow.

The arguments are threes: a file or folder, and hinge's copies of it as Arrow and as Parquet.
"""
import sys

import pyarrow as pa
import pyarrow.parquet as pq

LAST = 2**63 - 1


def value(cell):
    """A cell as Python values, whatever its physical type. Times are nanoseconds."""
    if not cell.is_valid:
        return None
    if isinstance(cell, (pa.ExtensionScalar, pa.DictionaryScalar)):
        return value(cell.value)
    if isinstance(cell, pa.ListScalar):
        return [value(item) for item in cell.values]
    if isinstance(cell, pa.StructScalar):
        return [value(cell[i]) for i in range(cell.type.num_fields)]
    if pa.types.is_duration(cell.type):
        return repr(cell.value)
    if hasattr(cell.type, "unit"):
        return cell.value * {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}[cell.type.unit]
    return repr(cell.as_py())


def role(name):
    """hinge gives the id and the label the config's spelling."""
    return name.lower() if name.lower() in ("id", "label") else name


def check(source, *copies):
    want = pq.read_table(source)
    coarse = pq.read_table(source, coerce_int96_timestamp_unit="ms")
    for got in pa.ipc.open_file(copies[0]).read_all(), pq.read_table(copies[1]):
        got.validate(full=True)
        want, coarse = (table.rename_columns([role(name) for name in table.column_names]) for table in (want, coarse))
        assert got.column_names == want.column_names, got.column_names
        for name in want.column_names:
            cells = [value(cell) for cell in want[name]]
            if coarse[name].type != want[name].type:  # pyarrow lets an INT96 wrap around, and hinge holds it at the end
                for i, time in enumerate(map(value, coarse[name])):
                    if time and abs(time) > LAST:
                        cells[i] = LAST if time > 0 else -LAST
            assert [value(cell) for cell in got[name]] == cells, (name, got[name][:6], want[name][:6])


failed = False
for at in range(1, len(sys.argv), 3):
    try:
        check(*sys.argv[at:at + 3])
    except Exception as error:
        print(sys.argv[at], repr(error)[:1000])
        failed = True
sys.exit(failed)
