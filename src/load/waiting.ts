import { setTimeout as sleep } from "node:timers/promises";

const PARALLEL_STEPS = 64;

/** Runs `step` on each item, a few at a time. After a failure it starts no more, and waits for those begun. */
export async function inParallel<Item>(
  items: Iterable<Item>,
  step: (item: Item) => Promise<unknown>,
  signal?: AbortSignal,
): Promise<void> {
  const pending = items[Symbol.iterator]();
  const failures: unknown[] = [];
  const work = async (): Promise<void> => {
    for (let next = pending.next(); !next.done && failures.length === 0; next = pending.next()) {
      signal?.throwIfAborted();
      await step(next.value);
    }
  };
  await Promise.all(
    Array.from({ length: PARALLEL_STEPS }, () => work().catch((error) => failures.push(error))),
  );
  if (failures.length > 0) throw failures[0];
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
