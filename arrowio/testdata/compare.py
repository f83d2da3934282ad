"""Checks hinge's output with pyarrow.

Each line of stdin is a JSON object: "parts", the paths of one table's
messages, and perhaps "source", the input whose columns they must hold.
"""
import json
import sys

import pyarrow as pa


def read(path):
    data = open(path, "rb").read()
    return (pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream)(data).read_all()


def assert_plain(t):
    kinds = pa.types
    assert not isinstance(t, pa.BaseExtensionType), t
    for unwanted in (kinds.is_dictionary, kinds.is_run_end_encoded, kinds.is_string_view, kinds.is_binary_view,
                     kinds.is_list_view, kinds.is_large_list_view, kinds.is_large_list, kinds.is_large_string):
        assert not unwanted(t), t
    for i in range(t.num_fields):
        assert_plain(t.field(i).type)


def value(cell):
    """A cell as Python values, whatever its physical type."""
    if not cell.is_valid:
        return None
    if isinstance(cell, (pa.ExtensionScalar, pa.DictionaryScalar, pa.RunEndEncodedScalar, pa.UnionScalar)):
        return value(cell.value)
    if isinstance(cell, pa.ListScalar):
        return [value(item) for item in cell.values]
    if isinstance(cell, pa.StructScalar):
        return [value(cell[i]) for i in range(cell.type.num_fields)]
    if pa.types.is_temporal(cell.type) and not pa.types.is_interval(cell.type):
        return str(cell.type), cell.value
    return repr(cell.as_py())


def is_valid(column):
    try:
        column.validate(full=True)
        return True
    except pa.ArrowInvalid:
        return False


def check(job):
    table = pa.concat_tables(read(part) for part in job["parts"])
    for field in table.schema:
        assert_plain(field.type)
    if "source" not in job:
        return table.validate(full=True)
    source = read(job["source"])
    assert table.num_rows == source.num_rows
    for field in source.schema:
        if field.type.id in (pa.lib.Type_INTERVAL_MONTH_DAY_NANO, 21, 22):  # the older intervals have no Python class
            assert table.select([field.name]).equals(source.select([field.name])), field.name
            continue
        sent, copied = source[field.name], table[field.name]
        assert is_valid(copied) or not is_valid(sent), field.name  # Arrow's oldest samples hold values out of range
        assert [value(cell) for cell in copied] == [value(cell) for cell in sent], field.name


failed = False
for line in sys.stdin:
    try:
        check(json.loads(line))
    except Exception as error:
        print(line[:300].strip(), repr(error))
        failed = True
sys.exit(failed)
