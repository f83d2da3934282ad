// Sends hinge 500 labelled rows to learn from, then three to score.

import { jetstream } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { tableFromJSON, tableToIPC } from "apache-arrow";

const nc = await connect({ servers: process.env.NATS_URL ?? "127.0.0.1:4222" });
const js = jetstream(nc);

// Publishes rows as one Arrow IPC stream, and returns once the broker has stored it.
async function send(subject, rows) {
  await js.publish(subject, tableToIPC(tableFromJSON(rows), "stream"));
  console.log(`sent ${rows.length} rows to ${subject}`);
}

// Made-up readings of pumps that fail when they run hot and shake.
const history = Array.from({ length: 500 }, (_, i) => {
  const temperature = 50 + 50 * Math.random();
  const vibration = 10 * Math.random();
  return { id: `past-${i}`, temperature, vibration, label: temperature + 5 * vibration > 110 ? "fault" : "ok" };
});

await send("hinge.train", history);
await send("hinge.score", [
  { id: "pump-1", temperature: 55, vibration: 2 },
  { id: "pump-2", temperature: 95, vibration: 8 },
  { id: "pump-3", temperature: 60, vibration: 3 },
]);
await nc.close();
