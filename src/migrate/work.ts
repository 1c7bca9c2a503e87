import { setTimeout as sleep } from "node:timers/promises";

/** Resting several times as long as a round took keeps a large site from being asked without a break. */
const REST_FACTOR = 4;

/** Runs a round at once and again after each pause, until the signal aborts. A round may not reject. */
export async function inRounds(
  pauseMs: number,
  signal: AbortSignal,
  round: () => Promise<unknown>,
  longestPauseMs: number = pauseMs,
): Promise<void> {
  while (!signal.aborted) {
    const startedMs = performance.now();
    await round();
    const restMs = Math.min(longestPauseMs, REST_FACTOR * (performance.now() - startedMs));
    await sleep(Math.max(pauseMs, restMs), undefined, { signal }).catch(() => {});
  }
}

/** Keys that need looking at. A key marked during its turn gets another, and never two at once. */
export class Agenda {
  readonly #urgent = new Set<string>();
  readonly #routine = new Set<string>();
  readonly #running = new Map<string, Promise<void>>();

  /** `work` may not reject. */
  constructor(
    private readonly atOnce: number,
    private readonly signal: AbortSignal,
    private readonly work: (key: string) => Promise<void>,
  ) {}

  /** Goes before all that is only routine. */
  mark(key: string): void {
    this.#routine.delete(key);
    this.#urgent.add(key);
    this.#start();
  }

  markRoutine(keys: Iterable<string>): void {
    for (const key of keys) if (!this.#urgent.has(key)) this.#routine.add(key);
    this.#start();
  }

  /** Resolves once all that has been marked so far has had its turn. */
  async caughtUp(): Promise<void> {
    for (const key of [...this.#urgent, ...this.#routine, ...this.#running.keys()]) {
      while (
        !this.#running.has(key) &&
        (this.#urgent.has(key) || this.#routine.has(key)) &&
        !this.signal.aborted
      )
        await Promise.race(this.#running.values());
      await this.#running.get(key);
    }
  }

  #start(): void {
    for (const due of [this.#urgent, this.#routine]) {
      for (const key of due) {
        if (this.#running.size >= this.atOnce || this.signal.aborted) return;
        if (this.#running.has(key)) continue;
        due.delete(key);
        const turn = Promise.resolve(key).then(this.work);
        this.#running.set(
          key,
          turn.then(() => {
            this.#running.delete(key);
            this.#start();
          }),
        );
      }
    }
  }
}
