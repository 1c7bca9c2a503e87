import { createHash } from "node:crypto";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createRingMemory, RingConsumer, RingProducer } from "#src/runtime/ring.js";

const DIGESTING_THREAD = `
  const { parentPort, workerData: { module, memory, count } } = require("node:worker_threads");
  import(module).then(({ RingConsumer }) => {
    const consumer = new RingConsumer(memory);
    const hash = require("node:crypto").createHash("sha256");
    for (let seen = 0; seen < count; ) {
      for (const frame of consumer.receive()) hash.update(seen++ + ":").update(frame);
    }
    parentPort.postMessage(hash.digest("hex"));
  });`;

test("frames cross to another thread whole and in order, also those far larger than the ring", async () => {
  const memory = createRingMemory(1000);
  const frames = fc.sample(fc.uint8Array({ maxLength: 1500, size: "max" }), { seed: 1, numRuns: 300 });
  frames.push(new Uint8Array(0), Buffer.alloc(200_000, "large"), new Uint8Array(0));
  const workerData = { module: import.meta.resolve("#src/runtime/ring.js"), memory, count: frames.length };
  const digest = once(new Worker(DIGESTING_THREAD, { eval: true, workerData }), "message");

  const producer = new RingProducer(memory);
  const hash = createHash("sha256");
  for (const [at, frame] of frames.entries()) {
    producer.send(frame);
    hash.update(`${at}:`).update(frame);
    if (at % 7 === 0) await new Promise(setImmediate);
  }
  assert.equal(await digest, [hash.digest("hex")]);
});

test("a consumer takes all that is waiting at once", () => {
  const memory = createRingMemory(64);
  const producer = new RingProducer(memory);
  const consumer = new RingConsumer(memory);
  for (const text of ["one", "two"]) producer.send(Buffer.from(text));
  assert.equal(consumer.receive().map(String), ["one", "two"]);
});

test.run();
