import { ServerError } from "../base/errors.js";
import type { FileSystem } from "../model/storage.js";

/** Of the directory and of every file in it. */
export const FORMAT_VERSION = 1;

/** A file has this ending until it is whole and synced. Start-up removes what a crash left. */
export const UNFINISHED = ".unfinished";

export function damaged(files: FileSystem, name: string, finding: string): ServerError {
  return new ServerError(
    "cannot-start",
    `${files.pathOf(name)} ${finding}. To rejoin a cluster whose other nodes are healthy, move ` +
      `${files.pathOf("")} aside and start this node again: it comes back empty and copies their data. ` +
      "For a standalone node, restore a backup with `muster restore`.",
  );
}

export function checkFormat(files: FileSystem, name: string, format: number): void {
  if (format === FORMAT_VERSION) return;
  throw new ServerError(
    "cannot-start",
    `${files.pathOf(name)} has data format ${format}, and this release reads only format ${FORMAT_VERSION}. ` +
      "Run the release that wrote it, or a later one.",
  );
}

/** After a crash, the file is either whole or absent. */
export function createAtomically(files: FileSystem, name: string, pieces: Iterable<Uint8Array>): void {
  const file = files.create(name + UNFINISHED);
  try {
    let end = 0;
    for (const piece of pieces) {
      file.write(end, piece);
      end += piece.length;
    }
    file.sync();
  } finally {
    file.close();
  }
  files.rename(name + UNFINISHED, name);
  files.sync();
}
