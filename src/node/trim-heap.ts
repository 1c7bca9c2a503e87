import { Session } from "node:inspector";
import { getHeapStatistics } from "node:v8";

const SETTLE_MS = 1000;
const IDLE_UTILIZATION = 0.2;
/** Collecting a heap this small pauses the thread for a few milliseconds. */
const SMALL_HEAP_BYTES = 48 * 2 ** 20;

/**
 * Loading modules leaves about 10 MB of garbage on each thread, and an idle thread never
 * allocates enough to collect it. A busy one will, and is left alone.
 */
export function trimHeapOnceIdle(): void {
  const since = performance.eventLoopUtilization();
  setTimeout(() => {
    const busy = performance.eventLoopUtilization(since).utilization > IDLE_UTILIZATION;
    if (busy || getHeapStatistics().used_heap_size > SMALL_HEAP_BYTES) return;
    const inspector = new Session();
    inspector.connect();
    inspector.post("HeapProfiler.collectGarbage", () => setImmediate(() => inspector.disconnect()));
  }, SETTLE_MS);
}
