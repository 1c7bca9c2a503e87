import { ServerError } from "../../base/errors.js";
import {
  type ArchivedConfig,
  ArchiveError,
  type ArchiveLayout,
  type ArchiveOutcome,
  type ReadArchive,
} from "../../model/archive.js";
import { TaskThread } from "../../runtime/task-thread.js";

const ENTRY = new URL("../../../workers/archives.js", import.meta.url);
const IDLE_MS = 5000;
const MAX_TASKS = 3;

/**
 * Reading a large archive's YAML takes seconds, which an acceptor cannot spare. So archives have a
 * thread that exists only while there are any.
 */
export class Archives {
  private readonly thread: TaskThread;
  private tasks = 0;

  constructor(private readonly limits = { taskMs: 120_000, heapMb: 1024 }) {
    this.thread = new TaskThread({ entry: ENTRY, idleMs: IDLE_MS, ...limits });
  }

  read(bytes: Uint8Array): Promise<ReadArchive> {
    return this.run("read", bytes);
  }

  write(configs: ArchivedConfig[], layout: ArchiveLayout): Promise<Uint8Array> {
    return this.run("write", { configs, layout });
  }

  private async run<Value>(name: string, task: unknown): Promise<Value> {
    if (this.tasks === MAX_TASKS)
      throw new ServerError("overloaded", "too many archives are in progress; retry shortly");
    this.tasks++;
    try {
      const outcome = await this.thread
        .run<ArchiveOutcome<Value>>(name, task)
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
    if (error.name === "TimeoutError") throw exceeded(`${this.limits.taskMs / 1000} s`);
    if (error.code === "ERR_WORKER_OUT_OF_MEMORY") throw exceeded(`${this.limits.heapMb} MiB of memory`);
    throw error;
  }
}
