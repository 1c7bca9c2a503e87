import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const CALL_TIMEOUT_MS = 30_000;

/**
 * A program that a test calls. Each line of its stdin and stdout is one JSON object:
 *
 *     in   {id, method, …}
 *     out  {id, result} or {id, error}
 *     out  {listener, event}
 *
 * It must exit when its stdin ends, so that it cannot outlive the test.
 */
export class LineProcess {
  #process;
  #exited;
  #nextId = 0;
  #pending = new Map();
  #heard = new Map();

  /** `commandIn(home)` gives the program and its arguments. It runs in `home`, which is deleted after it. */
  static async start(title, commandIn, env) {
    const home = await mkdtemp(join(tmpdir(), "muster-sdk-"));
    const [program, ...args] = await commandIn(home);
    const child = spawn(program, args, {
      cwd: home,
      env: { ...process.env, ...env?.(home) },
      stdio: ["pipe", "pipe", "inherit"],
    });
    await once(child, "spawn");
    return new LineProcess(title, child, home);
  }

  constructor(title, child, home) {
    this.title = title;
    this.#process = child;
    this.#exited = once(child, "close").then(() => {
      for (const settle of this.#pending.values()) settle({ error: "the process exited" });
      return rm(home, { recursive: true });
    });
    createInterface({ input: child.stdout }).on("line", (line) => {
      const message = JSON.parse(line);
      if (message.listener) this.#heard.get(message.listener).push(message.event ?? null);
      else this.#pending.get(message.id)?.(message);
    });
  }

  newName(kind) {
    return `${kind}-${this.#nextId++}`;
  }

  /** `events` fills with what the program sends under `name`. */
  listener() {
    const name = this.newName("listener");
    const events = [];
    this.#heard.set(name, events);
    return { name, events };
  }

  async call(call, timeoutMs = CALL_TIMEOUT_MS) {
    const id = this.#nextId++;
    let timer;
    const { result = null, error } = await new Promise((settle) => {
      this.#pending.set(id, settle);
      timer = setTimeout(settle, timeoutMs, { error: "no answer" });
      this.#process.stdin.write(`${JSON.stringify({ id, ...call })}\n`);
    });
    clearTimeout(timer);
    this.#pending.delete(id);
    if (error) throw new Error(`${this.title}, ${call.method}: ${error}`);
    return result;
  }

  /** Lets it exit by itself. */
  end() {
    this.#process.stdin.end();
    return this.#exited;
  }

  kill() {
    this.#process.kill("SIGKILL");
    return this.#exited;
  }
}
