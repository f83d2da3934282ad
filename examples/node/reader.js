// Prints hinge's predictions as they come, until it is interrupted.

import { AckPolicy, jetstream, jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { tableFromIPC } from "apache-arrow";

const subject = "hinge.predictions";
const nc = await connect({ servers: process.env.NATS_URL ?? "127.0.0.1:4222" });

// The broker remembers what a durable consumer has acknowledged, so the next run carries on from there.
const manager = await jetstreamManager(nc);
const stream = await manager.streams.find(subject);
const { name } = await manager.consumers.add(stream, {
  durable_name: "node-reader",
  filter_subject: subject,
  ack_policy: AckPolicy.Explicit,
});
const consumer = await jetstream(nc).consumers.get(stream, name);

for await (const message of await consumer.consume()) {
  for (const row of tableFromIPC(message.data)) {
    console.log(`${row.id ?? "-"}: ${row.prediction} (status ${row.status}, model ${row.model_version})`);
  }
  message.ack();
}
