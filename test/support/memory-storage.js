import { LogAppender } from "#src/storage/log-appender.js";
import { encodeRecord, encodeWrite } from "#src/storage/log-records.js";
import { recover } from "#src/storage/recovery.js";
import { SnapshotFiles } from "#src/storage/snapshot-files.js";

/**
 * The production storage on a `MemoryDisk`, with the disk's `later` in place of the writer's thread.
 * To crash between a write and its sync, call `disk.failAfter(n)` and catch the `DiskFault`.
 */
export function openMemoryStorage(disk, clock, segmentBytes = 2048) {
  const { recovered, tail } = recover(disk);
  const log = new LogAppender(disk, tail, segmentBytes);
  const waiting = [];
  const send = (record, synced) => {
    if (waiting.push({ record, synced }) > 1) return;
    disk.inBackground(() => {
      const batch = waiting.splice(0);
      log.commit(batch.map(({ record }) => record));
      for (const { synced } of batch) synced?.();
    });
  };
  const store = {
    write: (write, synced) => send(encodeWrite(write), synced),
    compact: (throughIndex) => send(encodeRecord({ kind: "compact", throughIndex })),
    close: (done) => send(encodeRecord({ kind: "stopped" }), done),
  };
  return { recovered, store, snapshots: new SnapshotFiles(disk, clock) };
}
