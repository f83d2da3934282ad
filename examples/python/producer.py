"""Sends hinge 500 labelled rows to learn from, then three to score."""

import asyncio
import os
import random

import pyarrow as pa


def history(n):
    """Made-up readings of pumps that fail when they run hot and shake."""
    rows = []
    for i in range(n):
        temperature, vibration = random.uniform(50, 100), random.uniform(0, 10)
        label = "fault" if temperature + 5 * vibration > 110 else "ok"
        rows.append({"id": f"past-{i}", "temperature": temperature, "vibration": vibration, "label": label})
    return pa.Table.from_pylist(rows)  # from pandas: pa.Table.from_pandas(frame)


TABLES = {
    "hinge.train": history(500),
    "hinge.score": pa.table({"id": ["pump-1", "pump-2", "pump-3"], "temperature": [55, 95, 60], "vibration": [2, 8, 3]}),
}


def encode(table):
    """One Arrow IPC stream, schema included."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


async def main():
    import nats  # here, so that the rest can be used without it

    nc = await nats.connect(os.environ.get("NATS_URL", "nats://127.0.0.1:4222"))
    js = nc.jetstream()
    for subject, table in TABLES.items():
        await js.publish(subject, encode(table))  # returns once the broker has stored it
        print(f"sent {table.num_rows} rows to {subject}")
    await nc.close()


if __name__ == "__main__":
    asyncio.run(main())
