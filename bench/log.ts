import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LogWriter } from "../src/actors/log-writer.js";
import { figure } from "../src/load/report.js";
import { LocalFileSystem } from "../src/storage/local-file-system.js";
import { recover } from "../src/storage/recovery.js";

// The ring and the log alone: node dist/bench/log.js [DIRECTORY on the disk to measure]

const ENTRY = Buffer.alloc(256, "entry");
const DURATION_MS = 3000;
const COMPACT_EVERY = 100_000;

/** Each write waits for its sync before its successor is made, and old segments go, as under Raft. */
async function measure(directory: string, writesInFlight: number, entriesPerWrite: number): Promise<string> {
  let syncs = 0;
  let lastIndex = 0;
  let compactedIndex = 0;
  const writer = new LogWriter(directory, recover(new LocalFileSystem(directory)).tail, {
    onSynced: () => syncs++,
    onFailure(error: Error): void {
      throw error;
    },
  });
  const write = (): Promise<void> => {
    const entries = Array.from({ length: entriesPerWrite }, () => ({
      index: ++lastIndex,
      term: 1,
      data: ENTRY,
    }));
    if (lastIndex - compactedIndex >= COMPACT_EVERY) {
      writer.compact(compactedIndex);
      compactedIndex = lastIndex;
    }
    return new Promise((resolve) => writer.write({ entries }, resolve));
  };
  await write();

  const startMs = performance.now();
  const startCpu = process.cpuUsage();
  const keepWriting = async (): Promise<void> => {
    while (performance.now() - startMs < DURATION_MS) await write();
  };
  await Promise.all(Array.from({ length: writesInFlight }, keepWriting));
  const seconds = (performance.now() - startMs) / 1000;
  const { user, system } = process.cpuUsage(startCpu);
  await writer.close();
  const entries = lastIndex - entriesPerWrite;
  const figures = [entries / seconds, syncs / seconds, (user + system) / entries].map(figure);
  return `| ${writesInFlight * entriesPerWrite} | ${entriesPerWrite} | ${figures.join(" | ")} |`;
}

console.log(
  "| Entries in flight | Per record | Entries/s | Syncs/s | CPU per entry, µs |\n|---|---|---|---|---|",
);
for (const [writesInFlight, entriesPerWrite] of [
  [1, 1],
  [256, 1],
  [4, 64],
  [32, 64],
] as const) {
  const directory = mkdtempSync(join(process.argv[2] ?? tmpdir(), "muster-bench-"));
  try {
    console.log(await measure(directory, writesInFlight, entriesPerWrite));
  } finally {
    rmSync(directory, { recursive: true });
  }
}
