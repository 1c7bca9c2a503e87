import { type Clock, every, type Timer } from "../base/clock.js";
import type { FileSystem } from "../model/storage.js";
import { SNAPSHOT_NAME } from "./snapshot-files.js";

const CHECK_PERIOD_MS = 500;
/** Space must rise this far past the reserve, so that a node on the line does not flap. */
const RECOVERY_FACTOR = 1.1;

export interface Space {
  full: boolean;
  freeBytes: number;
  neededBytes: number;
}

function snapshotBytes(files: FileSystem): number {
  if (!files.list().includes(SNAPSHOT_NAME)) return 0;
  const file = files.open(SNAPSHOT_NAME);
  const size = file.size();
  file.close();
  return size;
}

/**
 * Reports when the disk becomes too full for new writes, at once if it is already, and when it no
 * longer is. Beyond the reserve there must be room for the next snapshot, which is what frees the log.
 */
export function watchFreeSpace(
  files: FileSystem,
  clock: Clock,
  reserveBytes: number,
  onChange: (space: Space) => void,
): Timer {
  let full = false;
  const check = (): void => {
    const freeBytes = files.freeBytes();
    const neededBytes = Math.ceil(reserveBytes * (full ? RECOVERY_FACTOR : 1)) + snapshotBytes(files);
    if (freeBytes < neededBytes === full) return;
    full = !full;
    onChange({ full, freeBytes, neededBytes });
  };
  check();
  return every(clock, CHECK_PERIOD_MS, check);
}
