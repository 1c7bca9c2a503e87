import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CLUSTER_PORT_OFFSET, GRPC_PORT_OFFSET } from "../src/model/ports.js";
import { checkFree } from "../src/node/ports.js";

/** Nacos keeps its Raft port below the main one. */
const PORT_OFFSETS = [0, GRPC_PORT_OFFSET, CLUSTER_PORT_OFFSET, -GRPC_PORT_OFFSET];
/** Below the range that systems give to outgoing connections. */
const PORT_RANGE = [12_000, 30_000] as const;
const GRACE_MS = 20_000;
const LOG_TAIL_CHARACTERS = 600;
const ENVIRONMENT = { MUSTER_CLUSTER_SECRET: randomBytes(32).toString("hex"), ...process.env };

const reservedPorts = new Set<number>();
const running = new Set<ChildProcess>();

// A server left behind in the stopped state would never end by itself.
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

async function isFree(port: number): Promise<boolean> {
  if (reservedPorts.has(port)) return false;
  return checkFree("127.0.0.1", { "a server": port }).then(
    () => true,
    () => false,
  );
}

export async function reservePort(): Promise<number> {
  for (;;) {
    const port = randomInt(...PORT_RANGE);
    const ports = PORT_OFFSETS.map((offset) => port + offset);
    if ((await Promise.all(ports.map(isFree))).includes(false)) continue;
    for (const reserved of ports) reservedPorts.add(reserved);
    return port;
  }
}

export class ServerProcess {
  readonly #child: ChildProcess;
  readonly #exited: Promise<unknown>;
  readonly #ending = new AbortController();

  constructor([program, ...args]: string[], directory: string, adminPassword?: string) {
    mkdirSync(directory, { recursive: true });
    const logPath = join(directory, "output.log");
    const log = openSync(logPath, "a");
    this.#child = spawn(program as string, args, {
      stdio: ["ignore", log, log],
      env: { ...ENVIRONMENT, MUSTER_ADMIN_PASSWORD: adminPassword },
    });
    closeSync(log);
    running.add(this.#child);
    this.#exited = once(this.#child, "exit")
      .then(
        ([code, signal]) => `${signal ?? code}: ${readFileSync(logPath, "utf8").slice(-LOG_TAIL_CHARACTERS)}`,
      )
      .catch((error: Error) => error.message)
      .then((why) => {
        running.delete(this.#child);
        this.#ending.abort(new Error(`the server ended with ${why}`));
      });
  }

  get pid(): number {
    return this.#child.pid as number;
  }

  /** Aborts when the process ends, with the end of its output as the reason. */
  get ended(): AbortSignal {
    return this.#ending.signal;
  }

  freeze(): void {
    this.#child.kill("SIGSTOP");
  }

  thaw(): void {
    this.#child.kill("SIGCONT");
  }

  async stop(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    this.#child.kill(signal);
    this.thaw();
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), GRACE_MS);
    await this.#exited;
    clearTimeout(timer);
  }
}
