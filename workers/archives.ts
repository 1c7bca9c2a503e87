import {
  type ArchivedConfig,
  ArchiveError,
  type ArchiveLayout,
  type ArchiveOutcome,
  type ReadArchive,
} from "../src/model/archive.js";
import { layOut, readLayout } from "../src/wire/archive-layout.js";
import { unzip, zip } from "../src/wire/archive-zip.js";

async function outcomeOf<Value>(task: () => Promise<Value>): Promise<ArchiveOutcome<Value>> {
  try {
    return { value: await task() };
  } catch (error) {
    if (error instanceof ArchiveError) return { problem: error.problem, message: error.message };
    throw error;
  }
}

export function read(bytes: Uint8Array): Promise<ArchiveOutcome<ReadArchive>> {
  return outcomeOf(async () =>
    readLayout(await unzip(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length))),
  );
}

export function write(task: {
  configs: ArchivedConfig[];
  layout: ArchiveLayout;
}): Promise<ArchiveOutcome<Uint8Array>> {
  return outcomeOf(() => zip(layOut(task.configs, task.layout)));
}
