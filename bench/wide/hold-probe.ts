// Preloaded in every thread of a measured node. A serving thread notes each long stretch in which its timers could
// not run. The stretch is counted in the thread's own CPU time, which other programs on the machine do not lengthen.
import { appendFileSync, openSync, readSync } from "node:fs";
import { workerData } from "node:worker_threads";
import type { WorkerOrders } from "../../src/node/worker-orders.js";

export interface Hold {
  thread: string;
  cpuMs: number;
  fromMs: number;
  untilMs: number;
  /** Garbage collection took at least half of the time. */
  collected: boolean;
}

const TICK_MS = 5;
const LEAST_NOTED_MS = 10;

function watch(thread: string, notesPath: string): void {
  const schedstat = openSync("/proc/thread-self/schedstat", "r");
  const line = Buffer.alloc(64);
  const usedMs = (): number =>
    Number.parseInt(line.toString("latin1", 0, readSync(schedstat, line, 0, line.length, 0)), 10) / 1e6;
  const collections: { atMs: number; duration: number }[] = [];
  new PerformanceObserver((list) => {
    for (const { startTime, duration } of list.getEntries())
      if (duration >= TICK_MS)
        collections.push({ atMs: Date.now() - performance.now() + startTime + duration / 2, duration });
  }).observe({ entryTypes: ["gc"] });
  let last = { usedMs: usedMs(), atMs: Date.now() };
  setInterval(() => {
    const now = { usedMs: usedMs(), atMs: Date.now() };
    const hold = { thread, cpuMs: now.usedMs - last.usedMs, fromMs: last.atMs, untilMs: now.atMs };
    last = now;
    if (hold.cpuMs < LEAST_NOTED_MS) return;
    // The observer hears of a collection a turn or two later.
    setTimeout(() => {
      const collectingMs = collections
        .filter(({ atMs }) => atMs >= hold.fromMs && atMs < hold.untilMs)
        .reduce((sum, { duration }) => sum + duration, 0);
      const collected = collectingMs >= (hold.untilMs - hold.fromMs) / 2;
      appendFileSync(notesPath, `${JSON.stringify({ ...hold, collected } satisfies Hold)}\n`);
    }, TICK_MS);
  }, TICK_MS).unref();
}

const orders: Partial<WorkerOrders> | null = workerData;
if (orders?.worker) watch(orders.worker, new URL(import.meta.url).searchParams.get("notes") as string);
