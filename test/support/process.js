import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { eventually } from "./eventually.js";
import { freePort, freePorts } from "./ports.js";
import { temporaryDirectory } from "./server.js";

export const MUSTER = fileURLToPath(import.meta.resolve("#src/cli/main.js"));

export const CLUSTER_ENV = { MUSTER_CLUSTER_SECRET: "a secret for tests on loopback" };

const running = new Set();
// Without a handler, the signal would end this process and leave its servers running.
process.on("SIGTERM", () => process.exit(1));
// Before their data directories are removed.
process.prependListener("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

/** A real `muster serve`, which can be stopped and started again on the same port and data. */
export class ServerProcess {
  /** All that it has written since it last started. */
  output = "";

  constructor({ port, dataDir = temporaryDirectory(), flags = [], env = {} }) {
    Object.assign(this, { port, dataDir, flags, env, address: `127.0.0.1:${port}` });
  }

  /** The program and its arguments. */
  commandLine() {
    return [
      process.execPath,
      MUSTER,
      "serve",
      "--port",
      this.port,
      "--data-dir",
      this.dataDir,
      ...this.flags,
    ];
  }

  /** Does not wait for it to be ready. `exited` resolves to its exit code, or null after a signal. */
  spawn() {
    const [program, ...args] = this.commandLine();
    const child = spawn(program, args, {
      // Health checks connect to whatever a test registers, so a test has to ask for them.
      env: { ...process.env, MUSTER_HEALTH_CHECKS: "off", ...this.env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.child = child;
    this.output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        this.output += text;
      });
    }
    running.add(child);
    this.exited = once(child, "close").then(([code]) => {
      running.delete(child);
      return code;
    });
    return this;
  }

  async ready() {
    const isReady = await eventually(async () => {
      if (!running.has(this.child)) return false;
      const response = await fetch(`http://${this.address}/nacos/v1/console/health/readiness`);
      const text = await response.text();
      if (!response.ok) throw new Error(`${this.address}: ${text}\n${this.output}`);
      return true;
    }, 60_000);
    if (!isReady) throw new Error(`${this.address} exited before it was ready:\n${this.output}`);
    return this;
  }

  stop(signal = "SIGTERM") {
    this.child.kill(signal);
    return this.exited;
  }

  async restart(signal) {
    await this.stop(signal);
    return this.spawn().ready();
  }
}

export async function startProcess(options = {}) {
  return new ServerProcess({ ...options, port: options.port ?? (await freePort()) }).spawn().ready();
}

/** A cluster of real processes, all ready. */
export async function startProcesses(size, { flags = [], env = {} } = {}) {
  const ports = await freePorts(size);
  const members = ports.map((port) => `127.0.0.1:${port}`).join();
  const options = { flags: ["--members", members, ...flags], env: { ...CLUSTER_ENV, ...env } };
  return Promise.all(ports.map((port) => new ServerProcess({ ...options, port }).spawn().ready()));
}
