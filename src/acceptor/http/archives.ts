import { ServerError } from "../../base/errors.js";
import {
  type ArchivedConfig,
  ArchiveError,
  type ArchiveLayout,
  type ArchiveOutcome,
  archivedBytes,
  type ReadArchive,
} from "../../model/archive.js";
import { fromParcels, memoryOf, type Parcels, toParcels } from "../../runtime/parcels.js";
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
    return this.inSlot(async () => {
      const [configs, unrecognized] = await this.run<[Parcels, Parcels]>("read", bytes);
      return { configs: await fromParcels(configs), unrecognized: await fromParcels(unrecognized) };
    });
  }

  /** The configs are gathered only once there is a slot, which bounds how many exports are in memory. */
  write(gather: () => Promise<Iterable<ArchivedConfig>>, layout: ArchiveLayout): Promise<Uint8Array> {
    return this.inSlot(async () => {
      const parcels = await toParcels(await gather(), archivedBytes);
      return this.run("write", { parcels, layout }, memoryOf(parcels));
    });
  }

  private async inSlot<Value>(task: () => Promise<Value>): Promise<Value> {
    if (this.tasks === MAX_TASKS)
      throw new ServerError("overloaded", "too many archives are in progress; retry shortly");
    this.tasks++;
    try {
      return await task();
    } finally {
      this.tasks--;
    }
  }

  private async run<Value>(name: string, task: unknown, moved?: ArrayBuffer[]): Promise<Value> {
    const outcome = await this.thread
      .run<ArchiveOutcome<Value>>(name, task, moved)
      .catch((error) => this.nameLimit(error));
    if ("value" in outcome) return outcome.value;
    throw new ArchiveError(outcome.problem, outcome.message);
  }

  private nameLimit(error: NodeJS.ErrnoException): never {
    const exceeded = (limit: string): ArchiveError =>
      new ArchiveError("too-costly", `the archive needs more than ${limit}; split it into smaller ones`);
    if (error.name === "TimeoutError") throw exceeded(`${this.limits.taskMs / 1000} s`);
    if (error.code === "ERR_WORKER_OUT_OF_MEMORY") throw exceeded(`${this.limits.heapMb} MiB of memory`);
    throw error;
  }
}
