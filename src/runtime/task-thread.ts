import type { Piscina } from "piscina";

export interface TaskThreadOptions {
  /** A module that exports a function for each kind of task. */
  entry: URL;
  idleMs: number;
  heapMb?: number;
  /** Counted from a task's turn. Past it, the task rejects with a `TimeoutError`. */
  taskMs?: number;
}

/**
 * Runs tasks one after another on a thread that exists only while there are any. They wait here and
 * not in piscina, which leaves its queue unserved when the only thread of a pool with no minimum ends.
 */
export class TaskThread {
  private pool: Promise<Piscina> | undefined;
  private last: Promise<unknown> = Promise.resolve();
  private running: AbortController | undefined;
  private stopped = false;

  constructor(private readonly options: TaskThreadOptions) {}

  /** The caller bounds how many wait. The memory in `transferList` is moved to the thread, and not copied. */
  run<Value>(name: string, task: unknown, transferList: ArrayBuffer[] = []): Promise<Value> {
    const result = this.last.then(() => this.runNow<Value>(name, task, transferList));
    // Without the value, which may be a whole archive.
    this.last = result.then(
      () => {},
      () => {},
    );
    return result;
  }

  /** The tasks that are left reject. */
  async stop(): Promise<void> {
    this.stopped = true;
    await (await this.pool)?.destroy();
  }

  private async runNow<Value>(name: string, task: unknown, transferList: ArrayBuffer[]): Promise<Value> {
    if (this.stopped) throw new Error("the thread has been stopped");
    this.pool ??= this.openPool();
    const pool = await this.pool;
    const { taskMs } = this.options;
    const running = new AbortController();
    const { signal } = running;
    this.running = running;
    const timer =
      taskMs && setTimeout(() => running.abort(new DOMException("took too long", "TimeoutError")), taskMs);
    try {
      return await pool.run(task, { name, signal, transferList });
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      clearTimeout(timer);
    }
  }

  private async openPool(): Promise<Piscina> {
    const { Piscina } = await import("piscina");
    const { entry, idleMs, heapMb } = this.options;
    const pool = new Piscina({
      filename: entry.href,
      minThreads: 0,
      maxThreads: 1,
      idleTimeout: idleMs,
      recordTiming: false,
      resourceLimits: { maxOldGenerationSizeMb: heapMb },
    });
    // A thread that cannot start, as when descriptors have run out, is told of here and not to its task.
    return pool.on("error", (error) => this.running?.abort(error));
  }
}
