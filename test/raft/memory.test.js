import { once } from "node:events";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bundleCommands, unbundle } from "#src/model/raft-entry.js";
import { DEFAULT_LIMITS, limitsWithin } from "#src/raft/limits.js";
import { RaftLog } from "#src/raft/log.js";

const MIB = 2 ** 20;

/** Entries that are small and arrive one by one take the most heap for their size. */
function fillLog(bytes) {
  const log = new RaftLog({ entries: [] });
  const command = { machine: "naming", packed: new Uint8Array(70) };
  while (log.bytesAfter(0) < bytes) log.append(1, unbundle(bundleCommands(1, log.lastIndex, [command]))[0]);
  return log.lastIndex;
}

if (isMainThread) {
  test("the longest log that the limits allow fits in the smallest heap", async () => {
    const worker = new Worker(new URL(import.meta.url), {
      workerData: limitsWithin(64 * MIB, 64 * MIB).logBytes,
      resourceLimits: { maxOldGenerationSizeMb: 64 },
    });
    const [entries] = await once(worker, "message");
    assert.ok(entries > 100_000);
  });

  test("a large heap leaves the limits as they are", () => {
    assert.equal(limitsWithin(512 * MIB, DEFAULT_LIMITS.snapshotAfterBytes), DEFAULT_LIMITS);
  });

  test.run();
} else {
  parentPort.postMessage(fillLog(workerData));
}
