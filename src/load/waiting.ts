import { setTimeout as sleep } from "node:timers/promises";
import { forEachAtOnce } from "../client/waiting.js";

const PARALLEL_STEPS = 64;

export function inParallel<Item>(
  items: Iterable<Item>,
  step: (item: Item) => Promise<unknown>,
  signal?: AbortSignal,
): Promise<void> {
  return forEachAtOnce(items, PARALLEL_STEPS, step, signal);
}

/** Repeats `attempt` until it stops throwing, and throws its last error once the time is up. */
export async function retry<Value>(
  attempt: () => Promise<Value>,
  timeoutMs: number,
  pauseMs: number,
  signal?: AbortSignal,
): Promise<Value> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    signal?.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await sleep(pauseMs);
    }
  }
}

/** Waits for a number of different things to arrive, such as one push on each connection. */
export class Arrivals<Key> {
  readonly #arrived = new Set<Key>();
  #onComplete: (() => void) | undefined;

  constructor(private readonly expected: number) {}

  add(key: Key): void {
    if (this.#arrived.add(key).size === this.expected) this.#onComplete?.();
  }

  async all(timeoutMs: number): Promise<void> {
    if (this.#arrived.size === this.expected) return;
    await new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => {
        const missing = this.expected - this.#arrived.size;
        reject(new Error(`${missing} of ${this.expected} pushes did not arrive within ${timeoutMs} ms`));
      }, timeoutMs);
      this.#onComplete = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
