import type { Piscina } from "piscina";
import { ServerError } from "../../base/errors.js";
import {
  type ArchivedConfig,
  ArchiveError,
  type ArchiveLayout,
  type ArchiveOutcome,
  type ReadArchive,
} from "../../model/archive.js";

const IDLE_MS = 5000;
const MAX_TASKS = 3;

/**
 * Reading a large archive's YAML takes seconds, which an acceptor cannot spare. So archives have a
 * thread that exists only while there are any.
 */
export class Archives {
  private pool: Promise<Piscina> | undefined;
  private tasks = 0;

  constructor(private readonly limits = { taskMs: 120_000, heapMb: 1024 }) {}

  read(bytes: Uint8Array): Promise<ReadArchive> {
    return this.run("read", bytes);
  }

  write(configs: ArchivedConfig[], layout: ArchiveLayout): Promise<Uint8Array> {
    return this.run("write", { configs, layout });
  }

  private async startPool(): Promise<Piscina> {
    const { Piscina } = await import("piscina");
    const started = new Piscina({
      filename: new URL("../../../workers/archives.js", import.meta.url).href,
      minThreads: 0,
      maxThreads: 1,
      idleTimeout: IDLE_MS,
      resourceLimits: { maxOldGenerationSizeMb: this.limits.heapMb },
    });
    // The thread keeps no state, so its end between two tasks loses nothing.
    return started.on("error", () => {});
  }

  private async run<Value>(name: string, task: unknown): Promise<Value> {
    if (this.tasks === MAX_TASKS)
      throw new ServerError("overloaded", "too many archives are in progress; retry shortly");
    this.tasks++;
    try {
      this.pool ??= this.startPool();
      const outcome: ArchiveOutcome<Value> = await (await this.pool)
        .run(task, { name, signal: AbortSignal.timeout(this.limits.taskMs) })
        .catch((error) => this.nameLimit(error));
      if ("value" in outcome) return outcome.value;
      throw new ArchiveError(outcome.problem, outcome.message);
    } finally {
      this.tasks--;
    }
  }

  private nameLimit(error: NodeJS.ErrnoException): never {
    const exceeded = (limit: string): ArchiveError =>
      new ArchiveError("too-costly", `the archive needs more than ${limit}; split it into smaller ones`);
    if (error.name === "AbortError") throw exceeded(`${this.limits.taskMs / 1000} s`);
    if (error.code === "ERR_WORKER_OUT_OF_MEMORY") throw exceeded(`${this.limits.heapMb} MiB of memory`);
    throw error;
  }
}
