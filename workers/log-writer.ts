import { parentPort, workerData } from "node:worker_threads";
import type { LogWriterSetup, Synced } from "../src/actors/log-writer.js";
import { RingConsumer } from "../src/runtime/ring.js";
import { LocalFileSystem } from "../src/storage/local-file-system.js";
import { LogAppender } from "../src/storage/log-appender.js";

const { dataDir, tail, ring }: LogWriterSetup = workerData;
const consumer = new RingConsumer(ring);
const log = new LogAppender(new LocalFileSystem(dataDir), tail);

// Whatever gathers in the ring during one sync shares the next.
while (!log.stopped) {
  const records = consumer.receive();
  const startMs = performance.now();
  log.commit(records);
  parentPort?.postMessage([records.length, performance.now() - startMs] satisfies Synced);
}
