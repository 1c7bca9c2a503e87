import { randomBytes } from "node:crypto";
import { open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { UNFINISHED } from "./format.js";
import { PRIVATE_FILE_MODE, syncDirectory } from "./local-file-system.js";

/** One great sync at the end would hold up the log's, where they share a disk. */
const SYNC_EVERY_BYTES = 8 * 2 ** 20;

/**
 * The file gets its name only once it is whole, synced and passed by `vet`, which may throw. Until
 * then it has that name with a random part and `.unfinished`, and a failure removes it.
 */
export async function saveBackup(
  path: string,
  bytes: AsyncIterable<Uint8Array>,
  vet?: (unfinishedPath: string) => void,
): Promise<void> {
  const unfinished = `${path}.${randomBytes(4).toString("hex")}${UNFINISHED}`;
  const file = await open(unfinished, "wx", PRIVATE_FILE_MODE);
  try {
    let unsyncedBytes = 0;
    for await (const piece of bytes) {
      await file.appendFile(piece);
      unsyncedBytes += piece.length;
      if (unsyncedBytes < SYNC_EVERY_BYTES) continue;
      await file.datasync();
      unsyncedBytes = 0;
    }
    await file.datasync();
    await file.close();
    vet?.(unfinished);
    await rename(unfinished, path);
  } catch (error) {
    await file.close();
    await rm(unfinished, { force: true });
    throw error;
  }
  await syncDirectory(dirname(path));
}
