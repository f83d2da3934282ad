"""Prints hinge's predictions as they come, until it is interrupted."""

import asyncio
import os

import pyarrow as pa


def show(payload):
    table = pa.ipc.open_stream(payload).read_all()  # to pandas: table.to_pandas()
    for row in table.to_pylist():
        print(f"{row.get('id', '-')}: {row['prediction']} (status {row['status']}, model {row['model_version']})", flush=True)


async def main():
    import nats  # here, so that the rest can be used without it

    nc = await nats.connect(os.environ.get("NATS_URL", "nats://127.0.0.1:4222"))
    # The broker remembers what a durable consumer has acknowledged, so the next run carries on from there.
    subscription = await nc.jetstream().subscribe("hinge.predictions", durable="python-reader", manual_ack=True)
    async for message in subscription.messages:
        show(message.data)
        await message.ack()


if __name__ == "__main__":
    asyncio.run(main())
