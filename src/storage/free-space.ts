import { constants } from "node:os";
import { type Clock, every, type Timer } from "../base/clock.js";
import type { FileSystem } from "../model/storage.js";

export const CHECK_PERIOD_MS = 1000;
/** Space must rise this far past the reserve, so that a node on the line does not flap. */
const RECOVERY_FACTOR = 1.1;

/** The disk is full, or a quota is used up. Node.js has no name for the second, so its number is read. */
export function isOutOfSpace(error: unknown): boolean {
  const { code, errno = 0 } = error as NodeJS.ErrnoException;
  return code === "ENOSPC" || -errno === constants.errno.EDQUOT;
}

/** False if the writing failed for want of space, when a part of it may have been done. */
export function fitted(write: () => void): boolean {
  try {
    write();
    return true;
  } catch (error) {
    if (isOutOfSpace(error)) return false;
    throw error;
  }
}

export interface Space {
  full: boolean;
  freeBytes: number;
  neededBytes: number;
}

/**
 * Reports when the disk becomes too full for new writes, at once if it is already, and when it no
 * longer is. Beyond the reserve there must be room for the next snapshot, which is what frees the log.
 * It opens no file, as clients may be holding every descriptor that the process is allowed.
 */
export function watchFreeSpace(
  files: Pick<FileSystem, "freeBytes">,
  clock: Clock,
  { reserveBytes, snapshotBytes }: { reserveBytes: number; snapshotBytes(): number },
  onChange: (space: Space) => void,
): Timer {
  let full = false;
  const check = (): void => {
    const freeBytes = files.freeBytes();
    const neededBytes = Math.ceil(reserveBytes * (full ? RECOVERY_FACTOR : 1)) + snapshotBytes();
    const wasFull = full;
    full = freeBytes < neededBytes;
    if (full !== wasFull) onChange({ full, freeBytes, neededBytes });
  };
  check();
  return every(clock, CHECK_PERIOD_MS, check);
}
