import { once } from "node:events";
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

type Command = { step: "prepare" | "verify" | "cleanUp" | "interrupt" } | { step: "drive"; seconds: number };
type Answer = { tally?: Tally; failure?: string };

/** The generator thread's side: carries out one command at a time, but an interruption at once. */
export function serveShard(port: MessagePort, { settings, index, progress }: ShardStart): void {
  const interruption = new AbortController();
  let shard: Shard | undefined;
  let load: Load;

  async function carryOut(command: Command): Promise<Answer> {
    const workload = await findWorkload(settings.workload);
    shard ??= new Shard(settings, index, interruption.signal, workload.streamLane);
    if (command.step === "prepare") load = await workload.prepare(shard);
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

  port.on("message", async (command: Command) => {
    if (command.step === "interrupt") interruption.abort(new Error("interrupted"));
    else port.postMessage(await carryOut(command).catch((error: Error) => ({ failure: error.message })));
  });
}

/** The coordinator's handle on one generator thread. */
export class ShardThread {
  readonly #worker: Worker;
  #crash: Error | undefined;

  constructor(start: ShardStart) {
    this.#worker = new Worker(new URL("../../workers/load.js", import.meta.url), { workerData: start });
    this.#worker.on("error", (error) => {
      this.#crash = error;
    });
  }

  async ask(command: Command): Promise<Tally | undefined> {
    if (this.#crash) throw this.#crash;
    this.#worker.postMessage(command);
    const [{ tally, failure }] = (await once(this.#worker, "message")) as [Answer];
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
