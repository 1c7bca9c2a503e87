import type { Piscina } from "piscina";
import { ServerError } from "../../base/errors.js";
import {
  type ArchivedConfig,
  ArchiveError,
  type ArchiveLayout,
  type ArchiveOutcome,
  type ReadArchive,
} from "../../model/archive.js";

/*
 * Reading a large archive's YAML takes seconds, which an acceptor cannot spare. So archives have a
 * thread that exists only while there are any.
 */

const IDLE_MS = 5000;
const TASK_MS = 120_000;
const HEAP_MB = 1024;
const MAX_TASKS = 3;

let pool: Promise<Piscina> | undefined;
let tasks = 0;

async function startPool(): Promise<Piscina> {
  const { Piscina } = await import("piscina");
  const started = new Piscina({
    filename: new URL("../../../workers/archives.js", import.meta.url).href,
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: IDLE_MS,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
  // The thread keeps no state, so its end between two tasks loses nothing.
  return started.on("error", () => {});
}

async function run<Value>(name: string, task: unknown): Promise<Value> {
  if (tasks === MAX_TASKS)
    throw new ServerError("overloaded", "too many archives are in progress; retry shortly");
  tasks++;
  try {
    pool ??= startPool();
    const outcome: ArchiveOutcome<Value> = await (await pool).run(task, {
      name,
      signal: AbortSignal.timeout(TASK_MS),
    });
    if ("value" in outcome) return outcome.value;
    throw new ArchiveError(outcome.problem, outcome.message);
  } finally {
    tasks--;
  }
}

export function readArchive(bytes: Uint8Array): Promise<ReadArchive> {
  return run("read", bytes);
}

export function writeArchive(configs: ArchivedConfig[], layout: ArchiveLayout): Promise<Uint8Array> {
  return run("write", { configs, layout });
}
