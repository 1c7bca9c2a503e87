import type { Warn, Watcher } from "./options.js";

const FIRST_PAUSE_MS = 100;

/** Random within a doubling range, so that clients which lost one server do not return together. */
export function backOffMs(failures: number, longestMs: number): number {
  return Math.min(longestMs, FIRST_PAUSE_MS * 2 ** failures) * (0.25 + 0.75 * Math.random());
}

/** Rejects with the signal's reason as soon as it aborts. The work goes on. */
export function abortable<Value>(work: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** A caller who gave up waiting never gets the watcher, and so could not close it. */
export function abortableWatcher(
  opening: Promise<Watcher>,
  signal: AbortSignal | undefined,
): Promise<Watcher> {
  return abortable(opening, signal).catch((error: unknown): never => {
    opening.then(
      (watcher) => watcher.close(),
      () => {},
    );
    throw error;
  });
}

/** Works on a few items at a time. After a failure it starts no more, and rejects once the rest have ended. */
export async function forEachAtOnce<Item>(
  items: Iterable<Item>,
  atOnce: number,
  work: (item: Item) => Promise<unknown>,
  signal?: AbortSignal,
): Promise<void> {
  const queue = items[Symbol.iterator]();
  const failures: unknown[] = [];
  const worker = async (): Promise<void> => {
    for (let next = queue.next(); !next.done && failures.length === 0; next = queue.next()) {
      signal?.throwIfAborted();
      await work(next.value);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, () => worker().catch((error) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
}

/** Runs the tasks of one key one after another. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  take<Value>(key: string, task: () => Promise<Value>): Promise<Value> {
    const result = (this.#last.get(key) ?? Promise.resolve()).then(task);
    const forget = (): void => {
      if (this.#last.get(key) === done) this.#last.delete(key);
    };
    const done = result.then(forget, forget);
    this.#last.set(key, done);
    return result;
  }
}

/** Repeats a chore until the signal aborts. It neither overlaps itself nor keeps the process alive. */
export function repeat(pauseMs: number, signal: AbortSignal, chore: () => unknown): void {
  const timer = setTimeout(async () => {
    await chore();
    if (!signal.aborted) timer.refresh();
  }, pauseMs).unref();
  signal.addEventListener("abort", () => clearTimeout(timer));
}

/** Whatever an application's listener throws or rejects with is only a warning. */
export async function tell<News>(listener: (news: News) => unknown, news: News, warn: Warn): Promise<void> {
  try {
    await listener(news);
  } catch (error) {
    warn("a listener failed", error);
  }
}
