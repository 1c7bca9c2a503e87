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
}

const TICK_MS = 5;
const LEAST_NOTED_MS = 10;

function watch(thread: string, notesPath: string): void {
  const schedstat = openSync("/proc/thread-self/schedstat", "r");
  const line = Buffer.alloc(64);
  const usedMs = (): number =>
    Number.parseInt(line.toString("latin1", 0, readSync(schedstat, line, 0, line.length, 0)), 10) / 1e6;
  let last = { usedMs: usedMs(), atMs: Date.now() };
  setInterval(() => {
    const now = { usedMs: usedMs(), atMs: Date.now() };
    const hold: Hold = { thread, cpuMs: now.usedMs - last.usedMs, fromMs: last.atMs, untilMs: now.atMs };
    if (hold.cpuMs >= LEAST_NOTED_MS) appendFileSync(notesPath, `${JSON.stringify(hold)}\n`);
    last = now;
  }, TICK_MS).unref();
}

const orders: Partial<WorkerOrders> | null = workerData;
if (orders?.worker) watch(orders.worker, new URL(import.meta.url).searchParams.get("notes") as string);
