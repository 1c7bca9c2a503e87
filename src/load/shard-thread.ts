import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type MessagePort, Worker } from "node:worker_threads";
import { drive, type Tally } from "./drive.js";
import type { Settings } from "./settings.js";
import { Shard } from "./shard.js";
import type { Load } from "./workload.js";
import { findWorkload } from "./workloads/index.js";

export interface ShardStart {
  settings: Settings;
  index: number;
  /** Shared by all shards: the count of successful operations, for showing progress. */
  progress: BigInt64Array;
}

type Command =
  { step: "prepare" | "keepAlive" | "verify" | "cleanUp" | "interrupt" } | { step: "drive"; seconds: number };
type Answer = { tally?: Tally; failure?: string };

function checked(load: Load): Load {
  const { lanes, verify } = load ?? {};
  const parts = Array.isArray(lanes) && lanes.length > 0 ? [...lanes, verify] : [undefined];
  if (parts.every((part) => typeof part === "function")) return load;
  throw new TypeError(
    "prepare() must return { lanes, verify }: a list of one or more functions, and a function",
  );
}

/** The generator thread's side: carries out one command at a time, but an interruption at once. */
export function serveShard(port: MessagePort, { settings, index, progress }: ShardStart): void {
  const interruption = new AbortController();
  let shard: Shard | undefined;
  let load: Load;

  async function carryOut(command: Command): Promise<Answer> {
    const workload = await findWorkload(settings.workload);
    shard ??= new Shard(settings, index, interruption.signal, workload.streamLane);
    if (command.step === "prepare") load = checked(await workload.prepare(shard));
    if (command.step === "keepAlive") await load.keepAlive?.();
    if (command.step === "verify") await load.verify();
    if (command.step === "cleanUp") await shard.cleanUp();
    if (command.step !== "drive") return {};
    const tally = await drive(load.lanes, {
      ...workload,
      seconds: command.seconds,
      rate: settings.rate / settings.threads,
      signal: shard.signal,
      onSuccess: () => Atomics.add(progress, 0, 1n),
    });
    return { tally };
  }

  // A user's workload may never end a step, and an interrupted run must still get to its cleaning up.
  const abandoned = once(interruption.signal, "abort")
    .then(() => sleep(settings.timeout * 1000))
    .then((): Answer => ({ failure: "interrupted" }));

  port.on("message", async (command: Command) => {
    if (command.step === "interrupt") return interruption.abort(new Error("interrupted"));
    const answer = carryOut(command).catch((error: unknown) => ({
      failure: error instanceof Error ? error.message : String(error),
    }));
    port.postMessage(await (command.step === "cleanUp" ? answer : Promise.race([answer, abandoned])));
  });
}

/** The coordinator's handle on one generator thread. */
export class ShardThread {
  readonly #worker: Worker;
  /** Rejects when the thread has gone. */
  readonly #ended: Promise<never>;

  constructor(start: ShardStart) {
    const entry = new URL("../../workers/load.js", import.meta.url);
    // The generator's own collections count in every latency that it reports, so they are made rare.
    const resourceLimits = { maxYoungGenerationSizeMb: 384 };
    this.#worker = new Worker(entry, { workerData: start, stdout: true, resourceLimits });
    // What a user's workload prints must not get into a result that is being saved.
    this.#worker.stdout.on("data", (text: Buffer) => process.stderr.write(text));
    this.#ended = once(this.#worker, "exit").then(([code]): never => {
      throw new Error(`a generator thread exited with code ${code}`);
    });
    this.#ended.catch(() => {});
  }

  async ask(command: Command): Promise<Tally | undefined> {
    this.#worker.postMessage(command);
    const [{ tally, failure }] = (await Promise.race([once(this.#worker, "message"), this.#ended])) as [
      Answer,
    ];
    if (failure !== undefined) throw new Error(failure);
    return tally;
  }

  interrupt(): void {
    this.#worker.postMessage({ step: "interrupt" } satisfies Command);
  }

  async stop(): Promise<void> {
    await this.#worker.terminate();
  }
}
