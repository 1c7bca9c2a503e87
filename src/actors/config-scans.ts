import type { Clock } from "../base/clock.js";
import type { Scan } from "../config/queries.js";
import type { FrozenTables, Tables } from "../config/tables.js";
import type { Reply } from "../runtime/mailbox.js";

const SLICE_MS = 4;
/** Each holds one of the store's read transactions. More than one, so that a quick scan can pass a slow one. */
const MAX_RUNNING = 8;
const MAX_WAITING = 1000;

interface Job {
  read(rows: FrozenTables): Scan<unknown>;
  reply: Reply<unknown>;
}

/** Runs long reads a slice at a time, so that they hold up neither writes nor discovery. */
export class ConfigScans {
  private readonly waiting: Job[] = [];
  private readonly running: { scan: Iterator<undefined, unknown>; reply: Reply<unknown> }[] = [];
  private scheduled = false;
  private stopped = false;

  constructor(
    private readonly tables: Tables,
    private readonly clock: Clock,
  ) {}

  run<Result>(read: (rows: FrozenTables) => Scan<Result>, reply: Reply<Result>): void {
    if (this.stopped) return;
    if (this.waiting.length >= MAX_WAITING) {
      reply.fail({ code: "overloaded", message: "too many searches are waiting; retry shortly" });
      return;
    }
    this.waiting.push({ read, reply });
    this.schedule();
  }

  stop(): void {
    this.stopped = true;
    this.waiting.length = 0;
    for (const { scan } of this.running.splice(0)) scan.return?.();
  }

  private schedule(): void {
    if (this.scheduled || this.running.length + this.waiting.length === 0) return;
    this.scheduled = true;
    this.clock.defer(() => {
      this.scheduled = false;
      this.runSlice();
      this.schedule();
    });
  }

  private runSlice(): void {
    const endMs = this.clock.monotonicMs() + SLICE_MS;
    const fresh = this.running.length < MAX_RUNNING ? this.waiting.shift() : undefined;
    const job = fresh ? { scan: this.tables.scan(fresh.read), reply: fresh.reply } : this.running.shift();
    if (!job) return;
    let step = job.scan.next();
    while (!step.done && this.clock.monotonicMs() < endMs) step = job.scan.next();
    if (step.done) job.reply.ok(step.value);
    else this.running.push(job);
  }
}
