import { isOutage } from "./errors.js";
import type { Link } from "./link.js";
import { backOffMs } from "./waiting.js";

const AT_ONCE = 256;
const LONGEST_PAUSE_MS = 10_000;

/**
 * Makes the server agree with the client on each key: again on every new connection, and again
 * after every failure. One key's `work` never overlaps itself, and its failing holds up no other.
 */
export class Redo {
  readonly #due = new Set<string>();
  readonly #running = new Set<string>();
  readonly #failures = new Map<string, number>();
  readonly #pausing = new Map<string, NodeJS.Timeout>();
  /** What has been warned of since the last time that nothing was failing. */
  readonly #complaints = new Set<string>();
  readonly #whenDone: (() => void)[] = [];

  constructor(
    private readonly link: Link,
    /** Completes "could not …" before a key. */
    private readonly verb: string,
    private readonly allKeys: () => Iterable<string>,
    private readonly work: (key: string) => Promise<void>,
  ) {
    link.on("connect", (isFirst) => (isFirst ? this.#start() : this.markAll()));
    link.handovers.push(() => this.#done());
  }

  mark(key: string): void {
    clearTimeout(this.#pausing.get(key));
    this.#pausing.delete(key);
    this.#due.add(key);
    this.#start();
  }

  markAll(): void {
    for (const key of this.allKeys()) this.mark(key);
    this.#start();
  }

  #done(): Promise<void> {
    return new Promise((resolve) => {
      this.#whenDone.push(resolve);
      this.#start();
    });
  }

  #start(): void {
    if (this.link.settings.closing.aborted || !this.link.connection?.isOpen) return;
    for (const key of this.#due) {
      if (this.#running.size >= AT_ONCE) return;
      if (this.#running.has(key)) continue;
      this.#due.delete(key);
      this.#running.add(key);
      void this.#run(key);
    }
    if (this.#running.size + this.#pausing.size === 0)
      for (const resolve of this.#whenDone.splice(0)) resolve();
  }

  async #run(key: string): Promise<void> {
    try {
      await this.work(key);
      this.#failures.delete(key);
      this.#complaints.delete(key);
      if (this.#failures.size === 0) this.#complaints.clear();
    } catch (error) {
      const failures = this.#failures.get(key) ?? 0;
      this.#failures.set(key, failures + 1);
      this.#complain(key, error);
      if (!this.#due.has(key)) {
        this.#pausing.set(
          key,
          setTimeout(() => this.mark(key), backOffMs(failures, LONGEST_PAUSE_MS)).unref(),
        );
      }
    }
    this.#running.delete(key);
    this.#start();
  }

  /** A lost connection is the link's to tell of. Other trouble of the servers' is told once for all keys. */
  #complain(key: string, error: unknown): void {
    const { connection, settings } = this.link;
    if (settings.closing.aborted) return;
    if (isOutage(error) && (!connection?.isOpen || ["closed", "timeout"].includes(error.code))) return;
    const complaint = isOutage(error) ? `${error.code} ${error.errorCode}` : key;
    if (!this.#complaints.has(complaint)) settings.warn(`could not ${this.verb} ${key}`, error);
    this.#complaints.add(complaint);
  }
}
