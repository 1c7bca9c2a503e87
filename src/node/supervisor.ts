import { setTimeout as sleep } from "node:timers/promises";
import { MessageChannel, Worker } from "node:worker_threads";
import { ServerError } from "../base/errors.js";
import { ChangeStamps } from "../runtime/change-stamps.js";
import { NodeStatus } from "../runtime/node-status.js";
import type { PostOffice } from "../runtime/post-office.js";
import { DRAIN } from "../runtime/protocols/drain.js";
import { threadAddress } from "../runtime/protocols/thread.js";
import { lockDirectory } from "../storage/directory-lock.js";
import { MAIN, type Thread, threadsOf } from "./placement.js";
import type { Settings } from "./settings/resolve.js";
import { type Channels, openOffice, type WorkerOrders } from "./worker-orders.js";

const ENTRY = new URL("../../workers/actors.js", import.meta.url);
/** Workers inherit the host's flags, and under `--input-type` refuse to run a file. A list may hold no V8 flag. */
const WORKER_FLAGS = process.execArgv.some((flag) => flag.startsWith("--input-type")) ? [] : undefined;
/** Nothing is lost by cutting a stop short: the next start recovers as after a crash. */
const STOP_DEADLINE_MS = 15_000;

const EXIT_DEADLINE_MS = 5000;

/**
 * A worker that is cut off while it opens an HTTP/2 stream makes Node.js abort the whole process. So it is asked
 * to exit between two events, and cut off only if it is stuck.
 */
async function endWorker(worker: Worker): Promise<void> {
  if (worker.threadId < 0) return;
  const exited = new Promise((resolve) => worker.once("exit", resolve));
  const timer = setTimeout(() => void worker.terminate(), EXIT_DEADLINE_MS);
  worker.postMessage("exit");
  await exited;
  clearTimeout(timer);
}

function meshOf(names: string[]): Record<string, Channels> {
  const mesh: Record<string, Channels> = {};
  for (const name of names) {
    const channels: Channels = {};
    for (const [other, theirs] of Object.entries(mesh)) {
      ({ port1: channels[other], port2: theirs[name] } = new MessageChannel());
    }
    mesh[name] = channels;
  }
  return mesh;
}

/** Starts and stops a node's workers. If one dies, it ends them all: nothing is ever restarted in place. */
export class Supervisor {
  readonly status: NodeStatus;
  readonly office: PostOffice;
  /** Settles once every thread has ended, with the cause if the node failed. Never rejects. */
  readonly closed: Promise<Error | undefined>;
  private readonly threads: Thread[];
  private readonly workers: Worker[];
  private end!: (cause?: Error) => void;
  private stopping = false;

  constructor(private readonly settings: Settings) {
    // Several threads write in the directory, so it is locked for longer than any of them lives.
    const lock = lockDirectory(settings.dataDir);
    const statusMemory = NodeStatus.allocate();
    const stampsMemory = ChangeStamps.allocate();
    this.status = new NodeStatus(statusMemory);
    this.status.logLevel = settings.logLevel;
    this.status.hold("starting");
    this.threads = threadsOf(settings);

    const names = [...new Set(this.threads.map(({ worker }) => worker))];
    const mesh = meshOf([MAIN, ...names]);
    this.office = openOffice(MAIN, settings, mesh[MAIN] as Channels);
    this.closed = new Promise<Error | undefined>((resolve) => {
      this.end = resolve;
    }).then(async (cause) => {
      this.status.hold("stopping");
      await Promise.all(this.workers.map(endWorker));
      lock.release();
      return cause;
    });
    this.workers = names.map((worker) =>
      this.spawn({ worker, settings, channels: mesh[worker] as Channels, statusMemory, stampsMemory }),
    );
  }

  /** Rejects only after everything that did start has been freed. */
  async start(): Promise<void> {
    const started = Promise.all(
      this.threads.map(({ name }) => this.office.mailbox(threadAddress(name)).ask("start", undefined)),
    );
    const failed = started.then(
      () => undefined,
      (cause: Error) => {
        this.end(cause);
        return this.closed;
      },
    );
    const cause = await Promise.race([failed, this.closed]);
    if (cause) throw cause;
    this.status.release("starting");
  }

  stop(): void {
    if (this.stopping) return;
    this.stopping = true;
    this.status.hold("draining");
    const allowedMs = this.settings.drainMs + STOP_DEADLINE_MS;
    const late = sleep(allowedMs, undefined, { ref: false }).then(() => {
      throw new Error(`the node did not stop within ${allowedMs / 1000} s`);
    });
    Promise.race([this.stopThreads(), late]).then(() => this.end(), this.end);
  }

  /** Ends every thread where it stands, as a crash would. */
  kill(): void {
    this.end();
  }

  private async stopThreads(): Promise<void> {
    await this.office.mailbox(DRAIN).ask("drainToStop", undefined);
    this.status.hold("stopping");
    for (const kind of new Set(this.threads.map((thread) => thread.kind))) {
      const alike = this.threads.filter((thread) => thread.kind === kind);
      await Promise.all(
        alike.map(({ name }) => this.office.mailbox(threadAddress(name)).ask("stop", undefined)),
      );
    }
  }

  private spawn(orders: WorkerOrders): Worker {
    const hosted = this.threads.filter(({ worker }) => worker === orders.worker);
    const worker = new Worker(ENTRY, {
      name: orders.worker,
      execArgv: WORKER_FLAGS,
      workerData: orders,
      transferList: Object.values(orders.channels),
      resourceLimits: { maxOldGenerationSizeMb: hosted.reduce((sum, { heapMb }) => sum + heapMb, 0) },
    });
    worker.on("error", (cause: Error) => {
      // Its class does not survive the crossing, but its fields do.
      const cannotStart = (cause as ServerError).code === "cannot-start";
      this.end(
        cannotStart
          ? new ServerError("cannot-start", cause.message)
          : new Error(`thread ${orders.worker} failed: ${cause.message}`, { cause }),
      );
    });
    worker.on("exit", (code) => this.end(new Error(`thread ${orders.worker} exited with code ${code}`)));
    return worker;
  }
}
