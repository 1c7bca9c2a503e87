import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { usageOf } from "../src/load/usage.js";
import { retry } from "../src/load/waiting.js";
import { cycle } from "../src/load/workload.js";
import { type Contender, probe, withStore } from "./contenders.js";
import { reservePort, ServerProcess } from "./server-process.js";

const READY_TIMEOUT_MS = 180_000;
const READY_AGAIN_MS_PER_NODE = 10_000;
const READY_POLL_MS = 20;
/** A node of r-nacos says that it is ready while still joining, and a write made then never reaches it. */
const JOINING_MS = 3000;
/** r-nacos says that it is ready before it has elected itself. */
const LEAST_AGE_MS = 1500;
const QUIET = { windowMs: 250, cpuMs: 30, windows: 12 };

export class NotReadyError extends Error {}

/** One contender's nodes, on loopback, started when first needed. */
export class Deployment {
  /** What has run since the processes started. */
  readonly warmed = new Set<string>();
  readonly addresses: string[];
  readonly #nodes: (ServerProcess | undefined)[];
  #startedAtMs = 0;

  static async create(contender: Contender, nodeCount: number, directory: string): Promise<Deployment> {
    const ports: number[] = [];
    while (ports.length < nodeCount) ports.push(await reservePort());
    return new Deployment(contender, ports, directory);
  }

  private constructor(
    readonly contender: Contender,
    private readonly ports: number[],
    private readonly directory: string,
  ) {
    this.addresses = ports.map((port) => `127.0.0.1:${port}`);
    this.#nodes = ports.map(() => undefined);
  }

  get pids(): number[] {
    return this.ports.map((_, index) => this.node(index).pid);
  }

  node(index: number): ServerProcess {
    return cycle(this.#nodes, index) as ServerProcess;
  }

  /** Thaws the nodes, starts any that are not running, and resolves when all are ready; in a cluster, to write. */
  async start(): Promise<void> {
    const clustered = this.ports.length > 1;
    const founding = this.#nodes.includes(undefined);
    const starting = this.#nodes.some((node) => !node || node.ended.aborted);
    const timeoutMs = starting ? READY_TIMEOUT_MS : READY_AGAIN_MS_PER_NODE * this.ports.length;
    for (const [index, port] of this.ports.entries()) {
      const node = this.#nodes[index];
      if (node && !node.ended.aborted) {
        node.thaw();
        continue;
      }
      const home = join(this.directory, String(port));
      const members = clustered ? this.addresses.join(",") : undefined;
      this.#nodes[index] = new ServerProcess(
        this.contender.command(port, join(home, "data"), members),
        home,
        this.contender.login?.password,
      );
      this.#startedAtMs = performance.now();
      this.warmed.clear();
    }
    const anyEnded = AbortSignal.any(this.ports.map((_, index) => this.node(index).ended));
    const awaitAll = async (check: (address: string) => Promise<void>): Promise<void> => {
      for (const address of this.addresses)
        await retry(() => check(address), timeoutMs, READY_POLL_MS, anyEnded).catch((cause: Error) => {
          throw new NotReadyError(`${address} is not ready: ${cause.message}`, { cause });
        });
    };
    const { kind } = this.contender;
    await awaitAll((address) => probe(kind, address));
    if (!clustered) return;
    if (founding) await sleep(JOINING_MS);
    await awaitAll((address) =>
      withStore(kind, address, (store) => store.write("ready", String(Date.now()))),
    );
  }

  /** Waits a few seconds at most for leftover work, so that it is not charged to the next measurement. */
  async settle(): Promise<void> {
    await sleep(Math.max(0, this.#startedAtMs + LEAST_AGE_MS - performance.now()));
    for (let window = 0; window < QUIET.windows; window++) {
      const before = await usageOf(this.pids);
      await sleep(QUIET.windowMs);
      if ((await usageOf(this.pids)).cpuMs - before.cpuMs <= QUIET.cpuMs * this.ports.length) return;
    }
  }

  freeze(): void {
    for (const node of this.#nodes) node?.freeze();
  }

  async stop(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    await Promise.all(this.#nodes.map((node) => node?.stop(signal)));
    this.warmed.clear();
  }

  /** Stops the nodes and deletes their data. Only Muster is given time, in which it writes any profile. */
  async wipe(): Promise<void> {
    await this.stop(this.contender.kind === "muster" ? "SIGTERM" : "SIGKILL");
    await rm(this.directory, { recursive: true, force: true });
  }

  async replace(): Promise<Deployment> {
    await this.wipe();
    return Deployment.create(this.contender, this.ports.length, this.directory);
  }
}
