import { randomBytes, randomInt } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseAddress } from "../client/address.js";
import { Login } from "../client/login.js";
import type { Tally } from "./drive.js";
import { type Measurement, type Result, summarize } from "./result.js";
import { NUMERIC_SETTINGS, type Numbers, resolveNumbers, type Settings } from "./settings.js";
import { ShardThread } from "./shard-thread.js";
import { usageOf } from "./usage.js";
import { times, type Workload } from "./workload.js";
import { findWorkload } from "./workloads/index.js";

export type Phase = "preparing" | "warming up" | "measuring" | "verifying" | "cleaning up";

export interface LoadOptions extends Partial<Numbers>, Pick<Settings, "workload" | "addresses"> {
  verify?: boolean;
  /** Logs in once, so the run must be shorter than the server lets a token last. */
  login?: { username: string; password: string } | undefined;
  /** The server's processes, if they run on this host. */
  pids?: number[];
  /** By the wall clock: when to begin warming up, so that runs on several hosts coincide. */
  startAtMs?: number | undefined;
  /** Ends the run early. It still cleans up, and then rejects. */
  signal?: AbortSignal;
  /** Awaited before each phase, outside the measured time. */
  onPhase?(phase: Phase, settings: Settings): unknown;
  /** Called each second with the operations that succeeded in it. */
  onProgress?(phase: Phase, operations: number): void;
}

/** Twice this is well within the 15 s after which an instance without heartbeats turns unhealthy. */
const KEEP_ALIVE_MS = 2000;
const WARMUP_SLICE_SECONDS = 2;
/** A server is steady once this many slices in a row have failed to beat its best cost by the margin. */
const STEADY_SLICES = 3;
const STEADY_MARGIN = 0.95;

function resolveSettings(options: LoadOptions, workload: Workload): Settings {
  if (options.addresses.length === 0) throw new RangeError("give at least one address");
  for (const address of options.addresses) parseAddress(address);
  if (options.startAtMs !== undefined && !(options.startAtMs > Date.now())) {
    throw new RangeError("the time to start has passed");
  }
  const numbers = resolveNumbers(options, workload.defaults ?? {});
  return {
    ...numbers,
    threads: workload.oneThread ? 1 : Math.min(numbers.threads, numbers.connections),
    seed: numbers.seed || randomInt(1, NUMERIC_SETTINGS.seed.max),
    workload: options.workload,
    addresses: options.addresses,
    namespace: `muster-bench-${randomBytes(6).toString("hex")}`,
    verify: options.verify ?? true,
  };
}

class Run {
  readonly #problems: string[] = [];
  readonly #progress = new BigInt64Array(new SharedArrayBuffer(8));
  readonly #threads: ShardThread[];
  readonly #pids: number[];
  #phase: Phase = "preparing";

  constructor(
    private readonly options: LoadOptions,
    private readonly workload: Workload,
    private readonly settings: Settings,
  ) {
    this.#pids = options.pids ?? [];
    this.#threads = times(
      settings.threads,
      (index) => new ShardThread({ settings, index, progress: this.#progress }),
    );
  }

  async complete(): Promise<Result> {
    const { signal, onProgress } = this.options;
    const interrupt = (): void => {
      for (const thread of this.#threads) thread.interrupt();
    };
    signal?.addEventListener("abort", interrupt);
    const ticker = setInterval(
      () => onProgress?.(this.#phase, Number(Atomics.exchange(this.#progress, 0, 0n))),
      1000,
    );
    const [outcome] = await Promise.allSettled([this.#throughVerifying()]);
    try {
      await this.#enter("cleaning up");
    } finally {
      await this.#askAll({ step: "cleanUp" }).catch((error: Error) => {
        this.#problems.push(`data may be left in namespace ${this.settings.namespace}: ${error.message}`);
      });
      clearInterval(ticker);
      signal?.removeEventListener("abort", interrupt);
      await Promise.all(this.#threads.map((thread) => thread.stop()));
    }
    if (outcome.status === "fulfilled") return { ...outcome.value, problems: this.#problems };
    throw new Error([outcome.reason.message, ...this.#problems].join("; "), { cause: outcome.reason });
  }

  async #throughVerifying(): Promise<Omit<Result, "problems">> {
    const { settings } = this;
    const residentBytesBefore = this.#pids.length > 0 ? (await usageOf(this.#pids)).residentBytes : undefined;
    await this.#enter("preparing");
    await this.#askAll({ step: "prepare" });
    await this.#awaitStart();
    await this.#enter("warming up");
    const warmup = await this.#warmUp();
    await this.#enter("measuring");
    const measurement = await this.#measure(settings.duration);
    if (measurement.operations === 0) this.#problems.push("no operation succeeded");
    await this.#enter("verifying");
    const verifiedAfterMs = settings.verify ? await this.#verify() : undefined;
    const { accessToken: _, ...shown } = settings;
    return {
      settings: shown,
      host: hostname(),
      ...measurement,
      warmup,
      residentBytesBefore,
      verifiedAfterMs,
    };
  }

  async #awaitStart(): Promise<void> {
    const { startAtMs, signal } = this.options;
    if (startAtMs === undefined) return;
    const lateMs = Date.now() - startAtMs;
    if (lateMs > 0) throw new Error(`preparing ended ${Math.ceil(lateMs / 1000)} s after the time to start`);
    for (let leftMs = -lateMs; leftMs > 0 && !signal?.aborted; leftMs = startAtMs - Date.now()) {
      await sleep(Math.min(KEEP_ALIVE_MS, leftMs), undefined, { signal }).catch(() => {});
      if (leftMs > 2 * KEEP_ALIVE_MS && !signal?.aborted) await this.#askAll({ step: "keepAlive" });
    }
  }

  async #warmUp(): Promise<Result["warmup"]> {
    const { warmup, maxWarmup } = this.settings;
    if (this.workload.once) return { seconds: 0 };
    let seconds = warmup > 0 ? (await this.#measure(warmup)).seconds : 0;
    if (maxWarmup <= warmup) return { seconds };
    let bestCost = Infinity;
    let slicesWithoutGain = 0;
    while (seconds < maxWarmup && slicesWithoutGain < STEADY_SLICES && this.#problems.length === 0) {
      const slice = await this.#measure(WARMUP_SLICE_SECONDS);
      const cost = slice.server?.cpuMicrosPerOperation ?? slice.latencyMs.p50;
      slicesWithoutGain = cost < bestCost * STEADY_MARGIN ? 0 : slicesWithoutGain + 1;
      bestCost = Math.min(bestCost, cost);
      seconds += slice.seconds;
    }
    return { seconds, steady: slicesWithoutGain === STEADY_SLICES };
  }

  async #measure(seconds: number): Promise<Measurement> {
    const serverBefore = await usageOf(this.#pids);
    const generatorBefore = process.cpuUsage();
    const startedMs = Date.now();
    const startMs = performance.now();
    const tallies = (await this.#askAll({ step: "drive", seconds })) as Tally[];
    const elapsedMs = performance.now() - startMs;
    const { user, system } = process.cpuUsage(generatorBefore);
    const server = await usageOf(this.#pids);
    this.options.signal?.throwIfAborted();
    const measurement = summarize(tallies, {
      startedMs,
      seconds: elapsedMs / 1000,
      generatorCpuMs: (user + system) / 1000,
      server: this.#pids.length > 0 ? { ...server, cpuMs: server.cpuMs - serverBefore.cpuMs } : undefined,
    });
    const { errors, firstError } = measurement;
    if (errors > 0)
      this.#problems.push(`${errors} operations failed while ${this.#phase}, the first with: ${firstError}`);
    return measurement;
  }

  async #verify(): Promise<number | undefined> {
    const startMs = performance.now();
    try {
      await this.#askAll({ step: "verify" });
      return performance.now() - startMs;
    } catch (error) {
      this.#problems.push(`reading back failed: ${(error as Error).message}`);
      return undefined;
    }
  }

  async #enter(phase: Phase): Promise<void> {
    if (phase !== "cleaning up") this.options.signal?.throwIfAborted();
    this.#phase = phase;
    await this.options.onPhase?.(phase, this.settings);
  }

  /** Waits for every thread even if one fails, so that none is still at work when the next step begins. */
  async #askAll(command: Parameters<ShardThread["ask"]>[0]): Promise<(Tally | undefined)[]> {
    const answers = this.#threads.map((thread) => thread.ask(command));
    await Promise.allSettled(answers);
    return Promise.all(answers);
  }
}

/** Runs a workload in a namespace of its own. Rejects if it could not be measured; see `problems` otherwise. */
export async function runLoad(options: LoadOptions): Promise<Result> {
  const workload = await findWorkload(options.workload);
  const settings = resolveSettings(options, workload);
  const { login } = options;
  const timeoutMs = settings.timeout * 1000;
  const accessToken =
    login && (await new Login({ ...login, timeoutMs }).token(settings.addresses[0] as string));
  return new Run(options, workload, { ...settings, accessToken }).complete();
}
