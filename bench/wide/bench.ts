import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { AdminClient, type Session } from "../../src/client/admin/index.js";
import {
  type ClientOptions,
  Connection,
  type ConnectionOptions,
  MusterClient,
} from "../../src/client/index.js";
import { SeededData } from "../../src/load/data.js";
import { LeanTransport } from "../../src/load/lean-transport.js";
import { muster, musterWithLogin } from "../contenders.js";
import { Deployment } from "../deployment.js";
import type { Hold } from "./hold-probe.js";

/** What a file in `areas/` exports as `area`. It is run once for each scale, on fresh nodes. */
export interface Area {
  serveFlags?: string[];
  /** Turns login on. The bench's clients then act as the first administrator. */
  login?: boolean;
  nodes?: number;
  run(bench: Bench): Promise<void>;
}

export interface Plan {
  scale: number;
  seed: number;
  /** Matched against "door operation". */
  only: RegExp;
  directory: string;
  nodeFlags: string[];
}

export interface Timing {
  door: string;
  operation: string;
  /** The median run's, as the caller saw it. */
  wallMs: number;
  /** The median run's, over all threads of all nodes. */
  cpuMs: number;
  fromMs: number;
  untilMs: number;
  failure?: string;
}

export interface Measured extends Timing {
  hold: Hold | undefined;
}

export type Fields = Record<string, string | number | boolean>;
/** Does the operation once, and throws if the answer is wrong. */
export type Step = (run: number) => Promise<unknown>;

const RUNS = 3;
const TIMEOUT_MS = 60_000;
/** Lets the probes take a reading between two operations. */
const GAP_MS = 15;
const COMMAND = fileURLToPath(new URL("../../src/cli/main.js", import.meta.url));

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] as number;
}

function cpuMsByThread(pids: number[]): Map<string, number> {
  const used = new Map<string, number>();
  for (const pid of pids) {
    for (const thread of readdirSync(`/proc/${pid}/task`)) {
      try {
        used.set(
          thread,
          Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "latin1"), 10) / 1e6,
        );
      } catch {
        // The thread has just ended.
      }
    }
  }
  return used;
}

/** Running nodes, a client for each door, and a stopwatch. */
export class Bench {
  readonly scale: number;
  readonly data: SeededData;
  /** For files of the area's own. */
  readonly directory: string;
  readonly address: string;
  readonly admin: AdminClient;
  /** Sent by `http` and `connect`. */
  accessToken: string | undefined;
  readonly #timings: Timing[] = [];
  readonly #clients: { close(): Promise<void> }[] = [];

  static async measure(area: Area, plan: Plan): Promise<Measured[]> {
    const notesPath = join(plan.directory, "holds.jsonl");
    writeFileSync(notesPath, "");
    const probe = new URL(`./hold-probe.js?${new URLSearchParams({ notes: notesPath })}`, import.meta.url);
    const contender = (area.login ? musterWithLogin : muster)(
      ["--import", probe.href, ...plan.nodeFlags],
      area.serveFlags ?? [],
    );
    const deployment = await Deployment.create(contender, area.nodes ?? 1, join(plan.directory, "nodes"));
    const bench = new Bench(deployment, plan);
    try {
      await deployment.start();
      if (contender.login)
        bench.accessToken = (await bench.json<Session>("POST /v1/auth/login", contender.login)).accessToken;
      await deployment.settle();
      await area.run(bench);
      await sleep(GAP_MS);
    } finally {
      await Promise.all(bench.#clients.map((client) => client.close()));
      await deployment.wipe();
    }
    const lines = readFileSync(notesPath, "utf8").split("\n").filter(Boolean);
    const holds = lines.map((line): Hold => JSON.parse(line)).sort((a, b) => b.cpuMs - a.cpuMs);
    return bench.#timings.map((timing) => ({
      ...timing,
      hold: holds.find(({ fromMs, untilMs }) => fromMs < timing.untilMs && untilMs > timing.fromMs),
    }));
  }

  private constructor(
    readonly deployment: Deployment,
    private readonly plan: Plan,
  ) {
    this.scale = plan.scale;
    this.directory = plan.directory;
    this.data = new SeededData(plan.seed);
    this.address = deployment.addresses[0] as string;
    this.admin = new AdminClient({ address: this.address, timeoutMs: TIMEOUT_MS, ...this.login });
  }

  get login(): { username: string; password: string } | undefined {
    return this.deployment.contender.login;
  }

  /** Times a step that later ones rest on, such as filling. It runs once, whatever `--only` says. */
  async once(door: string, operation: string, step: Step): Promise<void> {
    await this.#clock(door, operation, step, 1);
  }

  /** Times a step that can be repeated or left out. `prepare` comes before each run, and is not counted in its time. */
  async time(
    door: string,
    operation: string,
    step: Step,
    { runs = RUNS, prepare }: { runs?: number; prepare?: Step } = {},
  ): Promise<void> {
    if (this.plan.only.test(`${door} ${operation}`)) await this.#clock(door, operation, step, runs, prepare);
  }

  /** `route` is like "GET /v1/ns/instance", under the context path. Throws unless the status is 200. */
  async http(route: string, fields: Fields = {}, init: RequestInit = {}): Promise<string> {
    const [method, path] = route.split(" ") as [string, string];
    const form = new URLSearchParams(
      Object.entries(fields).map(([name, value]) => [name, String(value)] as [string, string]),
    );
    const inBody = (method === "POST" || method === "PUT") && !init.body;
    const response = await fetch(`http://${this.address}/nacos${path}${inBody ? "" : `?${form}`}`, {
      method,
      ...(inBody && { body: form }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...init,
      headers: { ...this.#tokenHeader(), ...init.headers },
    });
    const text = await response.text();
    if (response.status !== 200)
      throw new Error(`${route} answered ${response.status}: ${text.slice(0, 200)}`);
    return text;
  }

  async json<Reply>(route: string, fields?: Fields, init?: RequestInit): Promise<Reply> {
    return JSON.parse(await this.http(route, fields, init));
  }

  /** A gRPC connection, closed when the area ends. */
  async connect(options: ConnectionOptions = {}, address: string = this.address): Promise<Connection> {
    const connection = await Connection.open(address, {
      carrier: options.lane ? undefined : LeanTransport,
      timeoutMs: TIMEOUT_MS,
      idleMs: 0,
      headers: this.#tokenHeader(),
      ...options,
    });
    this.#clients.push(connection);
    return connection;
  }

  /** The Node.js SDK, closed when the area ends. */
  sdk(options: Partial<ClientOptions> = {}): MusterClient {
    const client = new MusterClient({
      servers: this.address,
      cacheDir: false,
      timeoutMs: TIMEOUT_MS,
      ...this.login,
      ...options,
    });
    this.#clients.push(client);
    return client;
  }

  /** Runs `muster …` against the first node and returns what it prints. Throws unless it exits with 0. */
  async command(...args: string[]): Promise<string> {
    const { stdout } = await promisify(execFile)(process.execPath, [COMMAND, ...args], {
      env: { ...process.env, MUSTER_ADDRESS: this.address, MUSTER_PASSWORD: this.login?.password },
      maxBuffer: 2 ** 29,
      timeout: TIMEOUT_MS,
    });
    return stdout;
  }

  #tokenHeader(): Record<string, string> {
    return this.accessToken ? { accessToken: this.accessToken } : {};
  }

  /** Gives a reader of the CPU time used from now on, by the threads that are still running when it is read. */
  #cpuMeter(): () => number {
    const running = (): number[] =>
      this.deployment.pids.filter((_, index) => !this.deployment.node(index).ended.aborted);
    const before = cpuMsByThread(running());
    return () =>
      [...cpuMsByThread(running())].reduce((sum, [thread, ms]) => sum + ms - (before.get(thread) ?? 0), 0);
  }

  async #clock(door: string, operation: string, step: Step, runs: number, prepare?: Step): Promise<void> {
    await sleep(GAP_MS);
    const fromMs = Date.now();
    const walls: number[] = [];
    const cpus: number[] = [];
    let failure: string | undefined;
    for (let run = 0; run < runs && failure === undefined; run++) {
      await prepare?.(run);
      const [cpuMs, startMs] = [this.#cpuMeter(), performance.now()];
      await step(run).catch((error: Error) => {
        failure = error.message.replace(/\s+/g, " ").slice(0, 300);
      });
      walls.push(performance.now() - startMs);
      cpus.push(cpuMs());
    }
    const [wallMs, cpuMs] = [median(walls), median(cpus)];
    this.#timings.push({ door, operation, wallMs, cpuMs, fromMs, untilMs: Date.now(), failure });
  }
}
