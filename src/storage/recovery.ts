import { ServerError } from "../base/errors.js";
import type { Recovered } from "../model/raft-ports.js";
import type { FileSystem } from "../model/storage.js";
import { checkFormat, createAtomically, damaged, FORMAT_VERSION, UNFINISHED } from "./format.js";
import { addSegment } from "./log-appender.js";
import { type LogTail, segmentName, segmentSequences } from "./log-records.js";
import { LogReplay } from "./log-replay.js";
import { SNAPSHOT_NAME, verifySnapshot } from "./snapshot-files.js";

/** Written once the first segment exists, so it also tells a lost log from a new directory. */
const FORMAT_NAME = "format";

export interface Recovery {
  recovered: Recovered;
  tail: LogTail;
  droppedTornBatch: boolean;
}

export function markFormat(files: FileSystem): void {
  createAtomically(files, FORMAT_NAME, [Buffer.from(`muster ${FORMAT_VERSION}\n`)]);
}

function checkDirectoryFormat(files: FileSystem): void {
  const file = files.open(FORMAT_NAME);
  const version = /^muster (\d+)\s*$/.exec(file.read(0, 64).toString())?.[1];
  file.close();
  if (version === undefined) throw damaged(files, FORMAT_NAME, "does not name a data format of Muster");
  checkFormat(files, FORMAT_NAME, Number(version));
}

/**
 * Reads a locked data directory back, or sets up a new one. What it returns is synced. A directory
 * that it refuses, with `cannot-start`, is left as it was.
 */
export function recover(files: FileSystem): Recovery {
  try {
    return readBack(files);
  } catch (cause) {
    const { syscall, message } = cause as NodeJS.ErrnoException;
    if (syscall === undefined) throw cause;
    throw new ServerError("cannot-start", `cannot recover ${files.pathOf("")}: ${message}`, { cause });
  }
}

function readBack(files: FileSystem): Recovery {
  const names = files.list();
  const formatted = names.includes(FORMAT_NAME);
  if (formatted) checkDirectoryFormat(files);
  const snapshot = names.includes(SNAPSHOT_NAME) ? verifySnapshot(files) : undefined;
  const sequences = segmentSequences(names);
  if (sequences.length === 0 && (formatted || snapshot)) throw damaged(files, "log-*", "is missing");

  const replay = new LogReplay(files, sequences);
  const { tail, entries } = replay;
  const firstIndex = tail.lastIndex - entries.length + 1;
  if (firstIndex > (snapshot?.index ?? 0) + 1) {
    const oldest = sequences[0] as number;
    const segment = oldest > 1 ? `, or ${segmentName(oldest - 1)} is missing` : "";
    throw damaged(files, SNAPSHOT_NAME, `is missing or old${segment}: the log begins at entry ${firstIndex}`);
  }

  for (const name of names.filter(isLeftOver)) files.remove(name);
  // A killed process may have left a rename that is visible and not yet durable.
  files.sync();
  const droppedTornBatch = sequences.length > 0 && replay.repair();
  if (sequences.length === 0) addSegment(files, tail);
  if (!formatted) markFormat(files);
  return { recovered: { state: tail.state ?? undefined, snapshot, entries }, tail, droppedTornBatch };
}

function isLeftOver(name: string): boolean {
  return (
    name.endsWith(UNFINISHED) && ["log-", SNAPSHOT_NAME, FORMAT_NAME].some((own) => name.startsWith(own))
  );
}
