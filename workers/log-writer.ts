import { parentPort, workerData } from "node:worker_threads";
import type { Answer, LogWriterSetup } from "../src/actors/log-writer.js";
import { RingConsumer } from "../src/runtime/ring.js";
import { CHECK_PERIOD_MS } from "../src/storage/free-space.js";
import { LocalFileSystem } from "../src/storage/local-file-system.js";
import { LogAppender } from "../src/storage/log-appender.js";

const { dataDir, tail, ring }: LogWriterSetup = workerData;
const consumer = new RingConsumer(ring);
const log = new LogAppender(new LocalFileSystem(dataDir), tail);
// Raft takes the wait for a stalled disk: it refuses writes and gives up leadership, and discovery goes on.
log.awaitRoom = (): void => {
  parentPort?.postMessage(null satisfies Answer);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, CHECK_PERIOD_MS);
};

// Whatever gathers in the ring during one sync shares the next.
while (!log.stopped) {
  const records = consumer.receive();
  const startMs = performance.now();
  log.commit(records);
  parentPort?.postMessage([records.length, performance.now() - startMs] satisfies Answer);
}
